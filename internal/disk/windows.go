//go:build windows

package disk

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/windows"
)

// lockedByte lies past any data, and beside the byte that bbolt locks, since
// one handle cannot lock the same byte twice.
func lockedByte() *windows.Overlapped {
	return &windows.Overlapped{Offset: math.MaxUint32 - 1, OffsetHigh: math.MaxUint32}
}

// lock locks f, or closes it.
func lock(f *os.File, write bool) (*os.File, error) {
	var flags uint32 = windows.LOCKFILE_FAIL_IMMEDIATELY
	if write {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	if err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, lockedByte()); err != nil {
		f.Close()
		return nil, orBusy(os.NewSyscallError("LockFileEx", err))
	}
	return f, nil
}

// Release unlocks and closes a file from [Lock].
func Release(f *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(f.Fd()), 0, 1, 0, lockedByte())
	f.Close()
}

// orBusy turns what Windows says of a file that another program holds into ErrBusy.
func orBusy(err error) error {
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrBusy
	}
	return err
}

func openLocked(path string, flag int) (*os.File, error) {
	f, err := os.OpenFile(path, flag, 0)
	// Access is also denied for the moment in which the file is renamed over.
	for tries := 0; errors.Is(err, windows.ERROR_ACCESS_DENIED) && tries < 5; tries++ {
		time.Sleep(10 * time.Millisecond)
		f, err = os.OpenFile(path, flag, 0)
	}
	if err != nil {
		return nil, orBusy(err)
	}
	return lock(f, flag != os.O_RDONLY)
}

// openShared opens a file or folder and, unlike [os.Open], lets it be renamed
// or removed meanwhile.
func openShared(path string, access uint32) (*os.File, error) {
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	name, err := systemName(path)
	if err != nil {
		return nil, err
	}
	h, err := windows.CreateFile(name, access, share, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return nil, orBusy(&fs.PathError{Op: "open", Path: path, Err: err})
	}
	return os.NewFile(uintptr(h), path), nil
}

func lockShared(path string, write bool) (*os.File, error) {
	f, err := openShared(path, windows.GENERIC_READ)
	if err != nil {
		return nil, err
	}
	return lock(f, write)
}

func lockForRename(path string) (f *os.File, err error) {
	err = retry(patience, func() error {
		f, err = lockShared(path, true)
		return err
	})
	return f, err
}

const renamesOpenFiles = false

func closeForRename(f *os.File) { Release(f) }

// beingReplaced reports whether an [Original] has closed path in order to
// rename over it. The caller has path open, so the rename cannot happen now.
func beingReplaced(path string) bool {
	path, err := target(path)
	if err != nil {
		return false
	}
	next, err := lockShared(Beside(path, TempSuffix), false)
	if err == nil {
		Release(next) // a crash left it
	}
	return errors.Is(err, ErrBusy)
}

func reread(_ *os.File, name string, read func(*os.File) error) error {
	f, err := openShared(name, windows.GENERIC_READ)
	if err != nil {
		return err
	}
	defer f.Close()
	return read(f)
}

// Resolve returns the name that an existing file or folder has with every link
// and junction followed. [filepath.EvalSymlinks] fails under a junction.
func Resolve(path string) (string, error) {
	f, err := openShared(path, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	buf := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetFinalPathNameByHandle(windows.Handle(f.Fd()), &buf[0], uint32(len(buf)), 0); err != nil {
		return "", &fs.PathError{Op: "resolve", Path: path, Err: err}
	}
	name := strings.TrimPrefix(windows.UTF16ToString(buf), `\\?\`)
	if share, ok := strings.CutPrefix(name, `UNC\`); ok {
		return `\\` + share, nil
	}
	return name, nil
}

// target returns the name to rename over. Unless path is itself a link, its
// folder serves as it is spelled, and only a short name (SAVES~1.DB) would not.
func target(path string) (string, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	resolved, err := Resolve(path)
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		return resolved, err
	case err != nil || !IsFile(info.Mode()):
		return path, nil //nolint:nilerr // some drivers, as of RAM disks, cannot name a file
	}
	folder, _ := filepath.Split(path)
	return folder + filepath.Base(resolved), nil
}

// Publish durably gives the file temp the name path, in the same folder, or
// fails with [fs.ErrExist]. The caller removes temp if it is still there.
func Publish(temp, path string) error {
	return retry(patience, func() error { return move(temp, path, 0) })
}

// swap renames from over to, and returns where the file that it displaced now
// is, or "" if that is gone.
func swap(from, to string) (aside string, err error) {
	// While another program has the file open, a second name for it could not be removed.
	f, err := openShared(to, windows.DELETE)
	if errors.Is(err, ErrBusy) {
		return "", err
	} else if err == nil {
		f.Close()
	}
	return linkAndRename(from, to)
}

func rename(from, to string) error {
	err := move(from, to, windows.MOVEFILE_REPLACE_EXISTING)
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) { // as it is when the file to be replaced is open
		return ErrBusy
	}
	return err
}

func move(from, to string, flags uint32) error {
	from16, err := systemName(from)
	if err != nil {
		return err
	}
	to16, err := systemName(to)
	if err != nil {
		return err
	}
	if err := windows.MoveFileEx(from16, to16, flags|windows.MOVEFILE_WRITE_THROUGH); err != nil {
		return orBusy(&os.LinkError{Op: "rename", Old: from, New: to, Err: err})
	}
	return nil
}

// systemName spells a path for a system call, with the prefix that lifts the
// limit of 260 characters where it needs it, as package os does.
func systemName(path string) (*uint16, error) {
	full, err := filepath.Abs(path)
	switch {
	case err != nil:
		return nil, err
	case len(full) < windows.MAX_PATH-12, strings.HasPrefix(full, `\\?\`), strings.HasPrefix(full, `\\.\`):
	case strings.HasPrefix(full, `\\`):
		full = `\\?\UNC` + full[1:]
	default:
		full = `\\?\` + full
	}
	return windows.UTF16PtrFromString(full)
}

// SyncFolder does nothing here: a move is written through.
func SyncFolder(string) error { return nil }

// Inherit does nothing here: a new file takes its folder's access rules.
func Inherit(*os.File, fs.FileInfo) {}

// Room returns the free bytes on f's disk, or a huge number if it cannot tell.
func Room(f *os.File) int64 {
	var free uint64
	folder, err := systemName(filepath.Dir(f.Name()))
	if err != nil || windows.GetDiskFreeSpaceEx(folder, &free, nil, nil) != nil {
		return math.MaxInt64
	}
	return int64(min(free, math.MaxInt64))
}
