package carryover

import (
	"bytes"
	"context"
	"errors"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/store"
)

// Slot is a handle that loads and saves one playthrough, and notices if anyone else
// saves it. It is safe for concurrent use, but nothing may change a game during a
// call that saves it.
type Slot[T any] struct {
	saves *Saves[T]
	ctx   context.Context
	play  *playthrough
}

// WithContext returns the same handle, with calls that give up when ctx ends. A
// [Slot.SaveAsync] goes on regardless.
func (s *Slot[T]) WithContext(ctx context.Context) *Slot[T] { return &Slot[T]{s.saves, ctx, s.play} }

func (s *Slot[T]) file() *persist.File { return s.saves.file.WithContext(s.ctx) }

// originOf returns what is remembered of a game. One that is new to the saves is
// taken to be this Slot's.
func (s *Slot[T]) originOf(game *T, held holding) *origin {
	switch {
	case game != nil && hasIdentity[T]():
		return s.saves.origins.of(game, held.companion)
	case game != nil && held.game != nil:
		return held.game
	}
	return &origin{home: held.companion}
}

// History describes the revisions that the slot keeps, newest first.
func (s *Slot[T]) History() ([]persist.Info, error) { return s.file().History(s.play.name) }

// Revision returns the number of the revision that s last loaded or saved, or 0 if
// there is none. A server gives it to a client, for [Slot.Expect].
func (s *Slot[T]) Revision() uint64 {
	handle := s.play.now().lastUsed
	_ = handle.Wait(s.ctx) // If the context has ended, the last finished save's number stands.
	return handle.Revision()
}

// Expect makes every save and deletion by s return [ErrConflict] unless the slot's
// newest revision has this number, until one succeeds. 0 means an empty slot.
func (s *Slot[T]) Expect(revision uint64) {
	s.play.change(func(h *holding) { h.expect = &engine.Expectation{Revision: revision} })
}

// Restore makes an old revision the newest, for the next Load, and pins the one
// that was.
func (s *Slot[T]) Restore(revision uint64) error {
	return s.onPurpose(func(held holding) error { return held.handle.Restore(s.ctx, revision) })
}

// Delete removes the slot and all its history. The store and the labels stay as
// they are until LoadOrNew or Overwrite begins a new game.
func (s *Slot[T]) Delete() error { return s.remove(false) }

// Erase is Delete that also removes the slot's name from the saves, as when a player
// closes an account. Nothing then keeps a merge or [Schema.Legacy] from bringing the
// slot back.
func (s *Slot[T]) Erase() error { return s.remove(true) }

func (s *Slot[T]) remove(erase bool) error {
	return s.onPurpose(func(held holding) error {
		return held.handle.Delete(s.ctx, engine.Deletion{Erase: erase, Waiting: s.saves.isWaiting(s.play.name), Expect: held.expect})
	})
}

// onPurpose makes a change through the Slot's own handle, whose saves are then no
// longer blind.
func (s *Slot[T]) onPurpose(change func(holding) error) error {
	held := s.play.now()
	err := change(held)
	if succeeded(err) {
		s.play.use(held.handle)
		held.companion.importedOver.Store(false)
	}
	return err
}

// succeeded reports whether the write that returned err was made.
func succeeded(err error) bool { return err == nil || errors.Is(err, persist.ErrEarlierSave) }

// Store returns the variables of [Schema.Also] and of scripts, which are loaded
// and saved with the game. It is the same store for the life of s.
func (s *Slot[T]) Store() *store.Store {
	s.play.set.Store(&setVariable)
	return s.play.store
}

var setVariable = (*store.Store).Set

// SetLabel sets text for a load menu, from the next save on. "" removes it.
func (s *Slot[T]) SetLabel(name, text string) { s.play.setLabel(name, text) }

// SetAttachment attaches a copy of data, such as a thumbnail, from the next save
// on. Nil removes it.
func (s *Slot[T]) SetAttachment(name string, data []byte) {
	s.play.setAttachment(name, bytes.Clone(data))
}

// Label returns a label as it was loaded or set, or "".
func (s *Slot[T]) Label(name string) string {
	text, _ := s.play.extras().Label(name)
	return text
}

// Attachment returns a copy of an attachment as it was loaded or set, or nil.
func (s *Slot[T]) Attachment(name string) []byte {
	data, _ := s.play.extras().Attachment(name)
	return data
}
