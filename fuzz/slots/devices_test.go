package slots_test

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover/migrate/bulk"
	"github.com/carryover-go/carryover/migrate/merge"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// These are the things that happen around a game: updates, tools, copies and merges.

func (m *model) relaunch(t *rapid.T, d *device) {
	m.quit(t, d)
	m.start(d)
}

func (m *model) install(t *rapid.T, d *device) {
	m.installVersion(t, d, max(1, d.version+rapid.SampledFrom([]int{1, -1}).Draw(t, "by")))
}

func (m *model) installVersion(t *rapid.T, d *device, version int) {
	d.version = version
	m.relaunch(t, d)
}

func (m *model) moveClock(t *rapid.T, d *device) {
	const hour, day = 3600, 24 * 3600
	d.clock.seconds.Add(rapid.SampledFrom([]int64{1, hour, day, 8 * day, -1, -400 * day}).Draw(t, "seconds"))
}

// withTool opens the place beside the game or, since a file has one writer, between
// two launches.
func (m *model) withTool(t *rapid.T, d *device, use func(tool *persist.File)) {
	if d.place.isFile() {
		m.quit(t, d)
		defer m.start(d)
	}
	tool := d.place.openTool(m.persistOptions(d))
	defer func() { check(tool.Close()) }()
	use(tool)
}

// useTool makes one of the writes of package persist, as savetool or a script would.
func (m *model) useTool(t *rapid.T, d *device) {
	job := rapid.SampledFrom([]string{"edit", "import", "overwrite", "restore", "pin", "unpin", "delete", "migrate", "compact"}).Draw(t, "job")
	if job == "compact" {
		if d.place.isFile() {
			m.quit(t, d)
			check(persist.Compact(d.place.path))
			m.verify(t, d, "compact", effect{})
			m.start(d)
		}
		return
	}
	m.withTool(t, d, func(tool *persist.File) {
		slot, r, ok := m.drawRevision(t, d)
		if !ok {
			return
		}
		switch job {
		case "edit", "import", "overwrite":
			m.saveWithTool(t, d, tool, slot, job)
		case "restore":
			_, err := tool.Restore(slot, r.number)
			m.restored(t, d, slot, r, err)
		case "pin":
			check(tool.Pin(slot, r.number, "for a ticket"))
			m.verify(t, d, fmt.Sprint("pin ", r), effect{marked: slot, number: r.number, kept: true})
		case "unpin":
			check(tool.Unpin(slot, r.number))
			m.verify(t, d, fmt.Sprint("unpin ", r), effect{marked: slot, number: r.number})
		case "delete":
			check(tool.Delete(slot))
			m.verify(t, d, "delete with a tool "+slot, effect{deleted: slot})
		case "migrate":
			m.migrate(t, d, tool)
		}
	})
}

func (m *model) saveWithTool(t *rapid.T, d *device, tool *persist.File, slot, job string) {
	newest, _ := d.place.slots[slot].newest()
	g, w := &game{}, write{slot: slot, version: newest.version}
	var save func(string, snapshot.Snapshot) error
	switch job {
	case "edit":
		g.Moves = movesOf(must(tool.Load(slot)))
		save = func(slot string, snap snapshot.Snapshot) error { return <-tool.SaveAsync(slot, snap) }
	case "import":
		w.pin, w.blind = replacedBlindly, true
		save = func(slot string, snap snapshot.Snapshot) error {
			return tool.SaveAll(map[string]snapshot.Snapshot{slot: snap})
		}
	default:
		w.pin, w.version, save = replacedOnPurpose, d.version, tool.Overwrite
	}
	m.play(g)
	w.moves = g.Moves
	m.expect(t, job+" with a tool", save(slot, must(m.form.schema(w.version).Encode(g))), nil)
	m.verify(t, d, fmt.Sprintf("%s %v with a tool to %s", job, w.moves, slot), effect{writes: []write{w}})
}

// migrate brings every older slot up to the device's version.
func (m *model) migrate(t *rapid.T, d *device, tool *persist.File) {
	var e effect
	for slot, h := range d.place.slots {
		newest, _ := h.newest()
		// The legacy save has other fields, so it may be outdated at the same version.
		isLegacy := slices.Equal(newest.moves, []int{legacyMove})
		if newest.version < d.version || isLegacy && newest.version == d.version {
			e.writes = append(e.writes, write{slot: slot, moves: newest.moves, version: d.version, blind: newest.blind, unsure: isLegacy})
		}
	}
	must(bulk.Migrate(context.Background(), tool, must(m.form.schema(d.version).Declarations()), nil))
	m.verify(t, d, "migrate", e)
}

