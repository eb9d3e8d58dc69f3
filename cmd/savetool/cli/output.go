package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/carryover-go/carryover/decl"
)

// descriptor is a stream's file descriptor, or -1 if it is not a file.
func descriptor(stream any) int {
	if f, ok := stream.(*os.File); ok {
		return int(f.Fd())
	}
	return -1
}

func isTerminal(stream any) bool {
	fd := descriptor(stream)
	return fd != -1 && term.IsTerminal(fd)
}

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
	text = strings.ReplaceAll(out.String(), "##[", `##\u005b`)
	if strings.HasPrefix(strings.TrimLeft(text, " "), "::") {
		return strings.Replace(text, "::", `:\u003a`, 1)
	}
	return text
}

// printf writes one escaped line of results. A failed write shows at the final Flush.
func (a *app) printf(format string, args ...any) {
	fmt.Fprintln(a.out, escape(fmt.Sprintf(format, args...)))
}

// warnf writes one escaped line to standard error.
func (a *app) warnf(format string, args ...any) {
	fmt.Fprintln(a.stderr, "savetool: "+escape(fmt.Sprintf(format, args...)))
}

func (a *app) printError(err error) {
	invalid, ok := errors.AsType[*decl.Error](err)
	if !ok {
		a.warnf("%v", err)
		return
	}
	for _, p := range invalid.Problems {
		a.warnf("%v: %s", p.Position, p.Message)
	}
}

// result prints doc under --json, and otherwise a line of text.
func (a *app) result(doc any, format string, args ...any) error {
	if a.json {
		return a.printJSON(doc)
	}
	a.printf(format, args...)
	return nil
}

func (a *app) printJSON(doc any) error {
	data, err := marshalJSON(doc, "  ")
	if err == nil {
		_, err = a.out.Write(data)
	}
	return err
}

func marshalJSON(doc any, indent string) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	err := enc.Encode(doc)
	return escapeJSON(b.Bytes()), err
}

// escapeJSON is escape for JSON, which by itself covers only the ASCII
// controls. Whatever it replaces can stand only inside a string.
func escapeJSON(data []byte) []byte {
	out := make([]byte, 0, len(data))
	for _, r := range string(bytes.ReplaceAll(data, []byte("##["), []byte(`##\u005b`))) {
		if r == '\n' || strconv.IsPrint(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

// errorText is an error for a JSON field: its text, or null.
func errorText(err error) *string {
	if err == nil {
		return nil
	}
	return new(err.Error())
}

// thousands writes 5000 as 5,000.
func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return thousands(n) + " " + noun
}
