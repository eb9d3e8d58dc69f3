package boltfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/pages"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func numbered(n int) (id backend.PieceID) {
	binary.BigEndian.PutUint64(id[:], uint64(n))
	return id
}

func noise(random *rand.Rand, size int) []byte {
	data := make([]byte, size+8)
	for at := 0; at < size; at += 8 {
		binary.BigEndian.PutUint64(data[at:], random.Uint64())
	}
	return data[:size]
}

// stage commits changes to a slot's pieces, with no revision.
func stage(t testing.TB, f *File, slot string, w backend.Write) {
	w.Record = recordOf(t, f, slot)
	w.Expect, w.Record.Slot, w.Record.Staged = w.Record.Stamp, slot, true
	check(t, f.Commit(t.Context(), []backend.Write{w}))
}

func piecesOf(t testing.TB, f *File, slot string) map[backend.PieceID][]byte {
	var ids []backend.PieceID
	check(t, f.ListPieces(t.Context(), slot, func(id backend.PieceID, _ int) error {
		ids = append(ids, id)
		return nil
	}))
	found := map[backend.PieceID][]byte{}
	check(t, f.ReadPieces(t.Context(), slot, ids, func(i int, data []byte) error {
		found[ids[i]] = bytes.Clone(data)
		return nil
	}))
	if len(found) != len(ids) {
		t.Fatalf("%d pieces are listed, and %d can be read", len(ids), len(found))
	}
	return found
}

