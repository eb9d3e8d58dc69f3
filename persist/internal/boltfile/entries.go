package boltfile

import (
	"sync/atomic"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/record"
)

// entryCache keeps the entries of a few slot records that were lately parsed.
// Listing a slot's history reads each of its revisions, and parsing the record
// for each would take quadratic time. It is safe for concurrent use.
type entryCache [64]atomic.Pointer[parsedEntries]

type parsedEntries struct {
	slot     string
	frame    record.Frame // of the record, which gets another with each write
	byNumber map[uint64]backend.Entry
}

// find returns the entry of one revision, or [backend.ErrNoRevision].
func (c *entryCache) find(t *tx, slot string, number uint64) (backend.Entry, error) {
	stored := t.slots.Get([]byte(slot))
	if stored == nil {
		return backend.Entry{}, backend.ErrNoRevision
	}
	var frame record.Frame
	copy(frame[:], stored)
	place := &c[record.Sum(frame[:])%uint64(len(c))]

	parsed := place.Load()
	if parsed == nil || parsed.slot != slot || parsed.frame != frame {
		s, err := parseSlot(stored)
		if err != nil {
			return backend.Entry{}, err
		}
		parsed = &parsedEntries{slot: slot, frame: frame, byNumber: make(map[uint64]backend.Entry, len(s.Entries))}
		for _, e := range s.Entries {
			parsed.byNumber[e.Number] = e
		}
		place.Store(parsed)
	}
	e, ok := parsed.byNumber[number]
	if !ok {
		return e, backend.ErrNoRevision
	}
	return e, nil
}
