package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pasted"
)

// portable migrates a file that holds one snapshot's portable bytes.
func (m migration) portable(path string, emit func(outcome)) error {
	if m.slot != "" {
		return nil // it has no slots
	}
	old, original, err := readPortable(path)
	if err != nil {
		return err
	}
	o := outcome{file: path}
	if snap, data := m.reconcile(&o, old, nil); data != nil {
		if _, isText := pasted.Snapshot(original); isText {
			data, _ = snap.MarshalText() // it has just been encoded
		}
		if err := m.replacePortable(path, old.Version(), original, data); err != nil {
			return err
		}
		o.written = true
	}
	emit(o)
	return nil
}

func (m migration) replacePortable(path string, version int, original, data []byte) error {
	path, err := filepath.EvalSymlinks(path) // replace what a link points to, not the link
	if err != nil {
		return err
	}
	// Renaming over a read-only file would work, but that mark is there to be heeded.
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	info, err := f.Stat()
	if f.Close(); err == nil && !m.inCopy {
		err = keepOriginal(path, version, original, info)
	}
	if err != nil {
		return err
	}
	return replaceFile(path, bytes.NewReader(data), info)
}

// keepOriginal writes data beside path, as NAME.v1.orig or, if that holds
// something else, NAME.v1-2.orig and so on.
func keepOriginal(path string, version int, data []byte, like fs.FileInfo) error {
	name := fmt.Sprintf("%s.v%d.orig", path, version)
	for n := 2; ; n++ {
		if err := createFile(name, bytes.NewReader(data), like); !errors.Is(err, fs.ErrExist) {
			return err
		}
		if kept, err := limit.ReadFile(name); err == nil && bytes.Equal(kept, data) {
			return nil // from a run that was stopped
		}
		name = fmt.Sprintf("%s.v%d-%d.orig", path, version, n)
	}
}
