//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

func flock(f *os.File, write bool) error {
	how := unix.LOCK_SH
	if write {
		how = unix.LOCK_EX
	}
	err := unix.Flock(int(f.Fd()), how|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrBusy
	}
	return os.NewSyscallError("flock", err)
}

// Closing alone is not enough while a memory map or a newly forked process
// shares the file.
func unlockAndClose(f *os.File) {
	_ = unix.Flock(int(f.Fd()), unix.LOCK_UN)
	f.Close()
}

// Resolve returns the name that an existing file or folder has with every link followed.
func Resolve(path string) (string, error) { return filepath.EvalSymlinks(path) }

func target(path string) (string, error) { return Resolve(path) }

// An open file can be renamed and renamed over, so its own lock lasts throughout.

const renamesOpenFiles = true

func lockForRename(path string) (*os.File, error) { return Lock(path, true, patience) }
func closeForRename(*os.File)                     {}
func beingReplaced(string) bool                   { return false }
func orBusy(err error) error                      { return err }
func rename(from, to string) error                { return os.Rename(from, to) }

func reread(held *os.File, _ string, read func(*os.File) error) error { return read(held) }

// swap renames from over to, and returns where the file that it displaced now
// is, or "" if that is gone.
func swap(from, to string) (aside string, err error) {
	switch err := exchange(from, to); {
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, unix.EINVAL):
		return linkAndRename(from, to)
	case err != nil:
		return "", &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	if _, err := os.Lstat(from); errors.Is(err, fs.ErrNotExist) {
		return "", nil // macOS does a plain rename where it cannot exchange
	}
	return from, nil
}

// Publish durably gives the file temp the name path, in the same folder, or
// fails with [fs.ErrExist]. The caller removes temp if it is still there.
func Publish(temp, path string) error {
	err := os.Link(temp, path)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		err = renameIfAbsent(temp, path)
	}
	if err != nil {
		return err
	}
	return SyncFolder(path)
}

// renameIfAbsent serves file systems with no hard links, such as an SD card's.
// A lock file keeps two creators from both finding the name free.
func renameIfAbsent(temp, path string) error {
	var lock *os.File
	name := Beside(path, ".lock"+TempSuffix)
	err := retry(patience, func() (err error) {
		if lock, err = tryLock(name, os.O_RDWR|os.O_CREATE); errors.Is(err, fs.ErrNotExist) {
			return ErrBusy // its last holder has just removed it
		}
		return err
	})
	if err != nil {
		return err
	}
	defer Release(lock)
	defer os.Remove(name)
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(temp, path)
}

// SyncFolder makes the names in the folder of path durable.
func SyncFolder(path string) error {
	name, _ := filepath.Split(path) // Dir would clean "link/.." into another folder
	folder, err := os.Open(name + ".")
	if err != nil {
		return err
	}
	defer folder.Close()
	// EINVAL is from a file system that has no such thing as syncing a folder.
	if err := folder.Sync(); !errors.Is(err, unix.EINVAL) {
		return err
	}
	return nil
}

// Inherit gives f the owner and permissions of the file that it stands in for,
// as far as this user and the file system allow.
func Inherit(f *os.File, from fs.FileInfo) {
	if stat, ok := from.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(stat.Uid), int(stat.Gid))
	}
	_ = f.Chmod(from.Mode().Perm())
}
