package persist

import (
	"fmt"
	"slices"
	"time"

	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Load returns the slot exactly as it was last saved, or an error: it never
// falls back on an older revision.
func (f *File) Load(slot string) (snapshot.Snapshot, error) {
	return f.load(slot, func(s record.Slot) (record.Entry, error) { return s.Entries[len(s.Entries)-1], nil })
}

// LoadRevision returns one of the revisions that [File.History] lists.
func (f *File) LoadRevision(slot string, n uint64) (snapshot.Snapshot, error) {
	return f.load(slot, func(s record.Slot) (record.Entry, error) {
		i := slices.IndexFunc(s.Entries, func(e record.Entry) bool { return e.Number == n })
		if i < 0 {
			return record.Entry{}, fmt.Errorf("%w %d in slot %q; its history lists those it keeps", ErrNoRevision, n, slot)
		}
		return s.Entries[i], nil
	})
}

func (f *File) load(slot string, choose func(record.Slot) (record.Entry, error)) (snapshot.Snapshot, error) {
	var snap snapshot.Snapshot
	err := f.view(func(t *tx) error {
		s, err := t.existing(slot)
		if err != nil {
			return err
		}
		e, err := choose(s)
		if err != nil {
			return err
		}
		return t.read(slot, e, snap.UnmarshalBinary)
	})
	return snap, err
}

// Info describes one revision of a slot. It is plain data, the caller's own.
type Info struct {
	Slot string
	// Revision rises with every save to the file, and is never used twice.
	Revision uint64
	// SavedAt is by the saving machine's clock. Nothing is ordered by it.
	SavedAt time.Time
	Game    string
	Version int
	Labels  map[string]string
	// Pinned marks the last revision before the version or the declarations
	// changed, which outlasts [Options.Keep].
	Pinned bool
	// Err is why the revision cannot be loaded: [ErrDamaged] or [ErrNewerFormat].
	// Game and Labels may then be empty.
	Err error
}

// List describes the newest revision of every slot, in the byte order of their
// names. It checks checksums but decodes no variable.
func (f *File) List() ([]Info, error) {
	var infos []Info
	err := f.view(func(t *tx) error {
		return t.eachSlot(func(s record.Slot) error {
			infos = append(infos, t.info(s.Name, s.Entries[len(s.Entries)-1]))
			return nil
		})
	})
	return f.listing(infos, err)
}

// Slots returns the slots' names in byte order. Unlike [File.List] it reads no
// revision, so it stays quick in a file of very many.
func (f *File) Slots() ([]string, error) {
	var names []string
	err := f.view(func(t *tx) error {
		return t.eachSlot(func(s record.Slot) error {
			names = append(names, s.Name)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return names, nil
}

// History describes every revision that the slot keeps, newest first.
func (f *File) History(slot string) ([]Info, error) {
	var infos []Info
	err := f.view(func(t *tx) error {
		s, err := t.existing(slot)
		for _, e := range slices.Backward(s.Entries) {
			infos = append(infos, t.info(slot, e))
		}
		return err
	})
	return f.listing(infos, err)
}

func (f *File) listing(infos []Info, err error) ([]Info, error) {
	if err != nil {
		return nil, err
	}
	for i := range infos {
		infos[i].Err = inFile(f.name, infos[i].Err)
	}
	return infos, nil
}

func (t *tx) info(slot string, e record.Entry) Info {
	info := Info{Slot: slot, Revision: e.Number, SavedAt: time.Unix(0, e.Time), Version: e.Version, Pinned: e.Pinned}
	info.Err = t.read(slot, e, func(data []byte) error {
		header, err := snapshot.ReadHeader(data)
		if err != nil {
			return err
		}
		info.Game, info.Labels = header.Game, header.Labels
		return snapshot.Verify(data)
	})
	return info
}
