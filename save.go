package carryover

import (
	"cmp"
	"errors"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Save returns once the game, the [Slot.Store], the labels and the attachments are
// on disk. It returns [ErrConflict] if someone else has saved since this Slot loaded
// or saved, and [ErrProtected] after a failed load. Saving what the slot already
// holds adds no revision.
//
// A Slot that has never loaded saves blindly: it pins what it replaces, and takes
// the store, labels and attachments from the Slot that the game came from.
func (s *Slot[T]) Save(game *T) error {
	handle, save := s.prepare(game)
	return handle.Save(s.ctx, save)
}

// SaveAsync is Save in the background. The game may change as soon as it returns.
// It replaces an earlier SaveAsync that is still waiting, and both channels get its
// result. The channel need not be read: [Options.OnError] hears of a failure, and
// one that is left in the channel comes back from the next call.
func (s *Slot[T]) SaveAsync(game *T) <-chan error {
	handle, save := s.prepare(game)
	return handle.SaveAsync(s.ctx, save)
}

// prepare encodes a game, and chooses the handle that is to save it.
func (s *Slot[T]) prepare(game *T) (engine.Handle, engine.Save) {
	p := s.play
	held := p.now()
	from := s.originOf(game, held)
	home := from.companion()
	handle := held.handle
	save := s.request(from, held)
	save.Err = s.refuseAfterImport(home, held.companion)
	isAnother := home != held.companion && from != held.game
	if save.Err == nil && isAnother && held.game != nil {
		held.companion = p.switchTo(from)
	}
	keeper := held.companion // It knows whether a save through handle has yet to pin.
	switch {
	case save.Err != nil:
	case home == held.companion && held.expect != nil && !held.looked:
		save.Err = s.loadCompanion()
		handle = p.now().handle
	case home == held.companion:
		from.settle(home)
	case held.ownsGame:
		// A save by this Slot may still be on its way, so the revisions alone prove nothing.
		if isAnother && (held.hasSaved || !sameRevision(home, p.name, handle)) {
			held.companion.markForeign()
		}
		from.settle(held.companion)
	default:
		save.Err = p.follow(from.values(held.companion))
		savedAnother := held.game != nil && !sameRevision(home, p.name, handle)
		if isAnother && (held.looked || savedAnother) {
			held.companion.markForeign()
		}
		if source := home.source(); source != nil && home.slot == p.name && !held.looked {
			// The game came from this slot, so the save is not blind after all.
			handle = source
			keeper = home
			if owner := home.owner.Value(); owner != nil && owner.now().companion == home {
				save.Err = cmp.Or(save.Err, p.passEditsTo(owner))
			}
		}
	}
	if held.ownsGame {
		held.companion.setSource(handle)
	}
	if foreign := keeper.pendingPin(); foreign != nil {
		save.Foreign = foreign
		save.Done = both(save.Done, func(err error) { foreign.CompareAndSwap(true, err != nil) })
	}
	s.encodeInto(&save, game, held.companion.values())
	if save.Err == nil {
		p.markSaved(from, handle)
	} else {
		p.change(func(h *holding) { h.lastUsed = handle })
	}
	return handle, save
}

// request returns what every save of a game by this Slot asks for.
//
//go:noinline
func (s *Slot[T]) request(game *origin, held holding) engine.Save {
	saves, name := s.saves, s.play.name
	save := engine.Save{Expect: held.expect, Done: func(err error) { game.saved(name, err) }}
	if saves.legacyData != nil {
		save.Legacy = func() (snapshot.Snapshot, error) {
			old, _, err := saves.findLegacy(name)
			return old, err
		}
	}
	return save
}

// encodeInto gives save its snapshot: the game, with the variables, labels and
// attachments of values.
func (s *Slot[T]) encodeInto(save *engine.Save, game *T, values snapshot.Snapshot) {
	if save.Err != nil {
		return
	}
	encoded, err := s.saves.schema.encodeAs(game, values, true)
	save.Snapshot, save.Drafts, save.Err = encoded.Snapshot, encoded.Drafts, inSlot(s.play.name, err)
	if save.Drafts != nil {
		save.Done = both(save.Done, func(error) { encoded.Drafts.ReleaseBases() })
	}
}

// both returns a function that calls first, unless that is nil, and then second.
//
//go:noinline
func both(first, second func(error)) func(error) {
	return func(err error) {
		if first != nil {
			first(err)
		}
		second(err)
	}
}

// sameRevision reports whether a game came from the revision that handle has of a
// slot, as when a Slot loads twice and the game goes on with the first result.
func sameRevision(game *companion, slot string, handle engine.Handle) bool {
	if game.pendingPin() != nil {
		return false // It was given to a Slot that had that revision, but never saved there.
	}
	source := game.source()
	return source != nil && game.slot == slot && source.SameSave(handle)
}

// loadCompanion loads the slot for its store, labels and attachments. A save that
// names the revision it continues must not drop them because it never loaded.
func (s *Slot[T]) loadCompanion() error {
	l := loading[T]{Slot: s}
	if err := l.run(); err != nil || l.game == nil {
		return err
	}
	return s.play.follow(l.rest)
}

// SaveAs saves any game to the named slot, with the store, labels and attachments
// of s, and pins what it replaces there. s goes on as before, with its own slot.
func (s *Slot[T]) SaveAs(name string, game *T) error {
	if name == s.play.name {
		return s.Save(game)
	}
	other := s.saves.Slot(name).WithContext(s.ctx)
	held := s.play.now()
	save := other.request(s.originOf(game, held), holding{})
	other.encodeInto(&save, game, held.companion.values())
	return other.play.handle.Save(s.ctx, save)
}

// Overwrite replaces whatever the slot holds, and pins it, for when the player has
// chosen to. It begins a new playthrough: if this Slot held one, the store restarts,
// and only labels and attachments set since are saved. But after a failed Save, as
// with [ErrConflict], Overwrite of the same game keeps them all, even if the Slot
// has loaded in between.
func (s *Slot[T]) Overwrite(game *T) error {
	p := s.play
	held := p.now()
	if err := held.handle.Wait(s.ctx); err != nil { // for the result of a background save
		return err
	}
	from := s.originOf(game, held)
	home := from.companion()
	failed := from.failedIn.Load() != nil

	var values snapshot.Snapshot
	keepsStore := false
	switch {
	case failed && home != held.companion:
		values = p.ownEdits().applyTo(from.values(nil))
	case failed || held.game == nil:
		values = held.companion.values()
		keepsStore = true
	default:
		values = p.ownEdits().applyExtrasTo(s.saves.schema.newStore().Snapshot())
	}

	save := s.request(from, held)
	save.Overwrite = true
	// An Overwrite that fails is tried again as what it was, a new game or a continued one.
	save.Done = nil
	s.encodeInto(&save, game, values)
	err := held.handle.Save(s.ctx, save)
	if !succeeded(err) {
		return err
	}
	from.failedIn.Store(nil)
	p.use(held.handle)
	if !keepsStore {
		held.companion.setSource(nil) // The handle now has a revision that the old game does not continue.
		return errors.Join(err, p.become(from, values))
	}
	p.change(func(h *holding) { h.ownsGame = true })
	held.companion.importedOver.Store(false)
	held.companion.setSource(held.handle)
	p.markSaved(from, held.handle)
	return err
}
