package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/carryover-go/carryover/internal/disk"
)

// createFile makes a file whole or not at all, and never replaces one. If like
// is not nil, the new file takes its owner and permissions.
func createFile(path string, content io.Reader, like fs.FileInfo) error {
	f, err := disk.CreateTemp(path)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", quotePath(path), errors.Unwrap(err))
	}
	defer os.Remove(f.Name())
	if like != nil {
		disk.Inherit(f, like)
	}
	if err := disk.Fill(f, content); err != nil {
		return fmt.Errorf("cannot write %s: %w", quotePath(path), err)
	}
	if err = disk.Publish(f.Name(), path); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w; move it away or choose another name", quotePath(path), fs.ErrExist)
	}
	return err
}

// ownerWrites is a file's description, with its owner allowed to write.
type ownerWrites struct{ fs.FileInfo }

func (w ownerWrites) Mode() fs.FileMode { return w.FileInfo.Mode() | 0o200 }
