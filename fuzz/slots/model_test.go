// Package slots_test checks with a state machine that no sequence of calls loses a
// save. It plays a game on two or three devices through the public API, and after
// each call compares what is stored with the oracle in oracle_test.go.
//
// This runs 100,000 histories from a new seed:
//
//	go test ./fuzz/slots -run File -rapid.checks 100000 -rapid.steps 10 -rapid.seed 0 -timeout 0
package slots_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist"
)

const defaultChecks = "500"

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": defaultChecks, "rapid.steps": "15", "rapid.nofailfile": "true"} {
		check(flag.Set(name, value))
	}
	debug.SetGCPercent(800) // The heap is small, and would be collected every few calls.
	os.Exit(m.Run())
}

// check and must are for calls that have no reason to fail. rapid shrinks a panic
// like any other failure.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func TestNoSaveIsLostInAFile(t *testing.T) { runModel(t, nil) }

// runModel plays random histories. If newDatabases is not nil, it gives each
// history two empty databases, and only the third device has a file.
func runModel(t *testing.T, newDatabases func() [2]func() persist.Backend) {
	// Syncs cost nothing in memory, and other tests stage power cuts.
	parent, err := os.MkdirTemp("/dev/shm", "carryover")
	if err != nil {
		parent = t.TempDir()
	}
	defer os.RemoveAll(parent)

	o := &observer{scratch: must(os.Create(filepath.Join(parent, "scratch.db")))}
	defer o.scratch.Close()
	outcomes := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		m := &model{observer: o, folder: must(os.MkdirTemp(parent, "")), outcomes: outcomes}
		m.blindSaves, m.repeated = map[string]*launch{}, map[string]bool{}
		defer os.RemoveAll(m.folder)
		defer m.abandon()
		m.setUp(t, newDatabases)
		t.Repeat(m.actions())
		for _, d := range m.devices {
			m.quit(t, d)
			m.verifyPieces(t, d.place)
		}
	})
	for _, name := range slices.Sorted(maps.Keys(outcomes)) {
		t.Logf("%8d %s", outcomes[name], name)
	}
}

// model is one history.
type model struct {
	*observer
	folder   string
	devices  []*device
	backups  []*place // old copies of files
	options  persist.Options
	form     form
	lastMove int

	// blindSaves says which launch wrote each save that was the first of a Slot that never loaded.
	blindSaves map[string]*launch
	// repeated has the saves that more than one write may have stored.
	repeated map[string]bool
	// outcomes counts what the calls did, over all histories.
	outcomes map[string]int
}

// device is a machine with one version of the game installed.
type device struct {
	name    string
	place   *place
	version int
	clock   clock
	*launch // nil while the game is not running
}

// launch is one run of the game.
type launch struct {
	saves    *carryover.Saves[game]
	handles  []*handle
	lastLoad map[string]loadResult // by slot
	// disturbed means that a slot was deleted or the file replaced during this launch.
	disturbed bool
}

type loadResult int

const (
	succeeded loadResult = iota // or there was none
	failed
	either // A call may have loaded the slot on its own account.
)

func (m *model) newPlace(name string) *place {
	return &place{ledger: newLedger(), path: filepath.Join(m.folder, name+".db"), moves: map[revisionKey][]int{}}
}

func (m *model) setUp(t *rapid.T, newDatabases func() [2]func() persist.Backend) {
	m.drawForm(t)
	// Few revisions are kept, so that whatever is not pinned is soon pruned.
	m.options.Keep = rapid.IntRange(1, 3).Draw(t, "keep")
	if rapid.Bool().Draw(t, "no revisions by time") {
		m.options.ByTime = &persist.ByTime{}
	}
	for _, name := range []string{"desktop", "laptop", "phone"}[:rapid.IntRange(2, 3).Draw(t, "devices")] {
		m.devices = append(m.devices, &device{name: name, place: m.newPlace(name), version: 1})
	}
	if newDatabases != nil {
		for i, connect := range newDatabases() {
			m.devices[i].place.connect = connect
		}
		if rapid.Bool().Draw(t, "two servers on one database") {
			m.devices[1].place = m.devices[0].place
		}
	}
	m.repeated[revision{moves: []int{legacyMove}}.save()] = true

	// Most faults need a shared past, so the devices often begin with one.
	first := m.devices[0]
	m.start(first)
	shared := rapid.SampledFrom([][]string{{"a", "b"}, {"a"}, nil}).Draw(t, "shared slots")
	for _, slot := range shared {
		h := m.newHandle(first, slot)
		m.load(t, first, h)
		m.save(t, first, h)
	}
	for _, d := range m.devices[1:] {
		if shared != nil && first.place.isFile() {
			check(os.WriteFile(d.place.path, m.read(first.place.path), 0o666))
			d.place.become(first.place.ledger)
		}
		m.start(d)
	}
}

