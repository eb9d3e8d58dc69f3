package jsonfile

import "testing"

func TestTextIsReadExactlyOrRefused(t *testing.T) {
	for literal, want := range map[string]string{
		`"plain é"`:          "plain é",
		`"a\n\"\\\/"`:        "a\n\"\\/",
		`"\ud83d\uDE00"`:     "😀",
		`"\uFFFD \ufffd"`:    "\uFFFD \uFFFD",
		"\"\uFFFD\"":         "\uFFFD",
		"\"\\t\uFFFD FFFD\"": "\t\uFFFD FFFD",
		`"\\ufffd"`:          `\ufffd`,
	} {
		if got, faults := Parse([]byte(literal)); len(faults) > 0 || got.Text != want {
			t.Errorf("%s is %+v, with the faults %v", literal, got, faults)
		}
	}
	for _, literal := range []string{`"\ud83d"`, `"\uDE00\ud83d"`, `"\\ufffd\ud83d"`, `"\ufffd\ud83d"`, "\"caf\xe9\"", "\"\\n\xe9\"", `"\x"`, "\"\n\""} {
		if got, faults := Parse([]byte(literal)); len(faults) == 0 {
			t.Errorf("%q is accepted as %q", literal, got.Text)
		}
	}
}
