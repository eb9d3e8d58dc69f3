package cli

import (
	"strconv"
	"testing"
)

func TestEscapeKeepsInvisibleCharactersOnlyWhereTheyShow(t *testing.T) {
	const scotland = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
	for _, text := range []string{"👨\u200d👩\u200d👧", "🏳\ufe0f\u200d🌈", "🧑🏽\u200d🚀 and 🙂\u200d↔\ufe0f", "می\u200cروم", scotland} {
		if got := escape(text); got != text {
			t.Errorf("%+q became %+q", text, got)
		}
		if got := escape(strconv.Quote(text)); got != `"`+text+`"` {
			t.Errorf("%+q, quoted, became %+q", text, got)
		}
	}
	for text, want := range map[string]string{
		"go\u200dld": `go\u200dld`, "👩\u200d": `👩\u200d`, "👩\u200d\u200d🚀": `👩\u200d\u200d🚀`, "👩\u202e🚀": `👩\u202e🚀`,
		"a\U000e0067": `a\U000e0067`, `"👩\\u200d🚀"`: `"👩\\u200d🚀"`,
	} {
		if got := escape(text); got != want {
			t.Errorf("%+q became %+q, want %+q", text, got, want)
		}
	}
}
