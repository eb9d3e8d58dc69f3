package persist

import (
	"context"
	"errors"
	"sync"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
)

// handle moves one position through the states of position.go. It is what a [Slot]
// is made of, here and in package carryover.
type handle struct {
	saves *shared
	name  string

	mu sync.Mutex // never held while waiting for the back end
	at position
	// unread has the failures of background saves since the last call.
	unread []failure
}

// failure is the error of a background save, with the channels that were given it.
type failure struct {
	err     error
	callers []caller
}

func (f *File) handle(name string) *handle { return &handle{saves: f.shared, name: name} }

//go:noinline
func (h *handle) in(ctx context.Context) *File { return &File{h.saves, ctx} }

//go:noinline
func (h *handle) position() position {
	h.mu.Lock()
	at := h.at
	h.mu.Unlock()
	return at
}

//go:noinline
func (h *handle) moveTo(next position) {
	h.mu.Lock()
	h.at = next
	h.mu.Unlock()
}

// saveFailed remembers a save that may have been stored, so that finding it in the
// slot later is no conflict.
func (h *handle) saveFailed(id backend.WriteID, err error) {
	if errors.Is(err, ErrUncertain) && id.Count > 0 {
		h.mu.Lock()
		h.at.uncertain = id
		h.mu.Unlock()
	}
}

func (h *handle) Revision() uint64 { return h.position().base.Number }

func (h *handle) SameSave(other engine.Handle) bool {
	return ancestry.Same(h.position().base, other.(*handle).position().base)
}

func (h *handle) Wait(ctx context.Context) error {
	f := h.in(ctx)
	return f.named(f.awaitSlots(h.name))
}

func (h *handle) Load(ctx context.Context, resume func(engine.Found) (lossy bool, err error)) error {
	f := h.in(ctx)
	if err := h.Wait(ctx); err != nil {
		h.moveTo(position{state: protected, failure: err})
		return err
	}
	if err := h.Unreported(); err != nil {
		return err
	}
	found, next, err := f.find(h.name)
	lossy := false
	if err == nil {
		lossy, err = resume(found)
	}
	if !lossy {
		next.lossy = nil
	}
	if err != nil {
		next = position{state: protected, failure: err}
	}
	f.memory.loaded(h.name, err)
	h.moveTo(next)
	return err
}

func (h *handle) Save(ctx context.Context, save engine.Save) error {
	err := h.in(ctx).saveInTurn([]pending{{slot: h.name, Save: save, handle: h}})
	return h.orUnreported(err)
}

func (h *handle) SaveAsync(ctx context.Context, save engine.Save) <-chan error {
	return h.in(ctx).saveAsync(pending{slot: h.name, Save: save, handle: h})
}

func (h *handle) Restore(ctx context.Context, number uint64) error {
	f := h.in(ctx)
	return h.orUnreported(f.inTurn(h.name, func() error {
		_, err := f.restore(h.name, number)
		if err == nil {
			h.moveTo(position{state: protected, failure: errors.New("it has been restored since")})
		}
		return err
	}))
}

func (h *handle) Delete(ctx context.Context, how engine.Deletion) error {
	f := h.in(ctx)
	return h.orUnreported(f.inTurn(h.name, func() error {
		err := f.delete(h.name, how)
		if err == nil {
			h.moveTo(position{state: empty})
		}
		return err
	}))
}

// orUnreported returns a call's own error, or else that of an earlier background save.
func (h *handle) orUnreported(err error) error { return firstError(err, h.Unreported()) }

// deliver gives a background save's result to its callers. If the save succeeded,
// they get the failure of an earlier one that nobody read.
func (h *handle) deliver(callers []caller, err error) {
	err = h.orUnreported(err)
	h.mu.Lock()
	for _, c := range callers {
		c.result <- err
	}
	if err != nil {
		h.unread = append(h.unread, failure{err, callers})
	}
	h.mu.Unlock()
}

func (h *handle) Unreported() (err error) {
	h.mu.Lock()
	for _, failed := range h.unread {
		if !failed.wasRead() {
			err = failed.err
		}
	}
	h.unread = nil
	h.mu.Unlock()
	if err != nil && !errors.Is(err, ErrEarlierSave) {
		err = errs.Errorf("%w: %w", ErrEarlierSave, err)
	}
	return err
}

func (f failure) wasRead() bool {
	for _, c := range f.callers {
		if len(c.result) == 0 {
			return true
		}
	}
	return false
}
