package slots_test

import (
	"context"
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover"
)

// These are the actions of a running game, through its Slot values.

// handle is a Slot, the game that is played with it, and what it should remember.
type handle struct {
	*carryover.Slot[game]
	name  string
	game  *game
	state handleState
	// unloaded is the game that it began with, which Saves may never have seen.
	unloaded *game
	// base is the revision that it last loaded or saved, or zero for an empty slot.
	base revision
	// file is the ledger that base belongs to. Another file numbers revisions anew.
	file *ledger
	// strayed means that game is not the one that the Slot last loaded, or that another
	// Slot has saved it since. Its next save may then pin, as one from elsewhere does.
	strayed bool
	// sighted means that it has loaded, overwritten or deleted. Until then its saves
	// count as blind, though each continues the one before.
	sighted bool
}

type handleState int

const (
	fresh handleState = iota
	loaded
	protected // by a failed load or a restore
)

func (h *handle) stand(d *device) {
	h.state, h.file, h.strayed = loaded, d.place.ledger, false
	h.base, _ = d.place.slots[h.name].newest()
}

// newHandle adds a handle that has not loaded. The device forgets its oldest.
func (m *model) newHandle(d *device, slot string) *handle {
	const most = 4
	h := &handle{Slot: d.saves.Slot(slot), name: slot, game: &game{}}
	h.unloaded = h.game
	d.handles = append([]*handle{h}, d.handles[:min(len(d.handles), most-1)]...)
	return h
}

// drawHandle chooses one of the device's handles, however stale, or loads a new one.
func (m *model) drawHandle(t *rapid.T, d *device) *handle {
	i := rapid.IntRange(0, len(d.handles)).Draw(t, "handle")
	if i < len(d.handles) {
		return d.handles[i]
	}
	h := m.newHandle(d, m.drawSlot(t, d))
	m.load(t, d, h)
	return h
}

// legacyWaits reports whether the slot's first write must take over the legacy save.
func legacyWaits(d *device, slot string) bool { return slot == legacySlot && !d.place.used[slot] }

func (m *model) load(t *rapid.T, d *device, h *handle) {
	// What a new file has heard of a slot is the library's business.
	if h.name == legacySlot {
		m.settle(t, d)
	}
	g, report, err := h.LoadOrNew()
	var e effect
	if report.TakenOver {
		e.writes = []write{{slot: h.name, moves: []int{legacyMove}, version: 1, unsure: true}}
	} else if err == nil && legacyWaits(d, h.name) {
		t.Fatalf("the legacy save was not taken over")
	}
	m.verify(t, d, "load "+h.name, e)

	newest, _ := d.place.slots[h.name].newest()
	d.lastLoad[h.name] = succeeded
	if newest.version > d.version {
		m.expect(t, "load", err, carryover.ErrNewer)
		h.state, d.lastLoad[h.name] = protected, failed
		return
	}
	m.expect(t, "load", err, nil)
	if !slices.Equal(slices.Sorted(slices.Values(g.Moves)), newest.moves) {
		t.Fatalf("loaded %v, and the newest revision is %v", g.Moves, newest)
	}
	h.game, h.sighted = g, true
	h.stand(d)
}

// loadAnyHandle loads again. The player may only look, and go on with the old game.
func (m *model) loadAnyHandle(t *rapid.T, d *device) {
	h := m.drawHandle(t, d)
	old := h.game
	m.load(t, d, h)
	// A Slot takes a game that was never loaded or saved for a copy of its own.
	if len(old.Moves) > 0 && old != h.unloaded && h.game != old && rapid.Bool().Draw(t, "keep the old game") {
		h.game, h.strayed = old, true
	}
}

func (m *model) failToLoad(t *rapid.T, d *device) {
	m.settle(t, d)
	slot, _, ok := m.drawRevision(t, d)
	if !ok {
		return
	}
	h := m.newHandle(d, slot)
	modIsMissing.Store(true)
	_, _, err := h.LoadOrNew()
	modIsMissing.Store(false)
	if err == nil {
		t.Fatalf("a load succeeded without the mod")
	}
	h.state, d.lastLoad[slot] = protected, failed
	m.verify(t, d, "fail to load "+slot, effect{})
}

