package markup

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/formula"
)

// ErrUnset matches the error for dialogue that reads a variable that holds
// nothing. A passage answers store.ErrUnknownName instead.
var ErrUnset = errors.New("there is no variable called")

// Error is every error of this package: a cause and its place in the text.
type Error struct {
	// Line and Column count from 1, Column in Unicode code points.
	Line, Column int
	// Err is the cause. A refusal by the store is here as the store gave it,
	// with its sentence alone.
	Err error
}

// Error returns the position and the cause, on one line.
func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// errorAt places a cause that lies offset bytes into src.
func errorAt(src string, offset int, cause error) error {
	before := src[:offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return &Error{Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1, Err: cause}
}

// formulaError places the error of a formula that starts offset bytes into src.
func formulaError(src string, offset int, err error) error {
	if fault, ok := errors.AsType[*formula.Error](err); ok {
		offset += fault.Offset
	}
	return errorAt(src, offset, err)
}
