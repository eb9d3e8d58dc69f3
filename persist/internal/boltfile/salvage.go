package boltfile

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/internal/retain"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// salvage is all that a scan of a file's bytes can put in a new file.
type salvage struct {
	head  record.Head
	slots []salvagedSlot // by name
	// complete is whether the slots' lists of revisions are known to be the
	// last ones committed.
	complete bool

	file   *os.File
	buffer []byte
	// taken has the numbers given to a slot so far. Two slots claim one only if
	// the file is a mixture of two copies that were saved to separately.
	taken map[uint64]bool
}

type salvagedSlot struct {
	// list has the intact revisions as its entries. Its Stored is nil once it
	// differs from the record that was found.
	list   record.Slot
	places []record.Located // one for each entry
	lost   []uint64         // revisions known of but not intact, rising

	pieces *foundPieces
	links  []pieces.Link // of all its entries
}

// traces is every record of one slot: current, stale, or of an earlier life.
type traces struct {
	list      record.Slot // the latest
	revisions []record.Located
	packs     []*record.LocatedPack
}

func salvageFrom(o *original) (*salvage, error) {
	files, err := record.Scan(o.File, o.state.info.Size())
	if err != nil {
		return nil, err
	}
	s := &salvage{file: o.File, head: o.state.head, complete: o.damage == nil, taken: map[uint64]bool{}}
	if !s.complete {
		s.head = newHead(retain.DefaultKeep)
		// Another file's records get in only through a write gone astray.
		for id, found := range files {
			if best := files[s.head.File]; best == nil || cmp.Or(found.Len()-best.Len(), cmp.Compare(id, s.head.File)) > 0 {
				s.head.File = id
			}
		}
	}
	found := cmp.Or(files[s.head.File], &record.Found{})
	// Unused pages can hold lists from another copy of the file that this one
	// was written over, so a sound tree is trusted over the scan.
	if !s.complete {
		s.chooseHead(o.state, found)
	} else if found.Slots, err = o.index(); err != nil {
		return nil, err
	}
	bySlot := s.gather(found)
	for _, name := range slices.Sorted(maps.Keys(bySlot)) {
		slot, err := s.slot(name, bySlot[name])
		if err != nil {
			return nil, err
		}
		if len(slot.list.Entries)+len(slot.lost) > 0 || slot.list.Stored != nil {
			s.slots = append(s.slots, slot)
		}
	}
	return s, nil
}

// chooseHead stands in for the head of a file that failed inspection, and works
// out whether the index survives after all.
func (s *salvage) chooseHead(state *state, found *record.Found) {
	// With no head to go by, the slots' records decide the format as they are stored.
	s.head.Old = len(found.Slots) > 0
	last, known := state.metas.LastCommit()
	var highest uint64
	for _, h := range found.Heads {
		highest = max(highest, h.Counter)
		if h.Commit >= s.head.Commit && (!known || h.Commit <= last) {
			s.head = h
		}
	}
	if known && len(found.Heads) > 0 && s.head.Commit == last {
		var sum uint64
		for _, t := range latestLists(found.Slots, s.head.Counter) {
			sum += record.Sum(t.list.Stored)
		}
		if s.complete = sum == s.head.Sum; s.complete {
			return
		}
	}
	for _, l := range found.Slots {
		highest = max(highest, l.Counter)
	}
	for _, r := range found.Revisions {
		highest = max(highest, r.Counter)
	}
	// Saves may have vanished with no trace, and their numbers must stay unused.
	const leap = 1_000_000_000
	s.head.Counter = (highest/leap + 1) * leap
}

// latestLists starts each slot's traces with its latest list up to counter.
func latestLists(lists []record.Slot, counter uint64) map[string]*traces {
	bySlot := map[string]*traces{}
	for _, l := range lists {
		if t := bySlot[l.Slot]; l.Counter <= counter && (t == nil || l.Counter > t.list.Counter) {
			bySlot[l.Slot] = &traces{list: l}
		}
	}
	return bySlot
}

// gather sorts records by slot, without those known never to have been committed.
func (s *salvage) gather(found *record.Found) map[string]*traces {
	bySlot := latestLists(found.Slots, s.head.Counter)
	for _, r := range found.Revisions {
		t := bySlot[r.Slot]
		if s.complete && (t == nil || r.Born != t.list.Born || r.Number > t.list.Counter) {
			continue
		}
		if t == nil {
			t = &traces{}
			bySlot[r.Slot] = t
		}
		if r.Counter <= s.head.Counter {
			t.revisions = append(t.revisions, r)
		}
	}
	for _, p := range found.Packs {
		if t := bySlot[p.Slot]; t != nil {
			t.packs = append(t.packs, p)
		}
	}
	return bySlot
}