func openAgain(t testing.TB, path string) *File {
	f, err := Open(path, Options{})
	check(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

func TestPiecesMatchAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	f, path := newFile(t)
	want := map[string]map[backend.PieceID][]byte{"a": {}, "aa": {}}
	last := 0
	for round := range 150 {
		slot := []string{"a", "aa"}[random.IntN(2)]
		w := backend.Write{DropAllPieces: random.IntN(40) == 0}
		if w.DropAllPieces {
			clear(want[slot])
		}
		from, spread := random.IntN(last+1), 1+random.IntN(last+1)
		for range random.IntN(400) {
			id := numbered(from + random.IntN(spread))
			w.DropPieces = append(w.DropPieces, id)
			delete(want[slot], id)
		}
		added := map[backend.PieceID]bool{}
		for range random.IntN(1 << random.IntN(10)) {
			last++
			id := numbered(last)
			if random.IntN(20) == 0 { // It replaces a piece, or lies among others.
				id = numbered(random.IntN(last))
			}
			data := noise(random, 1+random.IntN(1<<random.IntN(14)))
			if random.IntN(10) == 0 {
				data = append(data, record.Marker+record.Marker[:7]+"\x00"...)
			}
			if !added[id] {
				added[id], want[slot][id] = true, data
				w.AddPieces = append(w.AddPieces, backend.Piece{ID: id, Data: data})
			}
		}
		stage(t, f, slot, w)
		if round%30 == 29 {
			check(t, f.Close())
			if round%60 == 59 {
				check(t, Compact(path))
			}
			f = openAgain(t, path)
		}
		for slot := range want {
			if !maps.EqualFunc(piecesOf(t, f, slot), want[slot], bytes.Equal) {
				t.Fatalf("after round %d, slot %q does not have the pieces it should", round, slot)
			}
		}
	}
}

// A world in play replaces a few scattered pieces at each save, for ever.
func TestDroppedPiecesGiveBackTheirSpace(t *testing.T) {
	const count, size = 1000, 1400
	random := rand.New(rand.NewPCG(3, 4))
	f, path := newFile(t)
	world := fill(t, f, count, size)
	first := f.db.last.info
	for range 200 {
		stage(t, f, "world", world.change(random, 30, size))
	}
	if stored := len(contents(t, path)); stored > 3*count*size {
		t.Errorf("%d bytes of pieces take %d", count*size, stored)
	}
	if !os.SameFile(first, f.db.last.info) {
		t.Error("the file was compacted")
	}
}

type world struct {
	ids  []backend.PieceID
	last int
}

func fill(t testing.TB, f *File, count, size int) *world {
	w, random := &world{}, rand.New(rand.NewPCG(5, 6))
	for w.last < count {
		var write backend.Write
		for range min(5000, count-w.last) {
			w.last++
			w.ids = append(w.ids, numbered(w.last))
			write.AddPieces = append(write.AddPieces, backend.Piece{ID: numbered(w.last), Data: noise(random, size)})
		}
		stage(t, f, "world", write)
	}
	return w
}

func (w *world) change(random *rand.Rand, count, size int) (write backend.Write) {
	for range count {
		id := &w.ids[random.IntN(len(w.ids))]
		if slices.ContainsFunc(write.AddPieces, func(p backend.Piece) bool { return p.ID == *id }) {
			continue
		}
		write.DropPieces = append(write.DropPieces, *id)
		w.last++
		*id = numbered(w.last)
		write.AddPieces = append(write.AddPieces, backend.Piece{ID: *id, Data: noise(random, size)})
	}
	return write
}

func BenchmarkPieces(b *testing.B) {
	for _, count := range []int{1000, 100_000} {
		f, path := newFile(b)
		w, random := fill(b, f, count, 1400), rand.New(rand.NewPCG(7, 8))
		b.Run(fmt.Sprint("commit 30 of ", count), func(b *testing.B) {
			for b.Loop() {
				stage(b, f, "world", w.change(random, 30, 1400))
			}
			b.ReportMetric(float64(f.db.last.info.Size())/float64(count*1400), "file/pieces")
		})
		check(b, f.Close())
		b.Run(fmt.Sprint("open and read 1 of ", count), func(b *testing.B) {
			for b.Loop() {
				f, err := Open(path, Options{})
				check(b, err, f.ReadPieces(b.Context(), "world", w.ids[:1], func(int, []byte) error { return nil }), f.Close())
			}
		})
	}
}

// linkedSave adds a revision whose parts are the given pieces, under one index piece.
func linkedSave(t testing.TB, f *File, keys pieces.Keys, parts []backend.Piece) {
	var links []pieces.Link
	for _, part := range parts {
		links = append(links, pieces.Link{ID: part.ID})
	}
	index := pieces.NewID()
	trees := map[string]pieces.Root{"Chunks": {Len: len(parts), Links: []pieces.Link{{ID: index, Height: 1}}}}
	manifest, err := keys.Pack(firstSave(t, "world").Add[0], trees, nil, nil)
	check(t, err)

	r := recordOf(t, f, "world")
	w := backend.Write{Expect: r.Stamp, Record: r, Add: [][]byte{manifest}}
	header, err := pieces.ReadHeader(manifest)
	check(t, err)
	w.Record.Slot = "world"
	w.Record.Entries = append(w.Record.Entries, backend.Entry{Version: 1, Fingerprint: header.Fingerprint, Linked: true})
	have := piecesOf(t, f, "world")
	w.AddPieces = slices.DeleteFunc(slices.Clone(parts), func(p backend.Piece) bool { return have[p.ID] != nil })
	w.AddPieces = append(w.AddPieces, backend.Piece{ID: index, Data: keys.Encode(index, links, nil)})
	check(t, f.Commit(t.Context(), []backend.Write{w}))
}

func newParts(random *rand.Rand, count int) (parts []backend.Piece) {
	for range count {
		id := pieces.NewID()
		parts = append(parts, backend.Piece{ID: id, Data: pieces.Keys{}.Encode(id, nil, noise(random, 100+random.IntN(9000)))})
	}
	return parts
}

// sharedWorld returns a closed file with two revisions that share most of their pieces.
func sharedWorld(t *testing.T) (path string, shared, own []backend.Piece, all map[backend.PieceID][]byte) {
	random := rand.New(rand.NewPCG(9, 10))
	f, path := newFile(t)
	shared = newParts(random, 12)
	linkedSave(t, f, pieces.Keys{}, shared)
	own = newParts(random, 8)
	linkedSave(t, f, pieces.Keys{}, slices.Concat(shared, own))
	all = piecesOf(t, f, "world")
	check(t, f.Close())
	return path, shared, own, all
}

func TestOneDamagedPageCostsNoPiece(t *testing.T) {
	path, _, _, want := sharedWorld(t)
	sound := contents(t, path)
	mendedInPlace := 0
	for page := range bytes.LastIndex(sound, []byte(record.Marker))/pages.Size + 1 {
		data := bytes.Clone(sound)
		copy(data[page*pages.Size:], bytes.Repeat([]byte{0x5A}, pages.Size))
		check(t, os.WriteFile(path, data, 0o666))

		if f, err := Open(path, Options{}); err == nil {
			if !maps.EqualFunc(piecesOf(t, f, "world"), want, bytes.Equal) {
				t.Fatalf("page %d cost a piece", page)
			}
			slots, err := f.DamagedPieces(t.Context())
			check(t, err, f.Close())
			if len(slots) > 0 {
				mendedInPlace++
				wantErr(t, Compact(path), snapshot.ErrDamaged)
			}
		}
		report, err := Recover(path, false)
		check(t, err)
		if report.Original != "" {
			check(t, os.Remove(report.Original))
		}
		f := openAgain(t, path)
		slots, err := f.DamagedPieces(t.Context())
		check(t, err)
		got := piecesOf(t, f, "world")
		// Both manifests are small enough to share a page with the index of revisions.
		if kept := len(recordOf(t, f, "world").Entries); len(slots) > 0 || kept == 2 && !maps.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("after page %d was recovered from, %d of %d pieces are left and %q is damaged", page, len(got), len(want), slots)
		}
		check(t, f.Close())
	}
	if mendedInPlace < 10 {
		t.Errorf("only %d pages were noticed and mended", mendedInPlace)
	}
}

