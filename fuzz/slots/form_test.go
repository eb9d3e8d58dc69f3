package slots_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// form is how a history's saves are stored. The rules for slots are the same for all.
type form struct {
	// parts gives the game a part for each move, and large a megabyte that is cut
	// into pieces.
	parts, large, sealed bool
}

var forms = map[string]form{
	"small":        {},
	"sealed":       {sealed: true},
	"parts":        {parts: true},
	"sealed-parts": {parts: true, sealed: true},
	"large":        {large: true},
}

var onlyForm = flag.String("form", "", "play only with saves of this form: small, sealed, parts, sealed-parts or large")

func (m *model) drawForm(t *rapid.T) {
	name := *onlyForm
	if name == "" {
		// The cheap forms come most often, and first, which is where rapid shrinks to.
		names := slices.Concat(slices.Repeat([]string{"small"}, 24), slices.Repeat([]string{"parts", "sealed", "sealed-parts"}, 3))
		name = rapid.SampledFrom(slices.Insert(names, len(names)/2, "large")).Draw(t, "form")
	}
	chosen, ok := forms[name]
	if !ok {
		t.Fatalf("there is no form %q", name)
	}
	m.form = chosen
	m.outcomes["histories of the form "+name]++
	if m.form.sealed {
		m.options.Key = bytes.Repeat([]byte{7}, 32)
	}
}

// fill gives a game the parts or the bulk that go with its moves.
func (f form) fill(g *game) *game {
	if f.large {
		g.Bulk = bulkOf(g.Moves)
	}
	if !f.parts {
		return g
	}
	moves := g.Moves[len(g.Moves)-1:]
	if n, err := g.Trail.Len(); n == 0 && err == nil {
		moves = g.Moves
	}
	for _, move := range moves {
		g.Trail.Put(move, &step{Move: move})
		g.Trail.Release(move) // From the next save on, only the store has it.
	}
	return g
}

func bulkOf(moves []int) []byte {
	bulk := make([]byte, 1<<20+1000)
	for _, move := range moves {
		bulk[move*100_003%len(bulk)] = 1
	}
	return bulk
}

// checkFilled panics unless a revision has the parts or the bulk of its own moves.
func (f form) checkFilled(snap snapshot.Snapshot, moves []int) {
	if slices.Equal(moves, []int{legacyMove}) {
		return
	}
	if bulk, _ := snap.Get("Bulk"); f.large && !bytes.Equal(must(coerce.As[[]byte](bulk)), bulkOf(moves)) {
		panic(fmt.Sprintf("the revision with the moves %v has another's bulk", moves))
	}
	if !f.parts {
		return
	}
	trail, _ := snap.Get("Trail")
	var keys []int
	for key := range trail.Elements() {
		keys = append(keys, must(strconv.Atoi(key)))
	}
	slices.Sort(keys)
	if !slices.Equal(keys, moves) {
		panic(fmt.Sprintf("the revision with the moves %v has the parts %v", moves, keys))
	}
}

// readOldestPart checks that a game in play can still read what only the store has.
func (m *model) readOldestPart(t *rapid.T, d *device, g *game) {
	if !m.form.parts {
		return
	}
	part, err := g.Trail.Get(g.Moves[0])
	if err != nil && m.partsMayBeGone(d) {
		return
	}
	if err != nil || part == nil || part.Move != g.Moves[0] {
		t.Fatalf("the first part of the game %v is %v, with error %v", g.Moves, part, err)
	}
	g.Trail.Release(g.Moves[0])
}

// errPartsGone stands for a refusal that has no error value of its own.
var errPartsGone = errors.New("can no longer all be read")

func matches(err, want error) bool {
	if err != nil && errors.Is(want, errPartsGone) {
		return strings.Contains(err.Error(), want.Error())
	}
	return errors.Is(err, want)
}

// partsMayBeGone reports whether a deletion, a sync or another process may have removed
// pieces that a game on the device needs. Reading or saving it may then fail.
func (m *model) partsMayBeGone(d *device) bool {
	return m.form.parts && d.launch != nil && (d.disturbed || !d.place.isFile())
}

// verifyPieces checks that no revision lacks a piece, and no piece a revision.
func (m *model) verifyPieces(t *rapid.T, p *place) {
	if !m.form.parts && !m.form.large {
		return
	}
	tool := p.openTool(m.readOnly())
	defer tool.Close()
	if damage := must(tool.Verify()).Damage; len(damage) > 0 {
		t.Fatalf("%s: %v", p.name(), damage)
	}
}
