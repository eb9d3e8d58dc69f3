// Package fault holds the errors that both persist and its built-in back ends
// return, which package persist exports and documents.
package fault

import (
	"errors"
	"io/fs"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/errs"
)

// See package persist for what each means.
var (
	ErrLocked      = errors.New("the save file is in use")
	ErrNotSaveFile = errors.New("not a save file")
	ErrChanged     = errors.New("the save file was changed by another program")
)

// UseRecover is the way out of damage.
const UseRecover = "run savetool recover, or call persist.Recover, to keep all that is intact"

// Bare drops the path from a system error, for [In] to give once.
func Bare(err error) error {
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has words around it to keep
		return pathErr.Err
	}
	return err
}

// In names the file or other place in an error on its way to the caller.
func In(place string, err error) error {
	if err == nil {
		return nil
	}
	// Escaped as by %q, but for the backslashes of a Windows path.
	return errs.Errorf("%s: %w", strings.ReplaceAll(strconv.Quote(place), `\\`, `\`), Bare(err))
}

// InSlot names the slot that err is about.
//
//go:noinline
func InSlot(slot string, err error) error { return errs.Errorf("slot %q: %w", slot, err) }
