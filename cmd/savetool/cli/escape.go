package cli

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// escape writes what a terminal would act on, or hide, as Go escapes. It also
// breaks up the marks with which a line commands a CI runner.
func escape(text string) string {
	var out strings.Builder
	for rest := text; rest != ""; {
		r, n := utf8.DecodeRuneInString(rest)
		if strconv.IsPrint(r) && (r != utf8.RuneError || n > 1) {
			out.WriteString(rest[:n])
		} else {
			quoted := strconv.Quote(rest[:n])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		rest = rest[n:]
	}
	text = strings.ReplaceAll(rejoin(out.String()), "##[", `##\u005b`)
	if strings.HasPrefix(strings.TrimLeft(text, " "), "::") {
		return strings.Replace(text, "::", `:\u003a`, 1)
	}
	return text
}

// joined matches invisible characters, as Go escapes, where they are part of
// what a reader sees: a joiner inside an emoji or an Arabic or Indic word, and
// the tags that make a black flag a country's.
var joined = regexp.MustCompile(`[^[:ascii:]](\\u200[cd][^[:ascii:]]+)+|🏴(\\U000e00[367][0-9a-f]){3,7}\\U000e007f`)

// rejoin works on escaped text, since a value or a label arrives already quoted.
func rejoin(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return joined.ReplaceAllStringFunc(text, func(escaped string) string {
		whole, _ := strconv.Unquote(`"` + escaped + `"`) // the pattern admits only valid escapes
		return whole
	})
}

// escapeJSON is escape for JSON, which by itself covers only the ASCII
// controls. Whatever it replaces can stand only inside a string.
//
// What goes to a pipe must be all ASCII: PowerShell recodes the rest by the
// console's code page.
func escapeJSON(data []byte, ascii bool) []byte {
	out := make([]byte, 0, len(data))
	for _, r := range string(bytes.ReplaceAll(data, []byte("##["), []byte(`##\u005b`))) {
		if r == '\n' || strconv.IsPrint(r) && (r < utf8.RuneSelf || !ascii) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

// quotePath is not %q, which doubles the backslashes of a Windows path.
func quotePath(path string) string { return `"` + path + `"` }
