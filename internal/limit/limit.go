// Package limit holds the bounds that every part of Carryover enforces, so
// that nothing one part accepts is refused by the next.
package limit

import (
	"errors"
	"io"
	"math"
	"os"

	"github.com/carryover-go/carryover/internal/errs"
)

// The bounds. Raising one is compatible; lowering one is not.
const (
	Name      = 1024          // bytes in a name or a slot
	Variables = 1_000_000     // variables in a snapshot
	Bytes     = 256 << 20     // bytes in a snapshot or an input file
	Depth     = 64            // levels of nesting in JSON
	Values    = 10_000_000    // values in JSON, which take far more memory than their text
	Nesting   = 10_000        // levels of nesting in a stored value
	Shapes    = 10_000        // distinct records, lists and so on in a snapshot or declarations
	Members   = 100_000       // fields, enum members and variants in all of those
	Parts     = 10_000_000    // parts in one field
	Version   = math.MaxInt32 // a game's version, which is an int on every platform
)

var (
	errTooMany  = errors.New("over the limit of 1,000,000 variables")
	errTooLarge = errors.New("over the size limit of 256 MiB")
)

// CheckCount refuses more variables than a snapshot can hold.
func CheckCount(n int) error {
	if n > Variables {
		return errTooMany
	}
	return nil
}

// CheckSize refuses more bytes than a snapshot or an input file can have.
func CheckSize(n int64) error {
	if n > Bytes {
		return errTooLarge
	}
	return nil
}

// ReadFile is os.ReadFile for at most Bytes.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if err := CheckSize(info.Size()); err != nil {
		return nil, errs.Errorf("%s: %w", path, err)
	}
	// A pipe has no size until it is read.
	data, err := io.ReadAll(io.LimitReader(f, Bytes+1))
	if err != nil {
		return nil, err
	}
	if err := CheckSize(int64(len(data))); err != nil {
		return nil, errs.Errorf("%s: %w", path, err)
	}
	return data, nil
}
