package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/internal/portable"
	"github.com/carryover-go/carryover/migrate/bulk"
)

// portable migrates a file that holds one snapshot's portable bytes.
func (m migration) portable(path string, emit func(outcome)) error {
	if m.slot != "" {
		return nil // it has no slots
	}
	save, original, err := m.app.readPortable(path)
	if err != nil {
		return err
	}
	old := save.Snapshot
	r := bulk.Try(old, m.decls, m.check)
	o := outcomeOf(path, r)
	if m.write && o.outdated && o.err == nil && o.refusal == nil {
		data, err := portable.Encode(portable.Save{Snapshot: r.After, Schema: save.Schema}, portable.FormOf(original), m.app.keyring.keys)
		if err != nil {
			return inSlot(path, "", err)
		}
		if err := m.replacePortable(path, old.Version(), original, data); errors.Is(err, disk.ErrChanged) {
			return inSlot(path, "", fmt.Errorf("%w; it is not migrated, so run migrate again", err))
		} else if err != nil {
			return inSlot(path, "", err)
		}
		o.written = true
	}
	emit(o)
	return nil
}

// replacePortable puts data in the place of a file that still holds original,
// which it keeps as NAME.v1.orig or, if that is taken, NAME.v1-2.orig and so on.
func (m migration) replacePortable(path string, version int, original, data []byte) error {
	same := func(file io.ReaderAt) bool {
		now := make([]byte, len(original)+1)
		n, err := file.ReadAt(now, 0)
		return err == io.EOF && bytes.Equal(now[:n], original)
	}
	o, err := disk.Hold(path, time.Second)
	if err != nil {
		return err
	}
	defer o.Release()
	if !same(o.File) {
		return disk.ErrChanged
	}
	if !m.inCopy {
		if _, err := o.Keep(fmt.Sprint(".v", version), ".orig"); err != nil {
			return err
		}
	}
	return o.Replace(func(f *os.File) error { return disk.Fill(f, bytes.NewReader(data)) }, same)
}
