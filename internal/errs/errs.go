// Package errs makes errors with less code in a web game than package fmt does.
package errs

import (
	"errors"
	"fmt"
)

// Errorf is fmt.Errorf, which the compiler would copy into each caller.
//
//go:noinline
func Errorf(format string, args ...any) error { return fmt.Errorf(format, args...) }

// Join is errors.Join, for the same reason.
//
//go:noinline
func Join(all ...error) error { return errors.Join(all...) }