// slot decides which revisions of a slot come back: the intact ones of its latest
// life. Only if there are none does it take those that lack some parts, and failing
// that, pruned ones.
func (s *salvage) slot(name string, t *traces) (salvagedSlot, error) {
	slot := salvagedSlot{list: t.list, pieces: newFoundPieces(s.file, t.packs)}
	slot.list.Slot, slot.list.Entries = name, nil
	for _, r := range t.revisions {
		slot.list.Born = max(slot.list.Born, r.Born)
	}
	listed := map[uint64]backend.Entry{}
	if t.list.Born == slot.list.Born {
		for _, e := range t.list.Entries {
			listed[e.Number] = e
		}
	}
	wanted := slices.Collect(maps.Keys(listed))
	var pruned []uint64
	copies := map[uint64][]record.Located{}
	for _, r := range t.revisions {
		if r.Born != slot.list.Born {
			continue
		}
		copies[r.Number] = append(copies[r.Number], r)
		if _, ok := listed[r.Number]; !ok && r.Number <= t.list.Counter {
			pruned = append(pruned, r.Number)
		} else {
			wanted = append(wanted, r.Number)
		}
	}

	for _, numbers := range [][]uint64{wanted, pruned} {
		slices.Sort(numbers)
		numbers = slices.Compact(numbers)
		for _, least := range []wholeness{whole, lacksParts} {
			if len(slot.list.Entries) > 0 {
				break
			}
			for _, n := range numbers {
				if err := s.take(&slot, n, listed, copies[n], least); err != nil {
					return slot, err
				}
			}
		}
		slot.lost = append(slot.lost, slices.DeleteFunc(numbers, slot.has)...)
		if len(slot.list.Entries) > 0 {
			break
		}
	}
	slices.Sort(slot.lost)
	if !slices.Equal(slot.list.Entries, t.list.Entries) || slot.list.Born != t.list.Born {
		slot.list.Stored = nil
	}
	// The ancestry says what the record's newest revision includes. With another
	// one in its place it could claim a save that is gone, and a merge would then
	// pass over a backup that still has that save.
	was, _ := t.list.Newest()
	is, _ := slot.list.Newest()
	if is.Number != was.Number {
		slot.list.Ancestry = nil
	}
	return slot, nil
}

func (s *salvagedSlot) has(number uint64) bool {
	_, found := slices.BinarySearchFunc(s.places, number, func(place record.Located, n uint64) int { return cmp.Compare(place.Number, n) })
	return found
}

// take adds to slot the first copy of revision n that is intact, with at least so much
// of its pieces.
func (s *salvage) take(slot *salvagedSlot, n uint64, listed map[uint64]backend.Entry, copies []record.Located, least wholeness) error {
	e, isListed := listed[n]
	for _, place := range copies {
		if s.taken[n] || isListed && place.Time != e.Time {
			continue
		}
		header, err := s.check(place)
		if errors.Is(err, snapshot.ErrDamaged) {
			continue
		} else if err != nil {
			return err
		}
		intact, err := slot.pieces.judge(header.Links)
		if err != nil {
			return err
		}
		if intact < least {
			continue
		}
		s.taken[n] = true
		slot.links = append(slot.links, header.Links...)
		e.Linked = len(header.Links) > 0
		slot.places = append(slot.places, place)
		e.Number, e.Time, e.Fingerprint, e.Version = n, place.Time, header.Fingerprint, header.Version
		slot.list.Entries, slot.list.Marks = append(slot.list.Entries, e), slot.list.Marks&^backend.Lost
		if !isListed {
			retain.PinBeforeUpdate(slot.list.Entries)
		}
		return nil
	}
	return nil
}

// read returns a revision's record, which lasts until the next read.
func (s *salvage) read(place record.Located) ([]byte, error) {
	s.buffer = slices.Grow(s.buffer[:0], int(place.Size))[:place.Size]
	_, err := s.file.ReadAt(s.buffer, place.Offset)
	return s.buffer, err
}

// check returns the header of a revision whose own bytes are intact.
func (s *salvage) check(place record.Located) (pieces.Header, error) {
	stored, err := s.read(place)
	if err != nil {
		return pieces.Header{}, err
	}
	_, data, err := record.ParseRevision(stored)
	if err != nil {
		return pieces.Header{}, snapshot.ErrDamaged
	}
	if err := decodes(data); err != nil {
		return pieces.Header{}, err
	}
	return pieces.ReadHeader(data)
}

// fill copies the salvage into a new file, in the order of bbolt's keys. Records
// that salvage has not changed keep their bytes, and so their format.
func (s *salvage) fill(b *builder) error {
	var places []record.Located
	for _, slot := range s.slots {
		list := slot.list
		if list.Stored == nil {
			if len(list.Entries) == 0 && list.Marks == 0 && len(list.Deleted) == 0 && !list.Staged {
				continue // Nothing is left to say of it.
			}
			list.Origin = s.head.Origin
			list.Stored = list.Bytes()
		}
		if err := b.addSlot(list.Slot, list.Stored); err != nil {
			return err
		}
		if slot.pieces != nil {
			if err := slot.pieces.copyTo(b, slot); err != nil {
				return err
			}
		}
		places = append(places, slot.places...)
	}
	slices.SortFunc(places, func(a, b record.Located) int { return cmp.Compare(a.Number, b.Number) })
	for _, place := range places {
		stored, err := s.read(place)
		if err != nil {
			return err
		}
		if err := b.addRevision(place.Number, stored); err != nil {
			return err
		}
	}
	return nil
}
