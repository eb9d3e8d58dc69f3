package slots_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file is the oracle. It follows docs/save-file.md and imports nothing from
// the library.

type moveSet map[int]bool

// pinKind is a reason to keep a revision. A slot has at most pinLimit of each.
type pinKind int

const (
	noPin pinKind = iota
	beforeUpdate
	replacedOnPurpose
	replacedBlindly
	pinKinds

	pinLimit = 16
)

// revision is one line of a slot's history.
type revision struct {
	number       uint64
	version      int
	moves        []int // in order
	pinned, kept bool

	// The library does not show the rest, so the oracle works it out.
	pins  [pinKinds]bool
	blind bool
}

// save names what a revision holds. Only a restore, a merge of values and a
// takeover can give two writes the same name.
func (r revision) save() string { return fmt.Sprint(r.moves) }

func (r revision) String() string {
	text := fmt.Sprintf("#%d v%d %v", r.number, r.version, r.moves)
	if r.pinned {
		text += " pinned"
	}
	return text
}

// history is a slot's revisions, oldest first.
type history []revision

func (h history) newest() (revision, bool) {
	if len(h) == 0 {
		return revision{}, false
	}
	return h[len(h)-1], true
}

func (h history) index(number uint64) int {
	return slices.IndexFunc(h, func(r revision) bool { return r.number == number })
}

// addSafe adds the moves of the revisions that no autosave can prune.
func (h history) addSafe(safe moveSet) {
	for i, r := range h {
		if r.pinned || i == len(h)-1 {
			for _, move := range r.moves {
				safe[move] = true
			}
		}
	}
}

// pin gives h[at] a pin. If the slot then has too many of that kind, it evicts
// another and returns it.
func (h history) pin(at int, kind pinKind) (evicted []revision) {
	h[at].pins[kind] = true
	var others []int
	for i, r := range h {
		if r.pins[kind] && i != at {
			others = append(others, i)
		}
	}
	if len(others) < pinLimit {
		return nil
	}
	victim := others[0]
	for _, i := range others {
		versionLivesOn := slices.ContainsFunc(h[i+1:], func(later revision) bool { return later.version == h[i].version })
		if kind == beforeUpdate && versionLivesOn || kind != beforeUpdate && h[i].blind {
			victim = i
			break
		}
	}
	h[victim].pins[kind] = false
	return []revision{h[victim]}
}

// contents is every slot of a place that has revisions.
type contents map[string]history

// safe returns the moves that are in a newest or a pinned revision.
func (c contents) safe() moveSet {
	safe := moveSet{}
	for _, h := range c {
		h.addSafe(safe)
	}
	return safe
}

// ledger is what the oracle knows of one place that keeps saves.
type ledger struct {
	slots contents
	// givenUp has the moves that were deleted, unpinned or evicted as the docs allow.
	givenUp moveSet
	// deleted has, for each slot, the saves that a merge must not bring back.
	deleted map[string][]string
	// used has the slots that were ever written, and not erased since.
	used map[string]bool
	// mixed has the slots whose kinds of pin are unknown, as after a merge. Of those
	// the oracle checks only that no pin is evicted below the limit.
	mixed map[string]bool
}

func newLedger() *ledger {
	return &ledger{contents{}, moveSet{}, map[string][]string{}, map[string]bool{}, map[string]bool{}}
}

// clone copies l. Histories are never changed in place, so the two can share them.
func (l *ledger) clone() *ledger {
	return &ledger{maps.Clone(l.slots), maps.Clone(l.givenUp), maps.Clone(l.deleted), maps.Clone(l.used), maps.Clone(l.mixed)}
}

// effect is what one acknowledged call was to do. The zero effect is nothing.
type effect struct {
	writes []write
	// deleted or erased names a slot that was removed.
	deleted, erased string
	// marked names a slot in which a person pinned or unpinned a revision.
	marked string
	number uint64
	kept   bool
	// merged is the copy that was brought in.
	merged *ledger
}

// write makes a revision the newest of its slot.
type write struct {
	slot    string
	moves   []int
	version int
	// pin is what the revision before it gets, besides a pin before an update.
	pin   pinKind
	blind bool
	// overOwnBlindSave is the one exception: the revision before it is given up.
	overOwnBlindSave bool
	// unsure is set where the docs leave the kind of pin open.
	unsure bool
}

// verdict is the judging of one call.
type verdict struct {
	*ledger
	after contents
	// owed has the moves that must be safe afterwards, unless they are excused.
	owed, excused moveSet
	// expected has the slots whose pins are known exactly.
	expected contents
	touched  map[string]bool
}

// record checks that after is what e should have made of the place, and takes it
// as the new state. It enforces the invariant: every acknowledged save is the newest
// of some slot, an ancestor of one, pinned, or was given up on purpose.
func (l *ledger) record(e effect, after contents) error {
	v := verdict{ledger: l, after: after, owed: l.slots.safe(), excused: moveSet{}, expected: maps.Clone(l.slots), touched: map[string]bool{}}
	if e.merged != nil {
		v.merge(e.merged)
	}
	v.remove(e)
	v.mark(e)
	for _, w := range e.writes {
		if err := v.write(w); err != nil {
			return err
		}
	}
	for slot := range after {
		if !v.touched[slot] && l.slots[slot] == nil {
			return fmt.Errorf("slot %q appeared from nowhere", slot)
		}
	}
	for _, slot := range slices.Sorted(maps.Keys(v.expected)) {
		if err := v.checkPins(slot, e.merged); err != nil {
			return fmt.Errorf("slot %q: %w", slot, err)
		}
	}

	safe := after.safe()
	for _, move := range slices.Sorted(maps.Keys(v.owed)) {
		if safe[move] {
			continue
		}
		if !v.excused[move] {
			return fmt.Errorf("the save with move %d is lost: it is in no newest or pinned revision", move)
		}
		l.givenUp[move] = true
	}
	v.accept()
	return nil
}

