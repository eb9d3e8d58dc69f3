package backendtest

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// revision is one that the model says a slot keeps.
type revision struct {
	number uint64
	snap   snapshot.Snapshot
	pinned bool
}

// model is one slot as the docs describe it.
type model struct {
	name    string
	history []revision // oldest first
	highest uint64     // of all the numbers that it has had
}

func runModel(t *testing.T, opener Opener) {
	saves, runs := open(t, opener), 0
	defer func() { check(t, saves.Close()) }()
	rapid.Check(t, func(t *rapid.T) {
		runs++
		slots := []*model{{name: fmt.Sprint(runs)}, {name: fmt.Sprint(runs, "\x00")}}
		for range rapid.IntRange(1, 16).Draw(t, "actions") {
			m := slots[rapid.IntRange(0, 1).Draw(t, "slot")]
			if action := rapid.IntRange(0, 11).Draw(t, "action"); action == 11 {
				check(t, saves.Close())
				saves = open(t, opener)
				for _, m := range slots {
					m.compare(t, saves) // A save that follows no load would be blind.
				}
			} else {
				m.act(t, saves, action)
			}
			m.compare(t, saves)
		}
		for _, m := range slots {
			m.compare(t, saves)
		}
	})
}

func (m *model) act(t *rapid.T, saves *persist.File, action int) {
	snap := save(rapid.IntRange(1, 2).Draw(t, "version"), rapid.IntRange(0, 999).Draw(t, "gold"))
	n := len(m.history)
	switch {
	case action < 7 && n > 0 && snap.Version() < m.history[n-1].snap.Version():
		wantErr(t, saves.Save(m.name, snap), persist.ErrProtected)
	case action < 7:
		check(t, saves.Save(m.name, snap))
		m.add(t, saves, snap)
	case action == 7:
		check(t, saves.Overwrite(m.name, snap))
		if n > 0 {
			m.history[n-1].pinned = true
		}
		m.add(t, saves, snap)
	case n == 0:
		wantErr(t, saves.Delete(m.name), persist.ErrNoSlot)
	case action == 8:
		check(t, saves.Delete(m.name))
		m.history = nil
	case action == 9:
		chosen := &m.history[rapid.IntRange(0, n-1).Draw(t, "pin")]
		check(t, saves.Pin(m.name, chosen.number, "why"))
		chosen.pinned = true
	default:
		chosen := m.history[rapid.IntRange(0, n-1).Draw(t, "restore")]
		_, err := saves.Restore(m.name, chosen.number)
		check(t, err)
		m.history[n-1].pinned = true
		m.add(t, saves, chosen.snap)
	}
}

func (m *model) add(t *rapid.T, saves *persist.File, snap snapshot.Snapshot) {
	history, err := saves.History(m.name)
	if check(t, err); history[0].Revision <= m.highest {
		t.Fatalf("revision %d comes after %d", history[0].Revision, m.highest)
	}
	if n := len(m.history); n > 0 && m.history[n-1].snap.Version() != snap.Version() {
		m.history[n-1].pinned = true
	}
	m.highest = history[0].Revision
	m.history = append(m.history, revision{m.highest, snap, false})
	oldest := m.history[max(0, len(m.history)-5)].number
	m.history = slices.DeleteFunc(m.history, func(r revision) bool {
		if r.pinned || r.number >= oldest {
			return false
		}
		_, err := saves.LoadRevision(m.name, r.number)
		wantErr(t, err, persist.ErrNoRevision)
		return true
	})
}

func (m *model) compare(t *rapid.T, saves *persist.File) {
	history, err := saves.History(m.name)
	if len(m.history) == 0 {
		wantErr(t, err, persist.ErrNoSlot)
		return
	}
	check(t, err)
	slices.Reverse(history)
	if !slices.EqualFunc(history, m.history, func(info persist.Info, r revision) bool {
		return info.Err == nil && info.Revision == r.number && info.Pinned == r.pinned && info.Labels["gold"] == r.snap.Labels()["gold"]
	}) {
		t.Fatalf("the history is %+v, want %+v", history, m.history)
	}
	wantLoad(t, saves, m.name, m.history[len(m.history)-1].snap)
}
