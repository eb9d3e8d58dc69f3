// Package formula is the expression language of migration steps, dialogue and
// the console. docs/formulas.md defines it.
//
// A released migration step must give the same answer for ever, so the grammar
// and the meaning of each literal, operator and function are all settled here.
// Anything else is refused by [Parse].
package formula

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/carryover-go/carryover/coerce"
)

// The bounds are part of the language. Raising one is compatible; lowering
// one, or charging more steps for the same work, is not.
const (
	maxSource = 256 << 10
	maxDepth  = 1000
	maxSteps  = 10_000_000
	textStep  = 8 // bytes of text that cost one step
	maxText   = maxSteps * textStep

	tooLong    = "the formula is over the size limit of 256 KiB"
	tooDeep    = "the formula is over the limit of 1,000 levels of nesting"
	tooMuchRun = "the formula is over the limit of 10,000,000 steps of work"
)

// Formula is a parsed formula. It is immutable and safe for concurrent use.
type Formula struct {
	source string
	root   *node
	inputs []Input
}

// Func is a function that the host adds to the language.
type Func struct {
	Arity int
	// Call receives each argument as nil, an int64, float64, bool or string, or
	// a fresh slice or string-keyed map, whose elements may be mixed or nested.
	// It returns the zero Value for "nothing".
	Call func(args []any) (coerce.Value, error)
}

// Error is a fault in a formula, found when parsing or evaluating it.
type Error struct {
	Offset int    // bytes into the source
	Msg    string // one line
	// Mismatch means that a value was of the wrong type, whatever it held.
	Mismatch bool
}

// Error returns Msg. Only the caller knows where the source stands in its file.
func (e *Error) Error() string { return e.Msg }

// verbatim is text that [errorAt] puts into a message as it is.
type verbatim string

// errorAt formats an [*Error]. Each argument that is a [Datum], as any string or int64
// is, goes through [describe] first.
func errorAt(offset int, format string, args ...any) *Error {
	shown := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case nil, bool, int64, uint64, float64, string, *blob, *collection, *Failed:
			arg = describe(arg)
		}
		shown[i] = arg
	}
	return &Error{Offset: offset, Msg: fmt.Sprintf(format, shown...)}
}

// refuse is [errorAt] for a function, whose offset [node.locate] adds.
//
//go:noinline
func refuse(format string, args ...any) error { return errorAt(0, format, args...) }

// mismatch is [refuse] for a value of the wrong type.
//
//go:noinline
func mismatch(format string, args ...any) error {
	err := errorAt(0, format, args...)
	err.Mismatch = true
	return err
}

func isMismatch(err error) bool {
	fault, ok := errors.AsType[*Error](err)
	return ok && fault.Mismatch
}

// MissingError says that a formula needs a variable that holds nothing.
type MissingError struct {
	Name   string
	Offset int // bytes into the source
	// InMap means that it is a key, which other saves may well have.
	InMap bool
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("the variable %q holds nothing", e.Name)
}

// Parse reads a formula. A refusal is an [*Error].
func Parse(src string) (*Formula, error) { return ParseIn(src, flat) }

// ParseWith is [Parse] with the host's functions added, and with them the
// literal nil. They cannot replace a function of the language.
func ParseWith(src string, funcs map[string]Func) (*Formula, error) {
	var b builder
	if funcs != nil {
		b.hosts = []function{}
	}
	for name, host := range funcs {
		run := func(e *evaluation, n *node) (any, error) { return e.callHost(n, host) }
		b.hosts = append(b.hosts, function{name: name, params: make([]kind, host.Arity), run: run})
	}
	return b.parse(src)
}

func (b *builder) parse(src string) (*Formula, error) {
	first, err := scan(src)
	if err != nil {
		return nil, err
	}
	root, err := parseGrammar(first)
	if err != nil {
		return nil, err
	}
	b.slots = map[Input]int{}
	b.build(root, scope{})
	if b.err != nil {
		return nil, b.err
	}
	return &Formula{source: src, root: root, inputs: b.inputs}, nil
}

// Source returns the formula as it was written.
func (f *Formula) Source() string { return f.source }

// Inputs returns every variable that the formula names, once, in order. The
// optional ones appear only on the left of ??.
func (f *Formula) Inputs() (required, optional []string) {
	for _, in := range f.inputs {
		if in.Optional {
			optional = append(optional, in.Name)
		} else {
			required = append(required, in.Name)
		}
	}
	return required, optional
}

// Variable returns the variable's name if the formula is just one variable.
func (f *Formula) Variable() (name string, ok bool) {
	if f.root.op != opVariable || f.inputs[0].Where != Own {
		return "", false
	}
	return f.inputs[0].Name, true
}

// Canonical returns text that is equal for two formulas that differ only in
// spacing, quotes or redundant parentheses, and never for two that differ in
// meaning. It is for comparing, not for showing or parsing.
//
//go:noinline
func (f *Formula) Canonical() string {
	var b bytes.Buffer
	f.root.writeCanonical(&b)
	return b.String()
}

// Eval computes the formula. It calls get only for the variables that
// evaluation reaches, and once for each unless a host function runs in between.
//
// The error is a [*MissingError], an [*Error], or a host function's own. The
// result is the zero Value only for nil or a host's "nothing".
func (f *Formula) Eval(get func(name string) (coerce.Value, bool)) (coerce.Value, error) {
	result, err := f.EvalAny(get)
	if err != nil || result == nil {
		return coerce.Value{}, err
	}
	v, err := coerce.Of(result)
	if err != nil {
		return v, errorAt(f.root.at, "%v", err)
	}
	return v, nil
}

// EvalAny is [Formula.Eval] for a caller that will apply the conversion rule
// itself. The result is a plain Go value, as a [Func] receives.
func (f *Formula) EvalAny(get func(name string) (coerce.Value, bool)) (any, error) {
	e := evaluation{get: get, variables: make([]variable, len(f.inputs))}
	result, err := e.result(f)
	return export(result), err
}

func (e *evaluation) result(f *Formula) (any, error) {
	result, err := e.eval(f.root)
	if err == nil {
		return result, nil
	}
	if absent, ok := errors.AsType[*absence](err); ok {
		return nil, absent.public()
	}
	return nil, err
}
