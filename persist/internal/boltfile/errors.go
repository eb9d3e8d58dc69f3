package boltfile

import (
	"errors"
	"fmt"
	"io"

	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/carryover-go/carryover/internal/disk"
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
	switch {
	case errors.Is(err, disk.ErrBusy):
		return lockFailed(err)
	case errors.Is(err, errTooLarge), isMapFailure(err):
		return errTooLarge
	case errors.Is(err, disk.ErrChanged):
		return fmt.Errorf("%w: %w", changed(), err)
	}
	return fmt.Errorf("cannot write: %w; see that the disk has room and can be written to, then try again", fault.Bare(err))
}

// explain is applied to every error that leaves the package. Reads stay within a
// size already measured, and inspect reports a broken structure as damage, so
// these errors mean that the file has changed since.
func explain(err error) error {
	for _, sign := range []error{io.EOF, pages.ErrBroken, bolterrors.ErrBucketNotFound, bolterrors.ErrBucketExists,
		bolterrors.ErrIncompatibleValue, bolterrors.ErrInvalid, bolterrors.ErrChecksum, bolterrors.ErrVersionMismatch} {
		if errors.Is(err, sign) {
			return changed()
		}
	}
	return err
}
