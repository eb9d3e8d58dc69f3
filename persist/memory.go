package persist

import (
	"context"
	"errors"
	"sync"

	"github.com/carryover-go/carryover/internal/cache"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
)

// memory is what one opening of the saves remembers about each slot, whichever
// handle did the work.
type memory struct {
	mu sync.Mutex // held to change recent, and to use failedLoads
	// recent may be forgotten at any time. That costs only a pin, or a place in a
	// slot's ancestry.
	recent cache.Map[string, recent]
	// failedLoads has the slots whose last load failed, with the cause.
	failedLoads map[string]error
}

type recent struct {
	// wrote is this process's last write to the slot.
	wrote backend.WriteID
	// seen is the revision that the File itself last loaded or saved.
	seen backend.WriteID
	// lone is the last revision that was the first save of a handle that never loaded.
	lone backend.WriteID
}

// mostRecent bounds the memory of a server that meets millions of slots.
const mostRecent = 1 << 16

//go:noinline
func (m *memory) get(slot string) recent {
	r, _ := m.recent.Get(slot)
	return r
}

//go:noinline
func (m *memory) edit(slot string, change func(recent) recent) {
	m.mu.Lock()
	m.recent.Put(slot, mostRecent, change(m.get(slot)))
	m.mu.Unlock()
}

func (m *memory) lastWrite(slot string) backend.WriteID { return m.get(slot).wrote }

func (m *memory) wrote(edits []edit) {
	for i := range edits {
		if e := &edits[i]; !e.unchanged {
			m.edit(e.Slot, func(r recent) recent {
				r.wrote = e.id
				if e.lone {
					r.lone = e.id
				}
				return r
			})
		}
	}
}

func (m *memory) forgetWrites(slots []string) {
	for _, slot := range slots {
		m.edit(slot, func(r recent) recent { return recent{seen: r.seen, lone: r.lone} })
	}
}

func (m *memory) sawNewest(slot backend.Record) {
	newest, _ := slot.Newest()
	m.edit(slot.Slot, func(r recent) recent { return recent{wrote: r.wrote, seen: ancestry.ID(newest), lone: r.lone} })
}

func (m *memory) hasSeenNewest(slot backend.Record) bool {
	newest, exists := slot.Newest()
	seen := m.get(slot.Slot).seen
	return exists && seen != backend.WriteID{} && seen == ancestry.ID(newest)
}

// endsInLoneSave reports whether the newest revision is a blind save by this process
// that no further save by its handle has followed, as a quicksave is.
func (m *memory) endsInLoneSave(slot backend.Record) bool {
	newest, _ := slot.Newest()
	return newest.Blind && newest.ID == m.get(slot.Slot).lone
}

// loaded notes the result of a load. A context's error says nothing about the slot.
func (m *memory) loaded(slot string, err error) {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return
	}
	m.mu.Lock()
	if err == nil || errors.Is(err, ErrNoSlot) {
		delete(m.failedLoads, slot)
	} else {
		m.failedLoads[slot] = err
	}
	m.mu.Unlock()
}

func (m *memory) failedLoad(slot string) error {
	m.mu.Lock()
	failure := m.failedLoads[slot]
	m.mu.Unlock()
	return failure
}
