package persist

import (
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/retain"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func init() {
	engine.Of = func(file any) engine.File { return inner{file.(*File)} }
}

// inner is what the library's other packages can do with a File. Package engine
// documents its methods.
type inner struct{ f *File }

func (in inner) Backend() backend.Backend {
	in.f.using.RLock()
	defer in.f.using.RUnlock()
	return in.f.backend
}

func (in inner) Handle(slot string) engine.Handle { return in.f.handle(slot) }

func (in inner) SlotsAfter(name string, n int) ([]string, error) { return in.f.slotsAfter(name, n) }

func (in inner) Peek(slot string, revision uint64) (snapshot.Snapshot, error) {
	if revision != 0 {
		return in.f.LoadRevision(slot, revision)
	}
	e, err := in.f.newestAfterQueue(slot)
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	return *e.snap, nil
}

func (in inner) LoadAll(names []string) ([]engine.Loaded, error) {
	f := in.f
	if err := f.awaitSlots(names...); err != nil {
		return nil, f.named(err)
	}
	loaded := make([]engine.Loaded, len(names))
	err := f.read(names, backend.Whole, func(i int, r backend.Record, data []byte) {
		e, exists := r.Newest()
		l := engine.Loaded{Slot: r.Slot, Schema: r.Schema, Revision: e.Number, Time: e.Time, Size: len(data)}
		if exists {
			l.Err = f.named(f.unreadable(r.Slot, e.Number, l.Snapshot.UnmarshalBinary(data)))
		} else {
			l.Err = f.named(absent(r))
		}
		loaded[i] = l
	})
	if err != nil {
		return nil, f.named(err)
	}
	return loaded, nil
}

func (in inner) SaveMigrated(loaded []engine.Loaded) (written []bool, err error) {
	f := in.f
	saves := make([]pending, len(loaded))
	for i, l := range loaded {
		saves[i] = pending{slot: l.Slot, Save: engine.Save{Snapshot: l.Snapshot}}
	}
	buffer, err := encode(f.spare.Take(), saves)
	if err != nil {
		return nil, f.named(err)
	}
	defer f.spare.Give(buffer)
	edits, err := f.updateInTurn(change{slots: slotsOf(saves), part: backend.Header}, each(func(i int, e *edit) error {
		p := &saves[i]
		source, exists := e.Newest()
		if !exists || source.Number != loaded[i].Revision || source.Time != loaded[i].Time {
			e.unchanged = true
			return nil
		}
		// The game's name may change, as when a demo's save goes to the full game.
		if err := e.mayFollow(source, p.Snapshot.WithGame("")); err != nil {
			return err
		}
		e.add(backend.Entry{
			Time: source.Time, ID: source.ID, Playthrough: source.Playthrough, Blind: source.Blind,
			Fingerprint: p.fingerprint, Version: p.Snapshot.Version(),
		}, p.data)
		e.prune()
		return nil
	}))
	for i := range edits {
		written = append(written, !edits[i].unchanged)
	}
	return written, f.named(err)
}

func (in inner) Update(names []string, change func([]snapshot.Snapshot) ([]engine.Changed, error)) error {
	return in.f.updateTogether(names, change)
}

// updateTogether loads the slots, and commits what makeNew makes of them, all or none.
func (f *File) updateTogether(names []string, makeNew func([]snapshot.Snapshot) ([]engine.Changed, error)) error {
	var refusal error // from makeNew, whose errors are the caller's own and are not wrapped
	_, err := f.updateInTurn(change{slots: names, part: backend.Whole, decode: true}, func(edits []edit) error {
		old := make([]snapshot.Snapshot, len(edits))
		for i := range edits {
			e := &edits[i]
			if len(e.Entries) == 0 {
				return absent(e.Record)
			}
			if e.broken != nil {
				return e.broken
			}
			old[i] = *e.snap
		}
		var changed []engine.Changed
		changed, refusal = makeNew(old)
		if refusal != nil {
			return refusal
		}
		return f.planTogether(edits, changed)
	})
	if err == refusal { //nolint:errorlint // It asks whether nothing else went wrong.
		return err
	}
	return f.named(err)
}

// planTogether adds a revision to each slot that changed. A slot that did not is
// written too, with no revision: the changes may depend on what it held, so its
// stamp must be checked in the same commit.
func (f *File) planTogether(edits []edit, changed []engine.Changed) error {
	anyChanged := false
	for i, c := range changed {
		e := &edits[i]
		if c.Snapshot.Equal(*e.snap) {
			continue
		}
		saves := []pending{{slot: e.Slot, Save: engine.Save{Snapshot: c.Snapshot}}}
		if _, err := encode(nil, saves); err != nil {
			return err
		}
		if c.Lossy {
			retain.Pin(e.Entries, len(e.Entries)-1, backend.BeforeUpdate)
		}
		f.addSave(e, saves[0].data, continuing, false)
		anyChanged = true
	}
	for i := range edits {
		edits[i].unchanged = !anyChanged
	}
	return nil
}