func (m *model) peek(t *rapid.T, d *device) {
	m.settle(t, d)
	h := m.drawHandle(t, d)
	revisions := d.place.slots[h.name]
	if len(revisions) == 0 {
		return
	}
	r := revisions[rapid.IntRange(0, len(revisions)-1).Draw(t, "revision")]
	g, _, err := h.Peek(r.number)
	m.verify(t, d, "peek at "+h.name, effect{})
	if r.version > d.version {
		m.expect(t, "peek", err, carryover.ErrNewer)
		return
	}
	m.expect(t, "peek", err, nil)
	if !slices.Equal(slices.Sorted(slices.Values(g.Moves)), r.moves) {
		t.Fatalf("peeked %v at %v", g.Moves, r)
	}
	if h.state == loaded && rapid.Bool().Draw(t, "play that game") {
		h.game, h.strayed = g, true
	}
}

// plan returns the write that a Save from h would be, and the results it may have.
func (m *model) plan(d *device, h *handle) (write, []error) {
	w := write{slot: h.name, moves: slices.Clone(h.game.Moves), version: d.version, blind: !h.sighted}
	newest, exists := d.place.slots[h.name].newest()
	refusals := []error{carryover.ErrConflict, carryover.ErrProtected}
	anything := append(refusals, nil)
	switch {
	case h.state == protected && (!exists || d.place.displaced != nil):
		w.unsure = true
		return w, anything // There may be nothing left to protect.
	case h.state == protected:
		return w, []error{carryover.ErrProtected}
	case h.state == fresh:
		return m.planBlindly(d, w)
	case d.place.displaced != nil, h.strayed:
		w.unsure = true
		return w, anything
	case h.file == d.place.ledger && newest.number == h.base.number:
		return w, []error{nil}
	case newest.save() == h.base.save() && exists: // It was migrated, restored or merged.
		w.unsure = m.repeated[newest.save()]
		return w, anything
	case !exists && h.base.number == 0:
		return w, anything // It is empty again, or in another file.
	}
	return w, refusals
}

func (m *model) planBlindly(d *device, w write) (write, []error) {
	newest, exists := d.place.slots[w.slot].newest()
	w.blind, w.pin = true, replacedBlindly
	if m.blindSaves[newest.save()] == d.launch {
		w.overOwnBlindSave, w.pin = true, noPin
		// Cloud sync may have brought back an earlier blind save, which is then pinned.
		w.unsure = m.repeated[newest.save()] || d.disturbed
	}
	switch {
	case d.lastLoad[w.slot] == failed && exists, newest.version > d.version:
		return w, []error{carryover.ErrProtected}
	case d.lastLoad[w.slot] != succeeded:
		return w, []error{nil, carryover.ErrProtected}
	}
	return w, []error{nil}
}

func (m *model) orPartsGone(d *device, allowed []error) []error {
	if m.partsMayBeGone(d) {
		return append(slices.Clip(allowed), errPartsGone)
	}
	return allowed
}

// saved checks a call that was to make the write, and reports whether it did.
func (m *model) saved(t *rapid.T, d *device, call string, w write, err error, allowed []error) bool {
	m.expect(t, call, err, m.orPartsGone(d, allowed)...)
	call = fmt.Sprintf("%s %v to %s: %v", call, w.moves, w.slot, err)
	if err != nil {
		m.verify(t, d, call, effect{})
		return false
	}
	tookOver := w.pin == replacedBlindly && legacyWaits(d, w.slot)
	w.unsure = w.unsure || w.slot == legacySlot && d.place.slots[w.slot] == nil
	m.verify(t, d, call, effect{writes: []write{w}})
	if tookOver && !d.place.slots.safe()[legacyMove] {
		t.Fatalf("a blind save buried the legacy save")
	}
	if w.pin == replacedBlindly || w.overOwnBlindSave {
		newest, _ := d.place.slots[w.slot].newest()
		m.blindSaves[newest.save()] = d.launch
	}
	return true
}

func (m *model) save(t *rapid.T, d *device, h *handle) {
	if h.state == fresh {
		m.settle(t, d)
	}
	m.play(h.game)
	w, allowed := m.plan(d, h)
	if m.saved(t, d, "save", w, h.Save(h.game), allowed) {
		h.stand(d)
	}
	m.readOldestPart(t, d, h.game)
}

