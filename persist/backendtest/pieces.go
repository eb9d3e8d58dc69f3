package backendtest

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/backend"
)

// wantPieces checks that both ways of reading a slot's pieces give exactly want.
func wantPieces(t *testing.T, b backend.Backend, slot string, want map[backend.PieceID][]byte, others ...backend.PieceID) {
	t.Helper()
	listed := map[backend.PieceID]int{}
	check(t, b.ListPieces(t.Context(), slot, func(id backend.PieceID, size int) error {
		listed[id] = size
		return nil
	}))
	ids := others
	for id := range want {
		ids = append(ids, id)
	}
	read := map[backend.PieceID][]byte{}
	check(t, b.ReadPieces(t.Context(), slot, ids, func(i int, data []byte) error {
		read[ids[i]] = bytes.Clone(data)
		return nil
	}))
	sameSize := func(size int, data []byte) bool { return size == len(data) }
	if !maps.EqualFunc(read, want, bytes.Equal) || !maps.EqualFunc(listed, want, sameSize) {
		t.Fatalf("slot %q has %d pieces and lists %d, want %d", slot, len(read), len(listed), len(want))
	}
}

func keepsPieces(t *testing.T, saves *persist.File) {
	b := engine.Of(saves).Backend()
	one, two := pieces.NewID(), pieces.NewID()
	piece := func(id backend.PieceID) backend.Piece {
		return backend.Piece{ID: id, Data: pieces.Keys{}.Encode(id, nil, id[:])}
	}
	stamps := map[string]uint64{}
	commit := func(slot string, w backend.Write) error {
		w.Expect += stamps[slot]
		w.Record = backend.Record{Slot: slot, Staged: !w.DropAllPieces}
		writes := []backend.Write{w}
		err := b.Commit(t.Context(), writes)
		if err == nil {
			stamps[slot] = writes[0].Record.Stamp
		}
		return err
	}
	both := map[backend.PieceID][]byte{one: piece(one).Data, two: piece(two).Data}
	// One name begins with the other, as keys that join a name to an ID may not notice.
	for _, slot := range []string{"a", "a\x00", "a"} {
		check(t, commit(slot, backend.Write{AddPieces: []backend.Piece{piece(one), piece(two)}}))
	}
	wantPieces(t, b, "a", both, pieces.NewID())
	wantPieces(t, b, "b", nil, one)

	wantErr(t, commit("a", backend.Write{Expect: 1, DropPieces: []backend.PieceID{one}}), backend.ErrConflict)
	wantPieces(t, b, "a", both)
	check(t, commit("a", backend.Write{DropPieces: []backend.PieceID{one, pieces.NewID()}}))
	wantPieces(t, b, "a", map[backend.PieceID][]byte{two: both[two]}, one)
	check(t, commit("a", backend.Write{DropAllPieces: true}))
	wantPieces(t, b, "a", nil, one, two)
	wantPieces(t, b, "a\x00", both)
}

// sharesPieces saves a world that takes more than one commit, and then small edits of it.
func sharesPieces(t *testing.T, saves *persist.File) {
	world := make([]byte, 9<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(world)
	stored := func() (size int) {
		check(t, engine.Of(saves).Backend().ListPieces(t.Context(), "a", func(_ backend.PieceID, n int) error {
			size += n
			return nil
		}))
		return size
	}
	for i := range 8 {
		world[i<<20]++
		snap := save(1, i).WithAttachment("world", world)
		check(t, saves.Save("a", snap))
		wantLoad(t, saves, "a", snap)
	}
	if size := stored(); size < len(world) || size > len(world)+2<<20 {
		t.Fatalf("five revisions of %d bytes take %d", len(world), size)
	}
	v, err := saves.Verify()
	if check(t, err); len(v.Damage) > 0 || v.Revisions != 5 {
		t.Fatalf("verifying gave %+v", v)
	}
	check(t, saves.Delete("a"))
	if size := stored(); size != 0 {
		t.Fatalf("a deleted slot keeps %d bytes", size)
	}
}