// actions lists each action as many times as its weight.
func (m *model) actions() map[string]func(*rapid.T) {
	all := map[string]func(*rapid.T){}
	for _, a := range []struct {
		name   string
		weight int
		run    func(*rapid.T, *device)
	}{
		{"autosave", 8, m.autosave},
		{"save", 3, m.saveFromAnyHandle},
		{"save async", 2, m.saveAsync},
		{"save blindly", 3, m.saveBlindly},
		{"save as", 2, m.saveAs},
		{"overwrite", 3, m.overwrite},
		{"juggle games", 4, m.juggleGames},
		{"load", 2, m.loadAnyHandle},
		{"fail to load", 1, m.failToLoad},
		{"peek", 1, m.peek},
		{"restore", 2, m.restore},
		{"delete", 2, m.delete},
		{"trade", 1, m.trade},
		{"serve a request", 1, m.serveRequest},
		{"fill with pins", 1, m.fillWithPins},
		{"relaunch", 2, m.relaunch},
		{"update or roll back", 2, m.install},
		{"move the clock", 2, m.moveClock},
		{"use a tool", 3, m.useTool},
		{"back up", 1, m.backUp},
		{"copy", 2, m.copyFile},
		{"sync", 3, m.syncUnderTheGame},
		{"merge", 8, m.merge},
	} {
		for i := range a.weight {
			// The number comes first, since rapid favours names that sort early.
			all[fmt.Sprintf("%d %s", i, a.name)] = func(t *rapid.T) {
				a.run(t, m.devices[rapid.IntRange(0, len(m.devices)-1).Draw(t, "device")])
			}
		}
	}
	return all
}

func (m *model) persistOptions(d *device) *persist.Options {
	options := m.options
	options.Clock = &d.clock
	return &options
}

func (m *model) readOnly() *persist.Options {
	return &persist.Options{ReadOnly: true, Key: m.options.Key}
}

func (m *model) start(d *device) {
	options := carryover.Options{Path: d.place.path, LegacyData: legacyData, Persist: *m.persistOptions(d)}
	if !d.place.isFile() {
		options.Path, options.Backend = "", d.place.connect()
	}
	d.launch = &launch{saves: must(carryover.Open(m.form.schema(d.version), &options)), lastLoad: map[string]loadResult{}}
}

// quit closes the game, which must first rescue the saves of a replaced file.
func (m *model) quit(t *rapid.T, d *device) {
	err := d.saves.Close()
	d.launch = nil
	m.expect(t, "close", err, nil, carryover.ErrConflict, carryover.ErrProtected, errPartsGone) // of a SaveAsync
	m.verify(t, d, "quit", effect{})
}

// abandon closes what a failed history left open.
func (m *model) abandon() {
	modIsMissing.Store(false)
	modIsBroken.Store(false)
	for _, d := range m.devices {
		if d.launch != nil {
			_ = d.saves.Close()
		}
	}
}

// verify checks that the device's place is as a call should have left it.
func (m *model) verify(t *rapid.T, d *device, call string, e effect) {
	p := d.place
	if p.displaced != nil {
		if d.launch != nil {
			must(d.saves.List()) // in case the call was refused before it read anything
		}
		if e.merged == nil {
			e.merged = p.displaced
		} else {
			panic("a merge must not be the first call after a sync")
		}
		p.displaced = nil
	}
	before, after := p.slots, m.observe(p, m.readOnly(), m.form)
	t.Logf("%s: %s -> %v", d.name, call, after)
	if err := p.record(e, after); err != nil {
		t.Fatalf("%s: %s: %v\nbefore: %v\nafter:  %v", d.name, call, err, before, after)
	}
}

// settle lets the game notice a replaced file now, for a call that needs to know
// what the slots hold.
func (m *model) settle(t *rapid.T, d *device) {
	if d.place.displaced != nil {
		m.verify(t, d, "list", effect{})
	}
}

// expect fails unless err matches one of the allowed errors, of which nil is success.
func (m *model) expect(t *rapid.T, call string, err error, allowed ...error) {
	for _, want := range allowed {
		if matches(err, want) {
			m.outcomes[fmt.Sprintf("%s: %v", call, want)]++
			return
		}
	}
	t.Fatalf("%s returned %v, want one of %v", call, err, allowed)
}

// drawSlot chooses among the usual names and the conflicted copies that exist.
func (m *model) drawSlot(t *rapid.T, d *device) string {
	names := []string{"a", "b", "a", "b", legacySlot}
	for _, name := range slices.Sorted(maps.Keys(d.place.slots)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return rapid.SampledFrom(names).Draw(t, "slot")
}

// drawRevision chooses a revision of any slot, if there is one.
func (m *model) drawRevision(t *rapid.T, d *device) (slot string, r revision, ok bool) {
	if len(d.place.slots) == 0 {
		return "", r, false
	}
	slot = rapid.SampledFrom(slices.Sorted(maps.Keys(d.place.slots))).Draw(t, "slot")
	h := d.place.slots[slot]
	return slot, h[rapid.IntRange(0, len(h)-1).Draw(t, "revision")], true
}

// play makes a move that no other game has.
func (m *model) play(g *game) {
	m.lastMove++
	g.Moves = append(g.Moves, m.lastMove)
	m.form.fill(g)
}
