//go:build windows

package disk

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// lockedByte lies past any data, and beside the byte that bbolt locks, since
// one handle cannot lock the same byte twice.
func lockedByte() *windows.Overlapped {
	return &windows.Overlapped{Offset: math.MaxUint32 - 1, OffsetHigh: math.MaxUint32}
}

func lock(f *os.File, write bool) error {
	var flags uint32 = windows.LOCKFILE_FAIL_IMMEDIATELY
	if write {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, lockedByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrBusy
	}
	return os.NewSyscallError("LockFileEx", err)
}

func unlock(f *os.File) { _ = windows.UnlockFileEx(windows.Handle(f.Fd()), 0, 1, 0, lockedByte()) }

// Publish durably gives the file temp the name path, in the same folder, or
// fails with [fs.ErrExist]. The caller removes temp if it is still there.
func Publish(temp, path string) error { return move(temp, path, 0) }

// Replace durably renames temp over path, which the caller may have locked as held.
// Windows cannot replace an open file, so held is released first; for the same
// reason the rename fails while anyone who then takes the lock still has it.
func Replace(temp, path string, held *os.File) error {
	if held != nil {
		Release(held)
	}
	return move(temp, path, windows.MOVEFILE_REPLACE_EXISTING)
}

func move(from, to string, flags uint32) error {
	from16, err := windows.UTF16PtrFromString(from)
	if err != nil {
		return err
	}
	to16, err := windows.UTF16PtrFromString(to)
	if err != nil {
		return err
	}
	// Virus scanners hold a new file open for a moment.
	err = retry(time.Second, func() error {
		err := windows.MoveFileEx(from16, to16, flags|windows.MOVEFILE_WRITE_THROUGH)
		if errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED) {
			return ErrBusy
		}
		return err
	})
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// Inherit does nothing here: a new file takes its folder's access rules.
func Inherit(*os.File, fs.FileInfo) {}
