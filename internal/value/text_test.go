package value

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestJSONStringsAreThoseOfEncodingJSON(t *testing.T) {
	texts := []string{"", "é🌙\u2027\u2028\u2029\u202a\ufffd", "a\xe2\x80", "\xed\xa0\x80"}
	for c := range 256 {
		texts = append(texts, string([]byte{'a', byte(c), 'z'}))
	}
	for _, text := range texts {
		var want strings.Builder
		enc := json.NewEncoder(&want)
		enc.SetEscapeHTML(false)
		if err := enc.Encode(text); err != nil {
			t.Fatal(err)
		}
		if got := string(AppendJSONString(nil, text)); got+"\n" != want.String() {
			t.Errorf("%q is written %s; want %s", text, got, &want)
		}
	}
}
