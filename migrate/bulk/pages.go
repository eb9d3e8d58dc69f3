package bulk

import (
	"context"
	"iter"
	"runtime"
	"slices"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// fewSlots is how many a player's own file may have. They are one page, so that
// they get their revisions in the order of their names.
const fewSlots = 64

// page is some slots to take. release ends any claim on them.
type page struct {
	slots   []string
	release func()
}

// preloader is a save file, which can read itself through before a pass.
type preloader interface{ Preload() }

type listing struct {
	slots, toTake int
	pages         iter.Seq[page]
	workers       int
}

// list finds the slots of a pass. An error on the way goes to giveUp.
func (p *pass) list(ctx context.Context, giveUp func(error)) (l listing, err error) {
	l.workers = runtime.GOMAXPROCS(0) + 1
	names := p.Slots
	if sharer, ok := engine.Of(p.saves).Backend().(backend.Sharer); ok && names == nil {
		current, err := schemaOf(p.decls)
		if err == nil {
			l.slots, l.toTake, err = sharer.Count(ctx, current)
		}
		if p.shared = !p.DryRun; p.shared {
			l.pages, l.workers = p.claims(ctx, sharer, current, giveUp), 1 // each claim holds a connection
		} else {
			l.pages, l.toTake = p.paged(giveUp), l.slots
		}
		return l, err
	}
	if names == nil {
		if file, ok := engine.Of(p.saves).Backend().(preloader); ok {
			file.Preload()
		}
		if names, err = p.saves.Slots(); err != nil {
			return l, err
		}
	}
	size := min(batchSlots, len(names)/(2*l.workers)+1)
	if p.Slots != nil && len(names) < batchSlots {
		size = 1
	} else if len(names) <= fewSlots {
		size = fewSlots
	}
	l.slots, l.toTake, l.pages = len(names), len(names), func(yield func(page) bool) {
		for slots := range slices.Chunk(names, size) {
			if !yield(page{slots, func() {}}) {
				return
			}
		}
	}
	return l, nil
}

func schemaOf(decls *decl.Set) (backend.Schema, error) {
	var vars []snapshot.Variable
	for _, v := range decls.Variables() {
		vars = append(vars, snapshot.Variable{Name: v.Name, Value: v.Default})
	}
	data, err := snapshot.Snapshot{}.WithVersion(decls.Version()).WithVariables(vars...).MarshalBinary()
	if err != nil {
		return backend.Schema{}, err
	}
	header, err := snapshot.ReadHeader(data)
	return backend.Schema{Version: header.Version, Fingerprint: header.Fingerprint}, err
}

// paged never holds all the names.
func (p *pass) paged(giveUp func(error)) iter.Seq[page] {
	return func(yield func(page) bool) {
		for after := ""; ; {
			slots, err := engine.Of(p.saves).SlotsAfter(after, batchSlots)
			if err != nil {
				giveUp(err)
			}
			if len(slots) == 0 || !yield(page{slots, func() {}}) {
				return
			}
			after = slots[len(slots)-1]
		}
	}
}

// claims goes through the outdated slots twice. The first time it passes over those
// that other machines hold. The second time it waits for them, and so takes over
// from any machine that has died.
func (p *pass) claims(ctx context.Context, sharer backend.Sharer, current backend.Schema, giveUp func(error)) iter.Seq[page] {
	const claimSlots = 256
	return func(yield func(page) bool) {
		for _, wait := range []bool{false, true} {
			for after := ""; ; {
				slots, release, err := sharer.Claim(ctx, current, after, claimSlots, wait)
				if err != nil {
					giveUp(err)
					return
				}
				if len(slots) == 0 {
					release()
					break
				}
				after = slots[len(slots)-1]
				slots = slices.DeleteFunc(slots, func(slot string) bool { _, passed := p.passed.Load(slot); return passed })
				if !yield(page{slots, release}) {
					release()
					return
				}
			}
		}
	}
}
