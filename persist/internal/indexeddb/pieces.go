//go:build js

package indexeddb

import (
	"context"
	"syscall/js"

	"github.com/carryover-go/carryover/persist/backend"
)

// piecesAtOnce bounds how many pieces are in memory while they are read.
const piecesAtOnce = 128

// pieceKey is in the revisions store. Bytes sort after numbers, so a slot's pieces
// follow its revisions.
func pieceKey(slot js.Value, id backend.PieceID) js.Value { return jsArray(slot, toJS(id[:])) }

// pieceID takes an array of bytes, or the ArrayBuffer that a key comes back as.
func pieceID(value js.Value) (id backend.PieceID) {
	js.CopyBytesToGo(id[:], construct("Uint8Array", value))
	return id
}

// lastPieceKey is the highest key that a piece of the slot can have.
func lastPieceKey(slot js.Value) js.Value {
	var last backend.PieceID
	for i := range last {
		last[i] = 0xff
	}
	return pieceKey(slot, last)
}

// allPieces is the range of keys of a slot's pieces.
func allPieces(slot js.Value) js.Value {
	return between(pieceKey(slot, backend.PieceID{}), lastPieceKey(slot))
}

// piecesAfter is the range of those that come after the given key.
func piecesAfter(slot, key js.Value) js.Value {
	// A longer array sorts after its own beginning, so the range is never upside down.
	end := lastPieceKey(slot)
	push(end, jsNumber(0))
	const excludeLower = true
	return call(global("IDBKeyRange"), "bound", key, end, js.ValueOf(excludeLower))
}

// ReadPieces passes the bytes of a slot's pieces to use.
func (d *DB) ReadPieces(ctx context.Context, slot string, ids []backend.PieceID, use func(i int, data []byte) error) error {
	for first := 0; first < len(ids); first += piecesAtOnce {
		batch := ids[first:min(len(ids), first+piecesAtOnce)]
		requests := make([]js.Value, len(batch))
		err := d.run(ctx, reading, d.page.leaving(), func(t *transaction) error {
			for i, id := range batch {
				requests[i] = call(t.revisions, "get", pieceKey(slotKey(slot), id))
			}
			_, err := t.await(requests[len(requests)-1])
			return err
		})
		if err != nil {
			return err
		}
		for i, request := range requests {
			data := request.Get("result")
			if !data.Truthy() {
				continue
			}
			piece, err := d.pieceBytes(ctx, data)
			if piece != nil {
				err = use(first+i, piece)
			}
			if err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// pieceValue returns a piece as it is stored. A large one is a Blob, which Chromium keeps
// in a file and frees as soon as it is deleted. Bytes would go on counting towards the
// quota until its database is next compacted. A page that may be closing stores bytes,
// since writing a Blob needs the page.
func pieceValue(data []byte) js.Value {
	const leastBlob = 8 << 10
	value := toJS(data)
	if len(data) < leastBlob || isHidden() {
		return value
	}
	return construct("Blob", jsArray(value))
}

func pieceSize(value js.Value) int {
	if isA(value, "Blob") {
		return value.Get("size").Int()
	}
	return value.Length()
}

// pieceBytes returns the bytes of a stored piece. It returns neither bytes nor an error
// if the browser has lost a Blob's file, since that piece is missing like any other.
func (d *DB) pieceBytes(ctx context.Context, value js.Value) ([]byte, error) {
	if !isA(value, "Blob") {
		return fromJS(value), nil
	}
	settled := make(chan js.Value, 1)
	var settle js.Func
	settle = js.FuncOf(func(_ js.Value, args []js.Value) any {
		settled <- args[0]
		settle.Release()
		return nil
	})
	call(call(value, "arrayBuffer"), "then", settle.Value, settle.Value)
	select {
	case result := <-settled:
		if isA(result, "ArrayBuffer") {
			return fromJS(construct("Uint8Array", result)), nil
		}
		if result.Get("name").String() == "NotFoundError" {
			return nil, nil
		}
		return nil, errorOf(result)
	case <-d.page.leaving():
		return nil, errLeaving
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ListPieces visits each piece that a slot has.
func (d *DB) ListPieces(ctx context.Context, slot string, visit func(id backend.PieceID, size int) error) error {
	var sizes map[backend.PieceID]int
	err := d.run(ctx, reading, d.page.leaving(), func(t *transaction) error {
		sizes = map[backend.PieceID]int{}
		return t.eachPiece(slot, func(id backend.PieceID, data js.Value) { sizes[id] = pieceSize(data) })
	})
	if err != nil {
		return err
	}
	for id, size := range sizes {
		if err := visit(id, size); err != nil {
			return err
		}
	}
	return nil
}

// eachPiece calls visit, which must not wait for anything, with each of a slot's pieces.
func (t *transaction) eachPiece(name string, visit func(id backend.PieceID, data js.Value)) error {
	slot, most := slotKey(name), jsNumber(piecesAtOnce)
	for rest := allPieces(slot); ; {
		keysRequest := call(t.revisions, "getAllKeys", rest, most)
		values, err := t.await(call(t.revisions, "getAll", rest, most))
		if err != nil {
			return err
		}
		keys := elements(keysRequest.Get("result"))
		for i, key := range keys {
			visit(pieceID(key.Index(1)), values.Index(i))
		}
		if len(keys) < piecesAtOnce {
			return nil
		}
		rest = piecesAfter(slot, keys[len(keys)-1])
	}
}

func (t *transaction) writePieces(slot js.Value, w *backend.Write) {
	if w.DropAllPieces || w.Erase {
		t.delete(allPieces(slot))
	}
	for _, id := range w.DropPieces {
		t.delete(pieceKey(slot, id))
	}
	for _, piece := range w.AddPieces {
		t.put(pieceKey(slot, piece.ID), pieceValue(piece.Data))
	}
}
