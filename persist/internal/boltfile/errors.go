package boltfile

import (
	"errors"
	"fmt"
	"io"

	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/internal/pages"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func damaged(why string) error {
	return fmt.Errorf("%w: %s; %s", snapshot.ErrDamaged, why, fault.UseRecover)
}

func changed() error {
	return fmt.Errorf("%w; close it, open it again and look at what it now holds before saving", fault.ErrChanged)
}

func notSaveFile(what string) error {
	return fmt.Errorf("%w: it is %s; check the path", fault.ErrNotSaveFile, what)
}

func writeFailed(err error) error {
	return fmt.Errorf("cannot write: %w; see that the disk has room and can be written to, then try again", fault.Bare(err))
}

// explain is applied to every error that leaves the package. Reads stay within a
// size already measured, and inspect reports a broken structure as damage, so
// these two errors mean that the file has changed since.
func explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, pages.ErrBroken) {
		return changed()
	}
	return err
}
