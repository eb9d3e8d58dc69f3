package boltfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/internal/pages"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// original is a locked file that is to be replaced by a rebuilt one.
type original struct {
	path   string // with links resolved, so that a link stays a link
	file   *os.File
	state  *state
	damage error // to its structure
}

func lockOriginal(path string) (*original, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, fmt.Errorf("%w; check the path and its permissions", fault.Bare(err))
	}
	file, err := lock(path, true, DefaultWait)
	if err != nil {
		return nil, err
	}
	state, err := inspect(file)
	if err != nil && !errors.Is(err, snapshot.ErrDamaged) {
		disk.Release(file)
		return nil, err
	}
	return &original{path: path, file: file, state: state, damage: err}, nil
}

// index returns the slots' lists in the tree, which must be undamaged.
func (o *original) index() (lists []record.Slot, err error) {
	err = pages.Walk(o.file, o.state.info.Size(), &o.state.metas, func(k pages.Key) error {
		if string(k.Bucket) != slotBucket {
			return nil
		}
		list, err := parseSlot(k.Value)
		lists = append(lists, list)
		return err
	})
	return lists, err
}

// temp is the same name every time, so that crashes leave at most one behind.
// The lock makes that safe.
func (o *original) temp() string { return o.path + disk.TempSuffix }

func (o *original) createTemp() (*os.File, error) {
	if err := os.Remove(o.temp()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := os.OpenFile(o.temp(), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		disk.Inherit(file, o.state.info)
	}
	return file, err
}

// replace builds a new file, checks it, and renames it over the original.
func (o *original) replace(head record.Head, fill func(*builder) error) error {
	file, err := o.createTemp()
	if err != nil {
		return writeFailed(err)
	}
	if err = build(file, head, fill); err != nil && !errors.Is(err, snapshot.ErrDamaged) && !errors.Is(err, snapshot.ErrNewerFormat) {
		err = writeFailed(err)
	}
	if err == nil {
		err = o.publish()
	}
	if err != nil {
		os.Remove(o.temp())
	}
	return err
}

func (o *original) publish() error {
	if _, err := checkRevisions(o.temp(), snapshot.Verify); err != nil {
		return fmt.Errorf("the new file does not read back (%q), so the old one stays; check the disk", err.Error())
	}
	if touched, err := o.state.check(o.path, o.file); err != nil {
		return err
	} else if touched {
		return changed()
	}
	if err := disk.Replace(o.temp(), o.path, o.file); err != nil {
		return writeFailed(err)
	}
	return nil
}

// checkRevisions reads every revision as a load would, and returns the state of
// the file that it read.
func checkRevisions(path string, check func([]byte) error) (*state, error) {
	db, err := openDatabase(path, false, DefaultWait)
	if err != nil {
		return nil, err
	}
	err = db.view(func(t *tx) error {
		return t.eachSlot("", func(s record.Slot) error {
			for _, e := range s.Entries {
				data, err := t.read(s.Slot, e)
				if err := cmp.Or(err, check(data)); err != nil {
					return fmt.Errorf("slot %q, revision %d: %w", s.Slot, e.Number, err)
				}
			}
			return nil
		})
	})
	return db.last, errors.Join(err, db.close())
}
