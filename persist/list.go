package persist

import (
	"errors"
	"math"
	"time"

	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
)

// Info describes one revision of a slot. It is plain data, the caller's own.
type Info struct {
	Slot string
	// Revision rises with every save, and the slot never has it twice. In a save
	// file no other slot has it either.
	Revision uint64
	// SavedAt is when the player saved it, by that machine's clock; a migration
	// keeps it. Nothing is ordered by it.
	SavedAt time.Time
	Game    string
	Version int
	Labels  map[string]string
	// Pinned marks a revision that outlasts [Options.Keep]: the last before an
	// update, one that was replaced and not continued, or one that is Kept.
	Pinned bool
	// Kept marks a revision that [File.Pin] keeps for good, with its Note.
	Kept bool
	Note string
	// MayBeOlder marks a newest revision if damage may have taken a later one.
	MayBeOlder bool
	// Err is why the revision cannot be loaded: [ErrDamaged], [ErrNewerFormat] or [ErrWrongKey].
	// Game and Labels may then be empty. In [File.List] it can be [ErrLost] too.
	Err error
}

// List describes the newest revision of every slot, in the byte order of their
// names. It checks checksums but decodes no variable.
func (f *File) List() ([]Info, error) { return f.ListPrefix("") }

// ListPrefix is [File.List] for the slots whose names begin with prefix. It finds
// them by an index, so the other slots cost it nothing.
func (f *File) ListPrefix(prefix string) ([]Info, error) {
	infos, err := f.newestInfos(prefix)
	cause := err
	for _, info := range infos {
		if errors.Is(info.Err, ErrDamaged) {
			cause = info.Err
		}
	}
	// If a repair fails, the list still shows which slots are damaged.
	if rebuilt, _ := f.repair(cause); rebuilt {
		return f.newestInfos(prefix)
	}
	return infos, err
}

func (f *File) newestInfos(prefix string) (infos []Info, _ error) {
	err := f.list(prefix, "", backend.Whole, func(r backend.Record, data []byte) bool {
		info := Info{Slot: r.Slot}
		switch {
		case len(r.Entries) > 0:
			info = f.info(r, len(r.Entries)-1, data)
		case r.Marks&backend.Lost != 0:
			info.Err = f.named(absent(r))
		default:
			return true
		}
		infos = append(infos, info)
		return true
	})
	if err != nil {
		return nil, f.named(err)
	}
	return infos, nil
}

// Slots returns the slots' names in byte order. Unlike [File.List] it reads no
// revision, so it stays quick in a file of very many.
func (f *File) Slots() ([]string, error) { return f.slotsAfter("", math.MaxInt) }

// slotsAfter is one page of [File.Slots]: the first n names that come after the
// given one. Fewer than n means that there are no more.
func (f *File) slotsAfter(name string, n int) ([]string, error) {
	var names []string
	err := f.list("", name, backend.RecordOnly, func(r backend.Record, _ []byte) bool {
		if len(r.Entries) > 0 && len(names) < n {
			names = append(names, r.Slot)
		}
		return len(names) < n
	})
	if err != nil {
		return nil, f.named(err)
	}
	return names, nil
}

// History describes every revision that the slot keeps, newest first.
func (f *File) History(slot string) ([]Info, error) {
	if err := f.awaitSlots(slot); err != nil {
		return nil, f.named(err)
	}
	for {
		infos, err := f.history(slot)
		if !errors.Is(err, ErrNoRevision) { // otherwise a save pruned one meanwhile
			return infos, f.named(err)
		}
	}
}

func (f *File) history(slot string) ([]Info, error) {
	r, err := f.existing(slot)
	if err != nil {
		return nil, err
	}
	infos := make([]Info, len(r.Entries))
	for i, e := range r.Entries {
		info := &infos[len(infos)-1-i]
		err := f.readRevision(slot, e.Number, func(data []byte) error {
			*info = f.info(r, i, data)
			return nil
		})
		if errors.Is(err, ErrNoRevision) {
			if again, _ := f.existing(slot); again.Stamp == r.Stamp { // not pruned, but missing
				*info, err = f.info(r, i, nil), nil
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return infos, nil
}

// info describes r.Entries[i], whose bytes are data.
func (f *File) info(r backend.Record, i int, data []byte) Info {
	e := r.Entries[i]
	header, err := pieces.ReadHeader(data)
	var summary pieces.Summary
	if err == nil {
		summary, err = f.keys.Summary(header)
		err = firstError(pieces.Verify(data), err)
	}
	return Info{
		Slot: r.Slot, Revision: e.Number, SavedAt: time.Unix(0, e.Time), Game: header.Game, Version: e.Version, Labels: summary.Labels,
		Pinned: e.Pins != 0 || e.Kept, Kept: e.Kept, Note: e.Note,
		MayBeOlder: i == len(r.Entries)-1 && r.Marks&backend.MayBeOlder != 0,
		Err:        f.named(f.unreadable(r.Slot, e.Number, err)),
	}
}
