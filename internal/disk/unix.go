//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func lock(f *os.File, write bool) error {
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

func unlock(f *os.File) { _ = unix.Flock(int(f.Fd()), unix.LOCK_UN) }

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
	return syncFolder(path)
}

// renameIfAbsent serves file systems with no hard links, such as an SD card's.
// The folder's lock keeps two creators from both finding the name free.
func renameIfAbsent(temp, path string) error {
	folder, err := openFolder(path)
	if err != nil {
		return err
	}
	defer Release(folder)
	if err := retry(time.Second, func() error { return lock(folder, true) }); err != nil {
		return err
	}
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(temp, path)
}

// Replace durably renames temp over path, which the caller may have locked.
func Replace(temp, path string, _ *os.File) error {
	// Until the folder is synced a power cut can bring the old file back, so
	// nobody may save to the new one.
	next, err := Lock(temp, true, time.Second)
	if err != nil {
		return err
	}
	defer Release(next)
	if err := os.Rename(temp, path); err != nil {
		return err
	}
	return syncFolder(path)
}

// openFolder does without [filepath.Dir], which misreads ".." after a link.
func openFolder(path string) (*os.File, error) {
	folder, _ := filepath.Split(path)
	return os.Open(folder + ".")
}

func syncFolder(path string) error {
	folder, err := openFolder(path)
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