func (m *model) saveFromAnyHandle(t *rapid.T, d *device) { m.save(t, d, m.drawHandle(t, d)) }

// autosave is ordinary play: a few saves from a handle that is up to date.
func (m *model) autosave(t *rapid.T, d *device) {
	slot := m.drawSlot(t, d)
	newest, _ := d.place.slots[slot].newest()
	i := slices.IndexFunc(d.handles, func(h *handle) bool {
		return h.name == slot && h.state == loaded && h.base.save() == newest.save()
	})
	if i < 0 {
		m.load(t, d, m.newHandle(d, slot))
		i = 0
	}
	for range rapid.IntRange(1, 2).Draw(t, "saves") {
		m.save(t, d, d.handles[i])
	}
}

// saveAsync queues saves under a request that ends at once.
func (m *model) saveAsync(t *rapid.T, d *device) {
	h := m.drawHandle(t, d)
	count := rapid.IntRange(1, 3).Draw(t, "saves")
	if h.state == fresh || h.strayed {
		m.settle(t, d)
		count = 1 // Whether the last save is blind would depend on timing.
	}
	request, end := context.WithCancel(context.Background())
	var results []<-chan error
	for range count {
		m.play(h.game)
		results = append(results, h.WithContext(request).SaveAsync(h.game))
	}
	end()
	w, allowed := m.plan(d, h)
	var err error
	for _, result := range results {
		err = <-result
		m.expect(t, "save async", err, m.orPartsGone(d, allowed)...)
	}
	if m.saved(t, d, "save async", w, err, allowed) {
		h.stand(d)
	}
}

// saveBlindly saves from a new Slot: a new game, or as a quicksave does, one in play.
func (m *model) saveBlindly(t *rapid.T, d *device) {
	m.settle(t, d)
	slot := m.drawSlot(t, d)
	if len(d.handles) == 0 || rapid.Bool().Draw(t, "new game") {
		m.save(t, d, m.newHandle(d, slot))
		return
	}
	from := m.drawHandle(t, d)
	m.play(from.game)
	w, allowed := m.planBlindly(d, write{slot: slot, moves: slices.Clone(from.game.Moves), version: d.version})
	g := m.form.clone(from.game)
	if rapid.Bool().Draw(t, "the same pointer") {
		// If the game has been in this slot before, the save is not blind.
		g, from.strayed = from.game, true
		w.unsure, allowed = true, []error{nil, carryover.ErrConflict, carryover.ErrProtected}
	}
	m.saved(t, d, "quicksave", w, d.saves.Slot(slot).Save(g), allowed)
}

func (m *model) saveAs(t *rapid.T, d *device) {
	m.settle(t, d)
	h, slot := m.drawHandle(t, d), m.drawSlot(t, d)
	if slot == h.name {
		return
	}
	m.play(h.game)
	w, allowed := m.planBlindly(d, write{slot: slot, moves: slices.Clone(h.game.Moves), version: d.version})
	m.saved(t, d, "save as", w, h.SaveAs(slot, h.game), allowed)
}

// overwrite begins a new game, or insists on the one in play.
func (m *model) overwrite(t *rapid.T, d *device) {
	h := m.drawHandle(t, d)
	if rapid.Bool().Draw(t, "new game") {
		h.game = &game{}
		h.unloaded = h.game
	}
	m.overwriteWith(t, d, h)
}

func (m *model) overwriteWith(t *rapid.T, d *device, h *handle) {
	m.play(h.game)
	w := write{slot: h.name, moves: slices.Clone(h.game.Moves), version: d.version, pin: replacedOnPurpose}
	if m.saved(t, d, "overwrite", w, h.Overwrite(h.game), []error{nil}) {
		d.lastLoad[h.name], h.sighted = succeeded, true
		h.stand(d)
	}
}

func (m *model) restore(t *rapid.T, d *device) {
	m.settle(t, d)
	h := m.drawHandle(t, d)
	revisions := d.place.slots[h.name]
	if len(revisions) == 0 {
		return
	}
	r := revisions[rapid.IntRange(0, len(revisions)-1).Draw(t, "revision")]
	m.restored(t, d, h.name, r, h.Restore(r.number))
	h.state = protected
}

