package disk

import (
	"errors"
	"os"
	"time"
)

// Lock opens the file at path and locks it, alone for writing or shared for
// reading. bbolt can take its own lock on the file that it returns. The caller
// must [Release] the file, even if bbolt has closed it.
func Lock(path string, write bool, wait time.Duration) (f *os.File, err error) {
	flag := os.O_RDONLY
	if write {
		flag = os.O_RDWR
	}
	// The file is closed between tries, or Windows could not replace it.
	err = retry(wait, func() error {
		// Opening a pipe can wait for ever, and opening a device can act on it.
		if info, err := os.Stat(path); err != nil {
			return err
		} else if !IsFile(info.Mode()) {
			return ErrIrregular
		}
		f, err = tryLock(path, flag)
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

func tryLock(path string, flag int) (*os.File, error) {
	f, err := openLocked(path, flag)
	if err != nil {
		return nil, err
	}
	if err := stillAt(f, path); err != nil {
		Release(f)
		return nil, err
	}
	return f, nil
}

// stillAt catches a holder that has replaced the file and let go of the old
// one or, on Windows, has let go of it in order to replace it.
func stillAt(f *os.File, path string) error {
	held, err := f.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(path)
	if err == nil && (!os.SameFile(held, named) || beingReplaced(path)) {
		return ErrBusy
	}
	return err
}
