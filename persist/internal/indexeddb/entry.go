//go:build js

package indexeddb

import (
	"bytes"
	"math"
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

// key returns the key of the entry itself, or the start of those of its chunks.
func (e *journalEntry) key(kind string) js.Value {
	return jsArray(jsText(kind), jsNumber(float64(e.writer)), jsNumber(float64(e.serial)))
}

func (e *journalEntry) chunk(index float64) js.Value {
	key := e.key(chunkKey)
	push(key, jsNumber(index))
	return key
}

func (e *journalEntry) chunks() js.Value { return between(e.chunk(0), e.chunk(math.Inf(1))) }

func (e *journalEntry) remove(t *transaction) error {
	t.delete(e.key(entryKey))
	t.delete(e.chunks())
	return nil
}

// put stores the entry: a list with an object for each write, and then the bytes of
// their revisions and pieces, joined and cut into chunks.
func (e *journalEntry) put(store js.Value, writes []backend.Write) {
	values := jsArray()
	var joined bytes.Buffer
	for i := range writes {
		push(values, writeValue(&writes[i], &joined))
	}
	call(store, "put", values, e.key(entryKey))
	for index := 0.0; joined.Len() > 0; index++ {
		call(store, "put", toJS(joined.Next(chunkSize)), e.chunk(index))
	}
}

// writeValue returns the object for one write, and adds the write's bytes to joined.
func writeValue(w *backend.Write, joined *bytes.Buffer) js.Value {
	value := recordValue(&w.Record)
	set(value, "expect", jsNumber(float64(w.Expect)))
	value.Set("erase", w.Erase)
	value.Set("dropAllPieces", w.DropAllPieces)
	sizes := newList(value, "sizes")
	for _, data := range w.Add {
		push(sizes, jsNumber(float64(len(data))))
		joined.Write(data)
	}
	pieces := newList(value, "pieces")
	for i := range w.AddPieces {
		piece := &w.AddPieces[i]
		push(pieces, jsArray(toJS(piece.ID[:]), jsNumber(float64(len(piece.Data)))))
		joined.Write(piece.Data)
	}
	drop := newList(value, "drop")
	for _, number := range w.Drop {
		push(drop, jsNumber(float64(number)))
	}
	dropPieces := newList(value, "dropPieces")
	for i := range w.DropPieces {
		push(dropPieces, toJS(w.DropPieces[i][:]))
	}
	return value
}

// newList gives an object a field that holds an empty array, and returns the array.
func newList(object js.Value, field string) js.Value {
	list := jsArray()
	set(object, field, list)
	return list
}

// get reads what put has stored.
func (e *journalEntry) get(t *transaction) ([]backend.Write, error) {
	values, err := t.ask("get", e.key(entryKey))
	if err != nil {
		return nil, err
	}
	chunks, err := t.ask("getAll", e.chunks())
	if err != nil {
		return nil, err
	}
	var joined bytes.Buffer
	for i := range chunks.Length() {
		joined.Write(fromJS(chunks.Index(i)))
	}
	writes := make([]backend.Write, values.Length())
	for i := range writes {
		if err := readWrite(&writes[i], values.Index(i), &joined); err != nil {
			return nil, err
		}
	}
	return writes, nil
}

// readWrite is the inverse of writeValue.
func readWrite(w *backend.Write, value js.Value, joined *bytes.Buffer) error {
	w.Expect = fromNumber(value.Get("expect"))
	w.Record.Stamp = fromNumber(value.Get("stamp"))
	w.Erase = value.Get("erase").Bool()
	w.DropAllPieces = value.Get("dropAllPieces").Bool()
	if err := w.Record.UnmarshalBinary(fromJS(value.Get("record"))); err != nil {
		return err
	}
	sizes := value.Get("sizes")
	w.Add = make([][]byte, sizes.Length())
	for i := range w.Add {
		w.Add[i] = next(joined, sizes.Index(i))
	}
	pieces := value.Get("pieces")
	w.AddPieces = make([]backend.Piece, pieces.Length())
	for i := range w.AddPieces {
		piece := pieces.Index(i)
		w.AddPieces[i] = backend.Piece{ID: pieceID(piece.Index(0)), Data: next(joined, piece.Index(1))}
	}
	drop := value.Get("drop")
	w.Drop = make([]uint64, drop.Length())
	for i := range w.Drop {
		w.Drop[i] = fromNumber(drop.Index(i))
	}
	dropPieces := value.Get("dropPieces")
	w.DropPieces = make([]backend.PieceID, dropPieces.Length())
	for i := range w.DropPieces {
		w.DropPieces[i] = pieceID(dropPieces.Index(i))
	}
	return nil
}

//go:noinline
func next(joined *bytes.Buffer, size js.Value) []byte { return joined.Next(size.Int()) }
