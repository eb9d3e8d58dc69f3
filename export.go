package carryover

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/carryover-go/carryover/internal/portable"
	"github.com/carryover-go/carryover/migrate"
)

// Reasons for which [Slot.Import] refuses its data, besides [ErrNewer].
var (
	ErrNotExport = portable.ErrNotExport // it is something else, or its beginning is missing
	ErrCutShort  = portable.ErrCutShort  // its end is missing
	ErrOtherGame = migrate.ErrOtherGame  // another game or another schema exported it
)

// Export returns the slot's newest revision, with its store, labels and attachments,
// as a compressed file that the player can keep or move. It exports what was saved,
// so save first. The revision need not be one that this version of the game can load.
// [Options.Key] seals it.
func (s *Slot[T]) Export() ([]byte, error) { return s.export(portable.Export) }

// ExportText is [Slot.Export] as a code that the player can copy and paste.
func (s *Slot[T]) ExportText() (string, error) {
	text, err := s.export(portable.ExportText)
	return string(text), err
}

func (s *Slot[T]) export(form portable.Form) ([]byte, error) {
	stored, _, err := s.peekStored(0)
	if err != nil {
		return nil, err
	}
	snap, err := stored.Whole()
	if err != nil {
		return nil, inSlot(s.play.name, err)
	}
	data, err := portable.Encode(portable.Save{Snapshot: snap, Schema: s.saves.schemaName()}, form, s.saves.inner.Keys())
	return data, inSlot(s.play.name, err)
}

// Import replaces what the slot holds, which it pins, with the result of [Slot.Export]
// or [Slot.ExportText]. A code may have been wrapped, quoted or pasted inside a message.
// Import first loads the save in full, and leaves the slot untouched if that fails. The
// Report is that load's.
//
// Call [Slot.Load] next. Until then a Save by s returns [ErrConflict], and a Save of a
// game that came from this slot before the import always does.
func (s *Slot[T]) Import(data []byte) (Report, error) {
	name := s.play.name
	imported, report, err := s.saves.readExport(data)
	if err != nil {
		return Report{}, fmt.Errorf("slot %q: nothing was imported: %w", name, err)
	}
	// The save is stored as it came, so that a value which its migration drops is
	// still in the history. A new handle writes it, since the Slot's own still
	// belongs to the game that it holds.
	held := s.play.now()
	save := s.request(&origin{}, held)
	save.Snapshot = imported.Snapshot
	save.Overwrite = true
	handle := s.saves.inner.Handle(name)
	if err := handle.Save(s.ctx, save); err != nil {
		return Report{}, err
	}
	held.companion.importedOver.Store(true)
	s.saves.origins.markImportedOver(name)
	s.play.change(func(h *holding) { h.lastUsed = handle })
	return Report{Report: report}, held.lastUsed.Unreported()
}

// readExport returns an export that this schema can load, and what loading it changes.
func (s *Saves[T]) readExport(data []byte) (portable.Save, migrate.Report, error) {
	save, err := portable.Decode(data, s.inner.Keys())
	if err != nil {
		return save, migrate.Report{}, err
	}
	_, _, report, err := s.schema.decode(save.Snapshot)
	isOurs := save.Schema == s.schemaName() || save.Schema == "" && (err != nil || s.recognises(save.Snapshot))
	if !isOurs && !errors.Is(err, ErrOtherGame) {
		err = fmt.Errorf("%w, or another part of this one: it holds %q, not %q",
			ErrOtherGame, cmp.Or(save.Schema, "other fields"), s.schemaName())
	}
	return save, report, err
}

func (s *Saves[T]) schemaName() string { return cmp.Or(s.schema.Name, "saves") }

// markImportedOver notes that an import has replaced every game that came from a slot.
func (all *origins[T]) markImportedOver(slot string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, o := range all.byGame {
		if home := o.companion(); home.slot == slot {
			home.importedOver.Store(true)
		}
	}
}

// refuseAfterImport keeps an autosave of the game that was being played from undoing
// an import. A conflict of revisions would not do that once the Slot has loaded again.
func (s *Slot[T]) refuseAfterImport(game, held *companion) error {
	if held.importedOver.Load() || game.slot == s.play.name && game.importedOver.Load() {
		return fmt.Errorf("slot %q: %w, by an import; load it and play that game, or overwrite it on purpose", s.play.name, ErrConflict)
	}
	return nil
}
