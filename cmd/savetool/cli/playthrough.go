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
	held   *persist.Slot // a player on a server may save meanwhile
	decls  *decl.Set
	loaded snapshot.Snapshot
	game   *store.Store
	report migrate.Report
}

func (a *app) withPlaythrough(path, slot string, decls *decl.Set, use func(*playthrough) error) error {
	return a.withFile(path, writing, func(saves *persist.File) (err error) {
		p := &playthrough{saves: saves, slot: slot, held: saves.Slot(slot), decls: decls, game: store.New(decls)}
		err = p.held.Load(func(found persist.Found) (_ bool, err error) {
			if p.loaded = found.Snapshot; p.loaded.Version() == 0 {
				if p.loaded, err = saves.Load(slot); err != nil { // which says that there is none
					return false, err
				}
			}
			if p.report, err = p.game.Resume(p.loaded); err != nil {
				return false, inSlot(path, slot, err)
			}
			return p.report.Lossy(), nil
		})
		if err != nil {
			return err
		}
		return use(p)
	})
}

// save writes the variables back, with the labels and attachments that the slot had.
func (p *playthrough) save() (revision uint64, err error) {
	return write(p.saves, func(_ string, snap snapshot.Snapshot) error { return p.held.Save(snap) }, p.slot, p.game.Snapshot().WithExtrasOf(p.loaded))
}

func (p *playthrough) declares(name string) bool {
	_, ok := p.decls.Lookup(name)
	return ok
}
