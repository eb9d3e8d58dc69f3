// Package disk holds what differs between systems: locking a file, and putting
// a finished one in place so that a crash leaves the old one or the new.
package disk

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"
)

var (
	// ErrBusy means that another holder kept the lock for the whole wait.
	ErrBusy = errors.New("locked")
	// ErrIrregular means that the path is a folder, a pipe or a device.
	ErrIrregular = errors.New("not a regular file")
)

// TempSuffix ends the name of a file that is not finished yet.
const TempSuffix = ".carryover-tmp"

// CreateTemp makes a hidden, empty file beside path, for [Publish] or [Replace].
func CreateTemp(path string) (*os.File, error) {
	folder, _ := filepath.Split(path) // Dir would clean "link/.." into another folder
	return os.OpenFile(folder+"."+rand.Text()+TempSuffix, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
}

// Lock opens the regular file at path and locks it, alone for writing or shared
// for reading. bbolt can take its own lock on the file that it returns.
func Lock(path string, write bool, wait time.Duration) (f *os.File, err error) {
	// The file is closed between tries, or Windows could not replace it.
	err = retry(wait, func() error {
		f, err = tryLock(path, write)
		return err
	})
	return f, err
}

// retry calls try for as long as it answers ErrBusy and there is time left.
func retry(wait time.Duration, try func() error) error {
	const pause = 10 * time.Millisecond
	for start := time.Now(); ; time.Sleep(pause) {
		if err := try(); !errors.Is(err, ErrBusy) || time.Since(start)+pause > wait {
			return err
		}
	}
}

func tryLock(path string, write bool) (*os.File, error) {
	// Opening a pipe can wait for ever, and opening a device can act on it.
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, ErrIrregular
	}
	flag := os.O_RDONLY
	if write {
		flag = os.O_RDWR
	}
	f, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return nil, err
	}
	if err = lock(f, write); err == nil {
		err = stillAt(f, path)
	}
	if err != nil {
		Release(f)
		return nil, err
	}
	return f, nil
}

// stillAt catches a holder that replaced the file and then let go of the old one.
func stillAt(f *os.File, path string) error {
	held, err := f.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(path)
	if err == nil && !os.SameFile(held, named) {
		return ErrBusy
	}
	return err
}

// Release unlocks and closes a file from [Lock]. Closing alone is not enough
// while a memory map or a newly forked process shares the file.
func Release(f *os.File) {
	unlock(f)
	f.Close()
}
