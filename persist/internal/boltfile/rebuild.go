package boltfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/internal/pages"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// original is a locked file that is to be replaced by a rebuilt one.
type original struct {
	*disk.Original
	state  *state
	damage error // to its structure
}

func lockOriginal(path string) (*original, error) {
	held, err := disk.Hold(path, DefaultWait)
	if err != nil {
		return nil, lockFailed(err)
	}
	state, err := inspect(held.File)
	if err != nil && !errors.Is(err, snapshot.ErrDamaged) {
		held.Release()
		return nil, err
	}
	return &original{held, state, err}, nil
}

// index returns the slots' lists in the tree, which must be undamaged.
func (o *original) index() (lists []record.Slot, err error) {
	err = pages.Walk(o.File, o.state.info.Size(), &o.state.metas, func(k pages.Key) error {
		if string(k.Bucket) != slotBucket {
			return nil
		}
		list, err := parseSlot(bytes.Clone(k.Value))
		lists = append(lists, list)
		return err
	})
	return lists, err
}

// replace builds a new file, checks it, and renames it over the original. It
// returns the new file's state if it got as far as the rename.
func (o *original) replace(head record.Head, fill func(*builder) error) (built *state, err error) {
	var unsound error
	err = o.Replace(func(file *os.File) error {
		if err := build(file, head, fill); err != nil {
			return err
		}
		checked, err := checkRevisions(file.Name(), pieces.Verify)
		if err != nil {
			unsound = fmt.Errorf("the new file does not read back (%q), so the old one stays; check the disk", err.Error())
			return unsound
		}
		built = checked
		return nil
	}, func(file io.ReaderAt) bool {
		metas, err := pages.ReadMetas(file)
		return err == nil && metas == o.state.metas
	})
	explained := unsound != nil || errors.Is(err, snapshot.ErrDamaged) || errors.Is(err, snapshot.ErrNewerFormat) || errors.Is(err, fault.ErrChanged)
	if err == nil || explained {
		return built, err
	}
	return built, writeFailed(err)
}

// checkRevisions reads every revision as a load would, and returns the state of
// the file that it read.
func checkRevisions(path string, intact func([]byte) error) (*state, error) {
	db, err := openDatabase(path, false, DefaultWait)
	if err != nil {
		return nil, err
	}
	err = db.view(func(t *tx) error { return t.check(intact) })
	return db.last, errors.Join(err, db.close())
}