// ruin damages a piece and the same column of the next page, so that parity cannot mend it.
func ruin(t *testing.T, path string, piece backend.Piece) {
	data := contents(t, path)
	at := bytes.Index(data, piece.Data) + 50
	data[at]++
	data[at+pages.Size] ^= 0x80
	check(t, os.WriteFile(path, data, 0o666))
}

func TestRecoverPrefersWholeRevisions(t *testing.T) {
	path, shared, own, _ := sharedWorld(t)
	sound := contents(t, path)

	ruin(t, path, own[2])
	report, err := Recover(path, false)
	check(t, err)
	f := openAgain(t, path)
	if got := report.Slots[0]; !slices.Equal(got.Revisions, []uint64{1}) || !got.MayBeOlder || len(piecesOf(t, f, "world")) != len(shared)+1 {
		t.Fatalf("with a part of the newest revision lost: %+v, and %d pieces", got, len(piecesOf(t, f, "world")))
	}
	check(t, f.Close(), os.WriteFile(path, sound, 0o666))

	ruin(t, path, shared[2])
	report, err = Recover(path, false)
	check(t, err)
	f = openAgain(t, path)
	left := piecesOf(t, f, "world")
	if got := report.Slots[0]; len(got.Revisions) != 2 || left[shared[2].ID] != nil || left[own[0].ID] == nil {
		t.Fatalf("with a part of both revisions lost: %+v, and %d pieces", got, len(left))
	}
	check(t, f.Close())
	report, err = Recover(path, false)
	if err != nil || report.Original != "" {
		t.Fatalf("recovering again: %+v, %v", report, err)
	}
}

func TestDeletingErasesPieces(t *testing.T) {
	path, shared, _, _ := sharedWorld(t)
	f := openAgain(t, path)
	r := recordOf(t, f, "world")
	check(t, f.Commit(t.Context(), []backend.Write{{Expect: r.Stamp, Record: backend.Record{Slot: "world"}, Drop: []uint64{1, 2}, DropAllPieces: true}}))
	if len(piecesOf(t, f, "world")) > 0 || bytes.Contains(contents(t, path), shared[0].Data[:50]) {
		t.Error("a piece is left")
	}
}

func TestAKeyRemovesTheOldCopy(t *testing.T) {
	f, path := newFile(t)
	check(t, os.WriteFile(path+oldCopySuffix, []byte("unsealed saves"), 0o666))
	keys, err := pieces.NewKeys(make([]byte, pieces.KeySize), nil)
	check(t, err)
	linkedSave(t, f, pieces.Keys{}, nil)
	contents(t, path+oldCopySuffix)
	linkedSave(t, f, keys, nil)
	_, err = os.Stat(path + oldCopySuffix)
	wantErr(t, err, os.ErrNotExist)
}
