//go:build integration && unix

package postgres_test

import (
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"testing"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/postgres"
)

func pieceID(n int) (id backend.PieceID) {
	binary.BigEndian.PutUint64(id[8:], uint64(n))
	return id
}

func piece(n int, text string) backend.Piece {
	return backend.Piece{ID: pieceID(n), Data: []byte(text)}
}

// wantPieces checks a slot's pieces, by number, as they are listed and as they are read.
func wantPieces(t *testing.T, db *postgres.DB, slot string, want map[int]string) {
	t.Helper()
	ids := []backend.PieceID{pieceID(-1)} // which no slot has
	check(db.ListPieces(t.Context(), slot, func(id backend.PieceID, size int) error {
		ids = append(ids, id)
		if n := int(binary.BigEndian.Uint64(id[8:])); size != len(want[n]) {
			t.Errorf("piece %d has %d bytes", n, size)
		}
		return nil
	}))
	got := map[int]string{}
	check(db.ReadPieces(t.Context(), slot, ids, func(i int, data []byte) error {
		got[int(binary.BigEndian.Uint64(ids[i][8:]))] = string(data)
		return nil
	}))
	if !maps.Equal(got, want) {
		t.Errorf("%s has %d pieces, want %d: %.200v", slot, len(got), len(want), got)
	}
}

func TestPiecesChangeWithTheirCommit(t *testing.T) {
	for _, mode := range []string{"cache_statement", "exec", "simple_protocol"} {
		db := must(postgres.Open(t.Context(), must(server.NewDatabase())+"&default_query_exec_mode="+mode))
		defer db.Close()
		commit := func(slot string, w backend.Write) error {
			w.Expect += recordOf(t, db, slot).Stamp
			w.Record.Slot = slot
			return db.Commit(t.Context(), []backend.Write{w})
		}
		many, added := map[int]string{}, []backend.Piece{}
		for n := range 10_001 { // more than one page of a listing
			many[n] = "x"
			added = append(added, piece(n, "x"))
		}
		check(commit("b", backend.Write{AddPieces: added}))

		check(commit("a", backend.Write{AddPieces: []backend.Piece{piece(0, "zero"), piece(1, "one"), piece(2, "two"), piece(2, "two")}}))
		check(commit("a", backend.Write{
			DropPieces: []backend.PieceID{pieceID(1), pieceID(2), pieceID(9)},
			AddPieces:  []backend.Piece{piece(0, "new"), piece(2, "again")},
		}))
		stale := backend.Write{Expect: 1, DropAllPieces: true, AddPieces: []backend.Piece{piece(7, "stale")}}
		if err := commit("a", stale); !errors.Is(err, backend.ErrConflict) {
			t.Errorf("got %v", err)
		}
		wantPieces(t, db, "a", map[int]string{0: "new", 2: "again"})

		calls := 0
		err := db.ReadPieces(t.Context(), "a", []backend.PieceID{pieceID(0), pieceID(2)}, func(int, []byte) error {
			calls++
			return io.ErrUnexpectedEOF
		})
		if !errors.Is(err, io.ErrUnexpectedEOF) || calls != 1 {
			t.Errorf("got %v after %d calls", err, calls)
		}

		check(commit("a", backend.Write{DropAllPieces: true, AddPieces: []backend.Piece{piece(2, "kept")}}))
		wantPieces(t, db, "a", map[int]string{2: "kept"})
		check(commit("a", backend.Write{DropAllPieces: true, Erase: true}))
		wantPieces(t, db, "a", nil)
		wantPieces(t, db, "b", many)
	}
}