func (v *verdict) excuse(revisions ...revision) {
	for _, r := range revisions {
		for _, move := range r.moves {
			v.excused[move] = true
		}
	}
}

// merge owes whatever was safe in the other copy, unless it was given up here.
func (v *verdict) merge(other *ledger) {
	for move := range other.slots.safe() {
		if !v.owed[move] && !v.givenUp[move] {
			v.owed[move] = true
		}
	}
	maps.Copy(v.givenUp, other.givenUp)
	maps.Copy(v.used, other.used)
	for slot, h := range v.after {
		if !sameRevisions(h, v.slots[slot]) {
			v.touched[slot], v.mixed[slot], v.expected[slot] = true, true, v.slots[slot]
		}
	}
}

func sameRevisions(a, b history) bool {
	return slices.EqualFunc(a, b, func(a, b revision) bool { return a.number == b.number && a.pinned == b.pinned && a.kept == b.kept })
}

func (v *verdict) remove(e effect) {
	slot := e.deleted + e.erased
	if slot == "" {
		return
	}
	v.excuse(v.slots[slot]...)
	if e.merged != nil { // The slot took in the replaced file's revisions first.
		v.excuse(e.merged.slots[slot]...)
	}
	for _, r := range v.slots[slot] {
		v.deleted[slot] = append(slices.Clip(v.deleted[slot]), r.save())
	}
	if e.erased != "" {
		delete(v.deleted, slot)
		delete(v.used, slot)
	}
	delete(v.mixed, slot)
	v.expected[slot], v.touched[slot] = nil, false
}

func (v *verdict) mark(e effect) {
	if e.marked == "" {
		return
	}
	h := slices.Clone(v.expected[e.marked])
	r := &h[h.index(e.number)]
	r.kept = e.kept
	if !e.kept {
		r.pins, r.pinned = [pinKinds]bool{}, false
		v.excuse(*r)
	}
	v.expected[e.marked], v.touched[e.marked] = h, true
}

func (v *verdict) write(w write) error {
	got, _ := v.after[w.slot].newest()
	if !slices.Equal(got.moves, slices.Sorted(slices.Values(w.moves))) || got.version != w.version {
		return fmt.Errorf("slot %q should now hold v%d %v", w.slot, w.version, w.moves)
	}
	for _, move := range w.moves {
		v.owed[move] = true
	}
	v.touched[w.slot] = true
	v.mixed[w.slot] = v.mixed[w.slot] || w.unsure

	h := slices.Clone(v.expected[w.slot])
	last := len(h) - 1
	h = append(h, revision{number: got.number, version: w.version, moves: got.moves, blind: w.blind})
	v.expected[w.slot] = h
	if last < 0 {
		return nil
	}
	if w.overOwnBlindSave {
		v.excuse(h[last])
	}
	if v.mixed[w.slot] {
		return nil
	}
	if w.pin != noPin {
		v.excuse(h.pin(last, w.pin)...)
	}
	if h[last].version != w.version {
		v.excuse(h.pin(last, beforeUpdate)...)
	}
	return nil
}

// checkPins compares a slot's history with what was expected of it.
func (v *verdict) checkPins(slot string, merged *ledger) error {
	want, got := v.expected[slot], v.after[slot]
	if !v.touched[slot] {
		if !sameRevisions(want, got) {
			return fmt.Errorf("it should be %v", want)
		}
		return nil
	}
	full := len(slices.DeleteFunc(slices.Clone(got), func(r revision) bool { return !r.pinned })) >= pinLimit
	if v.mixed[slot] && full {
		v.excusePins(slot, merged)
	}
	for _, r := range want {
		var now revision
		if i := got.index(r.number); i >= 0 {
			now = got[i]
		}
		pinned := r.kept || r.pins != [pinKinds]bool{}
		switch {
		case r.kept && !now.kept, now.kept && !r.kept && merged == nil:
			return fmt.Errorf("a person's pin on %v should be %t", r, r.kept)
		case !v.mixed[slot] && now.pinned != pinned:
			return fmt.Errorf("the pin on %v should be %t", r, pinned)
		case v.mixed[slot] && r.pinned && !now.pinned && !full:
			return fmt.Errorf("the pin on %v was evicted below the limit", r)
		}
	}
	return nil
}

// excusePins allows for any eviction from a full slot whose kinds of pin are unknown.
func (v *verdict) excusePins(slot string, merged *ledger) {
	sides := []history{v.slots[slot]}
	if merged != nil {
		for name, h := range merged.slots {
			if strings.HasPrefix(slot, name) { // The slot may be its conflicted copy.
				sides = append(sides, h)
			}
		}
	}
	for _, r := range slices.Concat(sides...) {
		if r.pinned && !r.kept {
			v.excuse(r)
		}
	}
}

// accept makes after the ledger's state, with what the oracle knows of each revision.
func (v *verdict) accept() {
	v.slots = contents{}
	for slot, seen := range v.after {
		h, known := slices.Clone(seen), v.expected[slot]
		for i := range h {
			if j := known.index(h[i].number); j >= 0 {
				h[i].pins, h[i].blind = known[j].pins, known[j].blind
			}
		}
		v.slots[slot], v.used[slot] = h, true
	}
}