func (m *model) restored(t *rapid.T, d *device, slot string, r revision, err error) {
	m.repeated[r.save()] = true
	m.saved(t, d, "restore", write{slot: slot, moves: r.moves, version: r.version, pin: replacedOnPurpose}, err, []error{nil})
}

func (m *model) delete(t *rapid.T, d *device) {
	h := m.drawHandle(t, d)
	call, remove, e := "delete", h.Delete, effect{deleted: h.name}
	if rapid.IntRange(0, 3).Draw(t, "erase") == 3 {
		call, remove, e = "erase", h.Erase, effect{erased: h.name}
	}
	allowed := []error{nil}
	if d.place.slots[h.name] == nil || d.place.displaced != nil {
		allowed = append(allowed, carryover.ErrNoSlot)
	}
	err := remove()
	d.disturbed = true
	m.expect(t, call, err, allowed...)
	if err != nil {
		e = effect{}
	}
	m.verify(t, d, fmt.Sprintf("%s %s: %v", call, h.name, err), e)
	if err == nil {
		d.lastLoad[h.name], h.game, h.sighted = succeeded, &game{}, true
		h.unloaded = h.game
		h.stand(d)
	}
}

// trade changes two slots in one commit.
func (m *model) trade(t *rapid.T, d *device) {
	m.settle(t, d)
	names := []string{"a", "b"}
	var allowed []error
	for _, slot := range names {
		d.lastLoad[slot] = either
		switch newest, exists := d.place.slots[slot].newest(); {
		case !exists:
			allowed = append(allowed, carryover.ErrNoSlot)
		case newest.version > d.version:
			allowed = append(allowed, carryover.ErrNewer)
		}
	}
	var e effect
	err := d.saves.Update(context.Background(), names, func(games []*game) error {
		for i, g := range games {
			m.play(g)
			e.writes = append(e.writes, write{slot: names[i], moves: g.Moves, version: d.version})
		}
		return nil
	})
	if allowed == nil {
		allowed = []error{nil}
	}
	m.expect(t, "update", err, allowed...)
	m.verify(t, d, fmt.Sprintf("update a and b: %v", err), e)
}

// serveRequest saves as a stateless server does, naming the revision that a client saw.
func (m *model) serveRequest(t *rapid.T, d *device) {
	m.settle(t, d)
	slot, r, ok := m.drawRevision(t, d)
	if !ok {
		return
	}
	g := &game{Moves: slices.Clone(r.moves)}
	m.play(g)
	allowed := []error{nil}
	if newest, _ := d.place.slots[slot].newest(); newest.version > d.version {
		allowed = []error{carryover.ErrConflict, carryover.ErrProtected, carryover.ErrNewer}
	} else if newest.number != r.number {
		allowed = []error{carryover.ErrConflict}
	}
	s := d.saves.Slot(slot)
	s.Expect(r.number)
	d.lastLoad[slot] = either
	m.saved(t, d, "save expecting", write{slot: slot, moves: g.Moves, version: d.version}, s.Save(g), allowed)
}

// fillWithPins makes enough pins of one kind for some to be evicted.
func (m *model) fillWithPins(t *rapid.T, d *device) {
	const rarely = 5 // since it costs more than a whole history
	if rapid.IntRange(0, rarely).Draw(t, "go on") != rarely {
		return
	}
	slot := m.drawSlot(t, d)
	kind := pinKind(rapid.IntRange(int(beforeUpdate), int(replacedBlindly)).Draw(t, "kind"))
	for range pinLimit + 1 {
		if kind == beforeUpdate {
			m.installVersion(t, d, d.version+1)
		}
		h := m.newHandle(d, slot)
		switch kind {
		case beforeUpdate:
			m.load(t, d, h)
			m.save(t, d, h)
		case replacedOnPurpose:
			m.overwriteWith(t, d, h)
		default:
			m.save(t, d, h)
			if rapid.Bool().Draw(t, "played") {
				m.save(t, d, h)
			} else {
				m.relaunch(t, d)
			}
		}
	}
}
