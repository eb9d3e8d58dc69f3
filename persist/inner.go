package persist

import (
	"errors"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/retain"
)

func init() {
	engine.Of = func(file any) engine.File { return &inner{file.(*File)} }
}

// inner is what the library's other packages can do with a File. Package engine
// documents its methods.
type inner struct{ f *File }

func (in *inner) Backend() backend.Backend {
	in.f.using.RLock()
	defer in.f.using.RUnlock()
	return in.f.backend
}

func (in *inner) Handle(slot string) engine.Handle { return in.f.handle(slot) }

func (in *inner) SlotsAfter(name string, n int) ([]string, error) { return in.f.slotsAfter(name, n) }

func (in *inner) Keys() pieces.Keys { return in.f.keys }

func (in *inner) Peek(slot string, revision uint64) (engine.Stored, error) {
	f := in.f
	if revision == 0 {
		e, err := f.newestAfterQueue(slot)
		if err != nil {
			return engine.Stored{}, err
		}
		return f.stored(slot, e.content), nil
	}
	err := f.awaitSlots(slot)
	if err == nil {
		err = f.checkNumbers(slot)
	}
	var c *content
	if err == nil {
		c, err = f.content(slot, revision)
	}
	if err != nil {
		return engine.Stored{}, f.named(err)
	}
	return f.stored(slot, c), nil
}

func (in *inner) Unused(slots []string) ([]string, error) {
	used := make([]bool, len(slots))
	err := in.f.read(slots, backend.RecordOnly, func(i int, r backend.Record, _ []byte) { used[i] = !isUnused(&r) })
	if err != nil {
		return nil, in.f.named(err)
	}
	var unused []string
	for i, slot := range slots {
		if !used[i] {
			unused = append(unused, slot)
		}
	}
	return unused, nil
}

func (in *inner) LoadAll(names []string) ([]engine.Loaded, error) {
	f := in.f
	if err := f.awaitSlots(names...); err != nil {
		return nil, f.named(err)
	}
	loaded := make([]engine.Loaded, len(names))
	unfinished := map[int]*content{}
	err := f.read(names, backend.Whole, func(i int, r backend.Record, data []byte) {
		e, exists := r.Newest()
		loaded[i] = engine.Loaded{Slot: r.Slot, Schema: r.Schema, Revision: e.Number, Time: e.Time}
		l := &loaded[i]
		if !exists {
			l.Err = f.named(absent(r))
			return
		}
		c, err := f.open(data)
		l.Snapshot, l.Size, l.Err = c.snap, max(len(data), c.Size), f.named(f.unreadable(r.Slot, e.Number, err))
		if err == nil && len(c.Chunks)+len(c.Trees) > 0 {
			unfinished[i] = c
		}
	})
	if err != nil {
		return nil, f.named(err)
	}
	for i, c := range unfinished {
		l := &loaded[i]
		err := f.complete(l.Slot, l.Revision, c)
		l.Stored, l.Err = f.stored(l.Slot, c), f.named(err)
	}
	return loaded, nil
}

func (in *inner) SaveMigrated(loaded []engine.Loaded) (written []bool, err error) {
	f := in.f
	saves := make([]pending, len(loaded))
	for i, l := range loaded {
		saves[i] = pending{slot: l.Slot, Save: engine.Save{Snapshot: l.Snapshot, Drafts: l.Drafts}}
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
		}, p.addition())
		e.prune()
		return nil
	}))
	for i := range edits {
		written = append(written, !edits[i].unchanged)
	}
	return written, f.named(err)
}

func (in *inner) Update(names []string, change func([]engine.Stored) ([]engine.Changed, error)) error {
	for {
		err := in.f.updateTogether(names, change)
		if !errors.Is(err, errRemoved) {
			return err
		}
	}
}

// errRemoved means that another process removed a revision while it was being read.
var errRemoved = errors.New("the slot was saved while it was being read")

// updateTogether loads the slots, and commits what makeNew makes of them, all or none.
func (f *File) updateTogether(names []string, makeNew func([]engine.Stored) ([]engine.Changed, error)) error {
	var refusal error // from makeNew, whose errors are the caller's own and are not wrapped
	_, err := f.updateInTurn(change{slots: names, part: backend.Whole, decode: true}, func(edits []edit) error {
		old := make([]engine.Stored, len(edits))
		for i := range edits {
			e := &edits[i]
			if len(e.Entries) == 0 {
				return absent(e.Record)
			}
			if e.broken != nil {
				return e.broken
			}
			newest, _ := e.Newest()
			err := f.complete(e.Slot, newest.Number, e.content)
			if errors.Is(err, ErrNoRevision) {
				return errRemoved
			}
			if err != nil {
				return err
			}
			old[i] = f.stored(e.Slot, e.content)
		}
		var changed []engine.Changed
		changed, refusal = makeNew(old)
		if refusal != nil {
			return refusal
		}
		return f.planTogether(edits, changed)
	})
	if refusal != nil && !errors.Is(err, ErrUncertain) {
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
		saves := []pending{{slot: e.Slot, Save: engine.Save{Snapshot: c.Snapshot, Drafts: c.Drafts}}}
		if _, err := encode(nil, saves); err != nil {
			return err
		}
		a := saves[0].addition()
		if f.mayHold(e, a) && c.Snapshot.Equal(e.content.snap) {
			continue
		}
		if c.Lossy {
			retain.Pin(e.Entries, len(e.Entries)-1, backend.BeforeUpdate)
		}
		f.addSave(e, a, continuing, false)
		anyChanged = true
	}
	for i := range edits {
		edits[i].unchanged = !anyChanged
	}
	return nil
}
