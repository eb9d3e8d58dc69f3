package cli

import (
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

// playthrough is a slot that has been resumed for editing.
type playthrough struct {
	saves  *persist.File
	slot   string
	loaded snapshot.Snapshot
	game   *store.Store
	report migrate.Report
}

func (a *app) withPlaythrough(path, slot string, decls *decl.Set, use func(*playthrough) error) error {
	return a.withFile(path, writing, func(saves *persist.File) (err error) {
		p := &playthrough{saves: saves, slot: slot, game: store.New(decls)}
		if p.loaded, err = saves.Load(slot); err != nil {
			return err
		}
		if p.report, err = p.game.Resume(p.loaded); err != nil {
			return inSlot(path, slot, err)
		}
		return use(p)
	})
}

// save writes the variables back, with the labels and attachments that the slot had.
func (p *playthrough) save() (revision uint64, err error) {
	snap := p.game.Snapshot()
	for name, text := range p.loaded.Labels() {
		snap = snap.WithLabel(name, text)
	}
	for _, name := range p.loaded.AttachmentNames() {
		data, _ := p.loaded.Attachment(name)
		snap = snap.WithAttachment(name, data)
	}
	return write(p.saves, p.saves.Save, p.slot, snap)
}
