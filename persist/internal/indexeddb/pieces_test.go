//go:build js

package indexeddb

import (
	"bytes"
	"encoding/binary"
	"maps"
	"syscall/js"
	"testing"

	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pieceNumbered(n int) backend.Piece {
	piece := backend.Piece{Data: bytes.Repeat([]byte{byte(n)}, 100+500*n)}
	binary.BigEndian.PutUint32(piece.ID[12:], uint32(n))
	return piece
}

// wantPieces checks that a slot has the pieces with these numbers, and no others.
func wantPieces(t *testing.T, d *DB, slot string, from, to int) {
	t.Helper()
	want, listed, read := map[backend.PieceID]int{}, map[backend.PieceID]int{}, map[backend.PieceID]int{}
	var ids []backend.PieceID
	for n := range 300 {
		piece := pieceNumbered(n)
		ids = append(ids, piece.ID)
		if from <= n && n < to {
			want[piece.ID] = len(piece.Data)
		}
	}
	check(t, d.ListPieces(t.Context(), slot, func(id backend.PieceID, size int) error {
		listed[id] = size
		return nil
	}))
	check(t, d.ReadPieces(t.Context(), slot, ids, func(i int, data []byte) error {
		read[ids[i]] = bytes.Count(data, []byte{byte(i)})
		return nil
	}))
	if !maps.Equal(listed, want) || !maps.Equal(read, want) {
		t.Errorf("%s lists %d pieces and reads %d, want those from %d to %d", slot, len(listed), len(read), from, to)
	}
}

// The shared suite covers pieces in a page that lives. This covers one that closes.
func TestPiecesGoThroughTheJournal(t *testing.T) {
	d, err := Open(t.Name(), true)
	check(t, err)
	defer d.Close()
	commit := func(expect uint64, from, to int, drop ...backend.PieceID) (stamp uint64) {
		w := backend.Write{Expect: expect, Add: [][]byte{{1}}, DropPieces: drop}
		w.Record = backend.Record{Slot: "a", Entries: []backend.Entry{{Version: 1}}}
		for n := from; n < to; n++ {
			w.AddPieces = append(w.AddPieces, pieceNumbered(n))
		}
		writes := []backend.Write{w}
		check(t, d.Commit(t.Context(), writes))
		return writes[0].Record.Stamp
	}
	send := func(event string) { js.Global().Call("dispatchEvent", js.Global().Get("Event").New(event)) }

	first := commit(0, 0, 200)
	send("pagehide")
	second := commit(first, 200, 202, pieceNumbered(0).ID)
	send("pageshow")
	wantPieces(t, d, "a", 1, 202)

	// Both of these are stale, and the second links to the pieces of the first.
	send("pagehide")
	commit(commit(first, 202, 204), 204, 206)
	send("pageshow")
	wantPieces(t, d, "a", 1, 202)
	wantPieces(t, d, "a (conflicted copy)", 1, 206)

	check(t, d.Commit(t.Context(), []backend.Write{{Expect: second, Record: backend.Record{Slot: "a"}, DropAllPieces: true}}))
	wantPieces(t, d, "a", 0, 0)
	wantPieces(t, d, "a (conflicted copy)", 1, 206)
}

// A write removes the pieces that no linked revision needs, so a rebuilt record must
// say which revisions have any.
func TestARebuiltRecordKnowsOfLargeSaves(t *testing.T) {
	d, err := Open(t.Name(), true)
	check(t, err)
	defer d.Close()
	large, err := snapshot.Snapshot{}.WithVersion(7).WithAttachment("map", make([]byte, 512<<10)).MarshalBinary()
	check(t, err)
	keys, err := pieces.NewKeys(nil, nil)
	check(t, err)
	trees := map[string]pieces.Root{"Chunks": {Len: 1, Links: []pieces.Link{{ID: pieces.NewID(), Height: 2}}}}
	manifest, err := keys.Pack(large, trees, nil, nil)
	check(t, err)
	w := backend.Write{Record: backend.Record{Slot: "a", Entries: []backend.Entry{{Version: 7, Linked: true}}}, Add: [][]byte{manifest}}
	check(t, d.Commit(t.Context(), []backend.Write{w}))

	check(t, d.run(t.Context(), writing, nil, func(tx *transaction) error {
		value, err := tx.await(call(tx.slots, "get", slotKey("a")))
		set(value, "record", toJS([]byte("damaged")))
		call(tx.slots, "put", value, slotKey("a"))
		return err
	}))
	var rebuilt backend.Entry
	check(t, d.Read(t.Context(), []string{"a"}, backend.RecordOnly, func(r backend.Record, _ []byte) error {
		rebuilt, _ = r.Newest()
		return nil
	}))
	if !rebuilt.Linked || rebuilt.Version != 7 {
		t.Errorf("the rebuilt entry is %+v, want it linked and of version 7", rebuilt)
	}
}
