package persist

import (
	"cmp"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Load returns the slot exactly as it was last saved, or an error: it never
// falls back on an older revision.
func (f *File) Load(slot string) (snapshot.Snapshot, error) {
	loaded, err := f.LoadAll([]string{slot})
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	return loaded[0].Snapshot, loaded[0].Err
}

// Loaded is a slot's newest revision.
type Loaded struct {
	Slot     string
	Revision uint64
	Snapshot snapshot.Snapshot
	Size     int // of its bytes
	// Err is what [File.Load] would have answered for this slot.
	Err error
}

// LoadAll is [File.Load] for many distinct slots in one read, with a result for
// each, in order. It holds them all in memory.
func (f *File) LoadAll(slots []string) ([]Loaded, error) {
	f.queue.wait()
	loaded := make([]Loaded, len(slots))
	err := f.read(slots, backend.Whole, func(i int, r backend.Record, data []byte) { loaded[i] = f.decode(r, data) })
	if err != nil {
		return nil, f.named(err)
	}
	return loaded, nil
}

func (f *File) decode(r backend.Record, data []byte) Loaded {
	e, ok := r.Newest()
	if !ok {
		return Loaded{Slot: r.Slot, Err: f.named(absent(r))}
	}
	l := Loaded{Slot: r.Slot, Revision: e.Number, Size: len(data)}
	l.Err = f.named(f.unreadable(r.Slot, e.Number, l.Snapshot.UnmarshalBinary(data)))
	return l
}

// LoadRevision returns one of the revisions that [File.History] lists.
func (f *File) LoadRevision(slot string, n uint64) (snapshot.Snapshot, error) {
	f.queue.wait()
	if _, err := f.existing(slot); err != nil {
		return snapshot.Snapshot{}, f.named(err)
	}
	snap, err := f.revision(slot, n)
	return snap, f.named(err)
}

// Attachment returns one attachment of a slot's newest revision, or nil if that has
// none of the name. It decodes no variable, so a load menu can afford it.
func (f *File) Attachment(slot, name string) (data []byte, err error) {
	f.queue.wait()
	failed := f.read([]string{slot}, backend.Whole, func(_ int, r backend.Record, stored []byte) {
		if e, ok := r.Newest(); !ok {
			err = absent(r)
		} else if data, err = snapshot.ReadAttachment(stored, name); err != nil {
			err = f.unreadable(slot, e.Number, err)
		}
	})
	return data, f.named(cmp.Or(failed, err))
}
