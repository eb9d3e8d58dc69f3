package disk

import (
	"errors"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// Android's shared storage has no flock, so a file there has only a record lock
// (fcntl), as bbolt's own is. A record lock belongs to the whole process: it
// does not keep out a second Lock here, and closing any descriptor of the file
// drops it. So this process lists what it holds, and looks before it opens.
var holders = struct {
	sync.Mutex
	of map[*os.File]holder
}{of: map[*os.File]holder{}}

type holder struct {
	file  fs.FileInfo
	write bool
}

func openLocked(path string, flag int) (*os.File, error) {
	write := flag != os.O_RDONLY
	holders.Lock()
	defer holders.Unlock()
	if info, err := os.Stat(path); err == nil {
		for _, h := range holders.of {
			if os.SameFile(h.file, info) && (write || h.write) {
				return nil, ErrBusy
			}
		}
	}
	f, err := os.OpenFile(path, flag, 0o666)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err == nil {
		err = flock(f, write)
	}
	if err == nil || errors.Is(err, errors.ErrUnsupported) {
		err = recordLock(f, write)
	}
	if err != nil {
		unlockAndClose(f)
		return nil, err
	}
	holders.of[f] = holder{info, write}
	return f, nil
}

func recordLock(f *os.File, write bool) error {
	whole := unix.Flock_t{Type: unix.F_RDLCK}
	if write {
		whole.Type = unix.F_WRLCK
	}
	err := unix.FcntlFlock(f.Fd(), unix.F_SETLK, &whole)
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return ErrBusy
	}
	return os.NewSyscallError("fcntl", err)
}

// Release unlocks and closes a file from [Lock].
func Release(f *os.File) {
	holders.Lock()
	defer holders.Unlock()
	unlockAndClose(f)
	delete(holders.of, f)
}
