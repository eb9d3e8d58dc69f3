package disk

import (
	"errors"
	"io/fs"
	"os"
)

// Backup durably copies f, the locked file at path, to its own name with suffix
// added. It replaces an earlier copy, and a crash leaves that one or the new.
func Backup(path string, f *os.File, suffix string) error {
	o, err := Borrow(path, f, nil)
	if err != nil {
		return err
	}
	defer o.Release()
	temp, err := o.copyToTemp()
	if err != nil {
		return err
	}
	err = retry(patience, func() error { return rename(temp, Beside(o.Path, suffix)) })
	if err != nil {
		return err
	}
	return SyncFolder(o.Path)
}

// RemoveBackup durably removes the copy that [Backup] made, if there is one, and
// any unfinished copy that a crash left. The caller has the file locked.
func RemoveBackup(path, suffix string) error {
	path, err := target(path)
	if err != nil {
		return err
	}
	for _, name := range []string{Beside(path, suffix), Beside(path, TempSuffix)} {
		if _, err := os.Lstat(name); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := errors.Join(remove(name), SyncFolder(path)); err != nil {
			return err
		}
	}
	return nil
}
