//go:build js

package indexeddb

import (
	"bytes"
	"math"
	"slices"
	"syscall/js"

	"github.com/carryover-go/carryover/persist/backend"
)

const (
	entryKey = "journal"
	chunkKey = "chunk"

	// chunkSize keeps a value under 64 KiB. Chromium fetches a larger one from the
	// page later, when a closing page is gone.
	chunkSize = 60 << 10
)

// journalEntry names one commit in the journal.
type journalEntry struct {
	writer uint32
	serial int
}

func (e *journalEntry) key() []any { return []any{entryKey, e.writer, e.serial} }

func (e *journalEntry) chunks() js.Value {
	return between([]any{chunkKey, e.writer, e.serial, 0}, []any{chunkKey, e.writer, e.serial, math.Inf(1)})
}

func (e *journalEntry) remove(t *transaction) error {
	t.revisions.Call("delete", e.key())
	t.revisions.Call("delete", e.chunks())
	return nil
}

// put stores the entry: a list with an object for each write, and then the bytes of
// their revisions and pieces, joined and cut into chunks.
func (e *journalEntry) put(store js.Value, writes []backend.Write) {
	var values []any
	var joined []byte
	for _, w := range writes {
		var sizes, drop, pieces, dropPieces []any
		for _, data := range w.Add {
			sizes = append(sizes, len(data))
			joined = append(joined, data...)
		}
		for _, piece := range w.AddPieces {
			pieces = append(pieces, []any{toJS(piece.ID[:]), len(piece.Data)})
			joined = append(joined, piece.Data...)
		}
		for _, number := range w.Drop {
			drop = append(drop, number)
		}
		for _, id := range w.DropPieces {
			dropPieces = append(dropPieces, toJS(id[:]))
		}
		values = append(values, map[string]any{
			"expect": w.Expect, "stamp": w.Record.Stamp, "record": toJS(encode(w.Record)), "erase": w.Erase,
			"sizes": sizes, "drop": drop, "pieces": pieces, "dropPieces": dropPieces, "dropAllPieces": w.DropAllPieces,
		})
	}
	store.Call("put", values, e.key())

	index := 0
	for chunk := range slices.Chunk(joined, chunkSize) {
		store.Call("put", toJS(chunk), []any{chunkKey, e.writer, e.serial, index})
		index++
	}
}

// get reads what put has stored.
func (e *journalEntry) get(t *transaction) ([]backend.Write, error) {
	values, err := t.await(t.revisions.Call("get", e.key()))
	if err != nil {
		return nil, err
	}
	chunks, err := t.await(t.revisions.Call("getAll", e.chunks()))
	if err != nil {
		return nil, err
	}
	var joined bytes.Buffer
	for _, chunk := range elements(chunks) {
		joined.Write(fromJS(chunk))
	}

	var writes []backend.Write
	for _, value := range elements(values) {
		w := backend.Write{
			Expect:        uint64(value.Get("expect").Float()),
			Record:        backend.Record{Stamp: uint64(value.Get("stamp").Float())},
			Erase:         value.Get("erase").Bool(),
			DropAllPieces: value.Get("dropAllPieces").Bool(),
		}
		if err := w.Record.UnmarshalBinary(fromJS(value.Get("record"))); err != nil {
			return nil, err
		}
		for _, size := range elements(value.Get("sizes")) {
			w.Add = append(w.Add, joined.Next(size.Int()))
		}
		for _, piece := range elements(value.Get("pieces")) {
			w.AddPieces = append(w.AddPieces, backend.Piece{ID: pieceID(piece.Index(0)), Data: joined.Next(piece.Index(1).Int())})
		}
		for _, number := range elements(value.Get("drop")) {
			w.Drop = append(w.Drop, uint64(number.Float()))
		}
		for _, id := range elements(value.Get("dropPieces")) {
			w.DropPieces = append(w.DropPieces, pieceID(id))
		}
		writes = append(writes, w)
	}
	return writes, nil
}
