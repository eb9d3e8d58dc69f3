package persist

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/persist/backend"
)

// Restore saves an old revision again, as it was, and returns its new number. It
// pins the revision that was newest, so that the restore can be undone.
func (f *File) Restore(slot string, number uint64) (restored uint64, err error) {
	err = f.inTurn(slot, func() error {
		restored, err = f.restore(slot, number)
		return err
	})
	return restored, err
}

func (f *File) restore(slot string, number uint64) (uint64, error) {
	if err := f.checkNumbers(slot); err != nil {
		return 0, err
	}
	restored, err := f.copyOf(slot, number, nil)
	if err != nil {
		return 0, err
	}
	edits, err := f.update(change{slots: []string{slot}, part: backend.Header}, each(func(_ int, e *edit) error {
		if len(e.Entries) == 0 {
			return absent(e.Record)
		}
		f.addSave(e, restored, replacing, false)
		return e.refuseSealed()
	}))
	if err != nil {
		return 0, err
	}
	f.supersede(slot, false)
	newest, _ := edits[0].Newest()
	return newest.Number, nil
}

// At describes the slot as it was at a time: the last revision in its history that
// loads and was saved no later. It answers [ErrNoRevision] if there is none.
func (f *File) At(slot string, t time.Time) (Info, error) {
	history, err := f.History(slot)
	if err != nil {
		return Info{}, err
	}
	for _, info := range history {
		if info.Err == nil && !info.SavedAt.After(t) {
			return info, nil
		}
	}
	return Info{}, f.named(fmt.Errorf("%w in slot %q from %s or before; the oldest that it keeps is from %s", ErrNoRevision, slot,
		t.Format(time.DateTime), history[len(history)-1].SavedAt.In(t.Location()).Format(time.DateTime)))
}

// Pin keeps a revision until [File.Unpin] or [File.Delete], with a note of at most
// 1,024 bytes, which may be empty.
func (f *File) Pin(slot string, number uint64, note string) error {
	if len(note) > limit.Name || !utf8.ValidString(note) {
		return f.named(fmt.Errorf("a pin's note is UTF-8 text of at most %d bytes", limit.Name))
	}
	return f.mark(slot, number, func(e *backend.Entry) { e.Kept, e.Note = true, note })
}

// Unpin lets a later save prune a revision, whoever pinned it.
func (f *File) Unpin(slot string, number uint64) error {
	return f.mark(slot, number, func(e *backend.Entry) { e.Pins, e.Kept, e.Note = 0, false, "" })
}

func (f *File) mark(slot string, number uint64, set func(*backend.Entry)) error {
	return f.inTurn(slot, func() error {
		if err := f.checkNumbers(slot); err != nil {
			return err
		}
		_, err := f.update(change{slots: []string{slot}}, each(func(_ int, e *edit) error {
			i := e.index(number)
			if i < 0 {
				return noRevision(slot, number)
			}
			set(&e.Entries[i])
			return nil
		}))
		return err
	})
}
