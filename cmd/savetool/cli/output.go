package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/persist"
)

// printf writes one escaped line of results. A failed write shows at the final Flush.
func (a *app) printf(format string, args ...any) {
	fmt.Fprintln(a.out, escape(fmt.Sprintf(format, args...)))
}

// warnf writes one escaped line to standard error.
func (a *app) warnf(format string, args ...any) {
	fmt.Fprintln(a.stderr, "savetool: "+escape(fmt.Sprintf(format, args...)))
}

func (a *app) printError(err error) {
	if errors.Is(err, persist.ErrWrongKey) {
		err = fmt.Errorf("%w; %s", err, keyHint)
	}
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
	data, err := a.marshalJSON(doc, "  ")
	if err == nil {
		_, err = a.out.Write(data)
	}
	return err
}

func (a *app) marshalJSON(doc any, indent string) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	err := enc.Encode(doc)
	return escapeJSON(b.Bytes(), !a.terminal), err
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
