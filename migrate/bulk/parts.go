package bulk

import (
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/parts"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
)

// reconcileParts is reconcile for a save that keeps some variables in parts. They stay
// in parts, and are converted in a stream as they are written. l becomes what is to be
// written.
func (p *pass) reconcileParts(l *engine.Loaded) (r Result) {
	r = Result{Slot: l.Slot, Report: migrate.Report{FromVersion: l.Snapshot.Version(), ToVersion: p.decls.Version()}}
	if p.Check != nil || p.KeepSnapshots {
		// The caller looks at the save, and must see the parts in it.
		whole, err := parts.Join(l.Snapshot, l.Trees)
		if err != nil {
			r.Err = err
			return r
		}
		r, _ = reconcile(l.Slot, whole, p.decls, p.Check)
		if r.Err != nil {
			return r // Check has not seen the save, so it must not be written.
		}
	}
	m, err := parts.Migrate(l.Snapshot, l.Trees, p.decls, func(name string) bool {
		declared, _ := p.decls.Lookup(name)
		return value.Value(declared.Default).Kind() == shape.Map
	})
	if err != nil {
		r.Err = err
		return r
	}
	rest, _ := reconcile(l.Slot, m.Snapshot, p.decls, nil)
	r.Report, r.Outdated, r.Err = m.Complete(rest.Report), rest.Outdated, rest.Err
	l.Snapshot = rest.After
	drafts := parts.Drafts{}
	for name, carried := range m.Trees {
		drafts[name] = &parts.Draft{Base: carried.Tree, Conversion: carried.Conversion}
	}
	l.Drafts = drafts
	return r
}
