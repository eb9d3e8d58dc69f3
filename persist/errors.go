package persist

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/carryover-go/carryover/persist/internal/pages"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Errors to tell apart with [errors.Is]. Each is returned wrapped, with the
// file's path and what to do next.
var (
	// ErrNoSlot means that the slot was never saved, or was deleted.
	ErrNoSlot = errors.New("no such slot")
	// ErrNoRevision means that the slot keeps no revision of that number.
	ErrNoRevision = errors.New("no such revision")
	// ErrDamaged means that the file, or one revision in it, is not as it was
	// saved. [Recover] keeps all that is intact.
	ErrDamaged = snapshot.ErrDamaged
	// ErrLocked means that the file stayed open elsewhere for the whole wait.
	ErrLocked = errors.New("the save file is in use")
	// ErrNotSaveFile means that the path names something else.
	ErrNotSaveFile = errors.New("not a save file")
	// ErrNewerFormat means that a later release of Carryover wrote the data.
	ErrNewerFormat = snapshot.ErrNewerFormat
	// ErrProtected means that the slot's newest revision is of a higher version,
	// of another game, or unreadable. [File.Overwrite] saves over it.
	ErrProtected = errors.New("the slot is protected")
	// ErrChanged means that another program, such as cloud sync, has replaced,
	// rewritten, cut or removed the file since it was opened.
	ErrChanged = errors.New("the save file was changed by another program")
	// ErrClosed means that [File.Close] has been called.
	ErrClosed = errors.New("the save file is closed")
)

const useRecover = "run savetool recover, or call persist.Recover, to keep all that is intact"

func damaged(why string) error {
	return fmt.Errorf("%w: %s; %s", ErrDamaged, why, useRecover)
}

func changed() error {
	return fmt.Errorf("%w; close it, open it again and look at what it now holds before saving", ErrChanged)
}

func closed() error { return fmt.Errorf("%w; open it again", ErrClosed) }

func notSaveFile(what string) error {
	return fmt.Errorf("%w: it is %s; check the path", ErrNotSaveFile, what)
}

func writeFailed(err error) error {
	return fmt.Errorf("cannot write: %w; see that the disk has room and can be written to, then try again", bare(err))
}

// bare drops the path from a system error, for [inFile] to give once, quoted.
func bare(err error) error {
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has words around it to keep
		return pathErr.Err
	}
	return err
}

// inFile names the file in an error on its way to the caller.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	// Reads stay within a size already measured, and inspect reports a broken
	// structure as damage, so these two mean that the file has changed since.
	if errors.Is(err, io.EOF) || errors.Is(err, pages.ErrBroken) {
		err = changed()
	}
	return fmt.Errorf("%q: %w", path, bare(err))
}