func (m *model) backUp(_ *rapid.T, d *device) {
	if !d.place.isFile() {
		return
	}
	backup := m.newPlace(fmt.Sprint("backup", len(m.backups)))
	backup.become(d.place.ledger)
	check(os.WriteFile(backup.path, m.read(d.place.path), 0o666))
	m.backups = append(m.backups, backup)
}

// drawSource chooses another device's place or a backup, or nil if there is none.
func (m *model) drawSource(t *rapid.T, d *device, onlyFiles bool) *place {
	var places []*place
	for _, other := range m.devices {
		if other.place != d.place && (other.place.isFile() || !onlyFiles) {
			places = append(places, other.place)
		}
	}
	places = append(places, m.backups...)
	if len(places) == 0 {
		return nil
	}
	from := places[rapid.IntRange(0, len(places)-1).Draw(t, "from")]
	t.Logf("from %s: %v", from.name(), from.slots)
	return from
}

// copyFile replaces the file while the game is closed. Cloud sync leaves the one
// that it replaced as a conflicted copy.
func (m *model) copyFile(t *rapid.T, d *device) {
	from := m.drawSource(t, d, true)
	if from == nil || !d.place.isFile() {
		return
	}
	m.quit(t, d)
	m.backUp(t, d)
	check(os.WriteFile(d.place.path, m.read(from.path), 0o666))
	d.place.become(from.ledger)
	m.start(d)
}

// syncUnderTheGame replaces or removes the open file. The next call meets the change.
func (m *model) syncUnderTheGame(t *rapid.T, d *device) {
	from, p := m.drawSource(t, d, true), d.place
	how := rapid.SampledFrom([]string{"rename", "rename", "write in place", "remove"}).Draw(t, "how")
	if from == nil || !p.isFile() || runtime.GOOS == "windows" { // which refuses all three
		return
	}
	m.settle(t, d)
	data, next := must(os.ReadFile(from.path)), from.ledger
	m.backUp(t, d)
	p.displaced, d.disturbed = p.ledger, true
	switch how {
	case "rename":
		check(os.WriteFile(p.path+".new", data, 0o666))
		check(os.Rename(p.path+".new", p.path))
	case "write in place":
		check(os.WriteFile(p.path, data, 0o666))
		p.displaced = newLedger() // Nothing of it can be read.
	case "remove":
		check(os.Remove(p.path))
		next = newLedger()
	}
	p.become(next)
	m.outcomes["sync: "+how]++
	if how == "remove" {
		m.settle(t, d) // so that there is a file for others to copy
	}
}

func (m *model) merge(t *rapid.T, d *device) {
	m.settle(t, d)
	from := m.drawSource(t, d, false)
	if from == nil {
		return
	}
	values := rapid.IntRange(0, 3).Draw(t, "values") == 3
	again := rapid.IntRange(0, 3).Draw(t, "again") == 3
	run := func(bringIn func() ([]merge.Result, error)) {
		m.merged(t, d, from, must(bringIn()))
		if again {
			must(bringIn())
			m.verify(t, d, "merge again", effect{})
		}
	}

	if from.isFile() {
		run(func() ([]merge.Result, error) { return d.saves.Merge(m.copyOf(m.read(from.path)), values) })
		return
	}
	other := from.openTool(m.readOnly())
	defer other.Close()
	m.withTool(t, d, func(tool *persist.File) {
		decls := must(m.form.schema(d.version).Declarations())
		if !values {
			decls = nil
		}
		run(func() ([]merge.Result, error) { return merge.Saves(tool, other, decls) })
	})
}

func (m *model) merged(t *rapid.T, d *device, from *place, results []merge.Result) {
	call := "merge " + from.name()
	for _, r := range results {
		call += fmt.Sprintf(", %s %s", r.Slot, r.Outcome)
		m.outcomes["merge: "+string(r.Outcome)]++
		if r.Outcome == persist.Failed {
			t.Fatalf("%s: %v", call, r.Err)
		}
	}
	before := d.place.slots
	m.verify(t, d, call, effect{merged: from.ledger})

	for _, r := range results {
		theirs, _ := from.slots[r.Slot].newest()
		ours, _ := d.place.slots[r.Slot].newest()
		if r.Outcome == persist.Combined {
			m.repeated[ours.save()] = true
		}
		wasDeleted := slices.Contains(d.place.deleted[r.Slot], theirs.save()) && !m.repeated[theirs.save()]
		if wasDeleted && before[r.Slot] == nil && ours.save() == theirs.save() {
			t.Fatalf("%s: the deleted slot %q came back", call, r.Slot)
		}
	}
}
