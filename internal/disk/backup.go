package disk

import (
	"errors"
	"io"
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

// KeepBeside durably copies f, which has lost its name, to path with mark added or, if
// that is taken, with mark and "-2", and so on. It returns the name.
func KeepBeside(path string, f *os.File, mark string) (string, error) {
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	temp, err := CreateTemp(path)
	if err != nil {
		return "", err
	}
	defer os.Remove(temp.Name())
	Inherit(temp, info)
	err = Fill(temp, io.NewSectionReader(f, 0, info.Size()))
	if err != nil {
		return "", err
	}
	for n := 1; ; n++ {
		name := numbered(path, mark, n, "")
		if _, err := os.Lstat(name); err != nil {
			return name, Publish(temp.Name(), name)
		}
	}
}
