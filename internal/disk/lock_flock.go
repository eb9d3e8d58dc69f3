//go:build unix && !android

package disk

import "os"

func openLocked(path string, flag int) (*os.File, error) {
	f, err := os.OpenFile(path, flag, 0o666)
	if err != nil {
		return nil, err
	}
	if err := flock(f, flag != os.O_RDONLY); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Release unlocks and closes a file from [Lock].
func Release(f *os.File) { unlockAndClose(f) }
