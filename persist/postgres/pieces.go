package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/carryover-go/carryover/persist/backend"
)

// selectPieces looks each piece up by its whole key. A join would leave PostgreSQL
// free to scan all of a slot's pieces, which may be a million.
const selectPieces = `SELECT (SELECT data FROM carryover_pieces p WHERE p.slot = $1 AND p.id = wanted.id)
	FROM unnest($2::bytea[]) WITH ORDINALITY wanted(id, place) ORDER BY place`

const listPieces = `SELECT id, octet_length(data) FROM carryover_pieces WHERE slot = $1 AND id > $2 ORDER BY id LIMIT $3`

// ReadPieces implements [backend.Backend]. It passes each piece on as it arrives, and
// goes on from the next one if the connection breaks.
func (db *DB) ReadPieces(ctx context.Context, slot string, ids []backend.PieceID, use func(i int, data []byte) error) error {
	keys := make([][]byte, len(ids))
	for i := range ids {
		keys[i] = ids[i][:]
	}
	next := 0
	var refusal error // from use, which must not be taken for a broken connection
	err := retry(ctx, func() error {
		return db.query(ctx, db.pool, db.sql.pieces, []any{[]byte(slot), keys[next:]}, func(rows pgx.Rows) error {
			for ; refusal == nil && rows.Next(); next++ {
				var data []byte
				if err := rows.Scan(&data); err != nil {
					return err
				}
				if data != nil {
					refusal = use(next, data)
				}
			}
			return rows.Err()
		})
	})
	if refusal != nil || db.lacksTables(err) {
		return refusal
	}
	return err
}

// ListPieces implements [backend.Backend].
func (db *DB) ListPieces(ctx context.Context, slot string, visit func(id backend.PieceID, size int) error) error {
	const pageSize = 10_000
	type piece struct {
		ID   []byte
		Size int
	}
	for after := []byte{}; ; {
		page, err := collect(ctx, db, pgx.RowToStructByPos[piece], db.sql.listPieces, []byte(slot), after, pageSize)
		if err != nil {
			return err
		}
		for _, p := range page {
			var id backend.PieceID
			copy(id[:], p.ID)
			if err := visit(id, p.Size); err != nil {
				return err
			}
			after = p.ID
		}
		if len(page) < pageSize {
			return nil
		}
	}
}

// pieceArgs returns the arguments of changePieces, or nil if no write touches a piece.
// One statement may change a row only once, so a piece is added at most once, and is
// then not dropped.
func pieceArgs(writes []backend.Write) []any {
	var emptied, droppedSlots, droppedIDs, addedSlots, addedIDs, addedData [][]byte
	for i := range writes {
		w := &writes[i]
		if !w.DropAllPieces && len(w.AddPieces)+len(w.DropPieces) == 0 {
			continue
		}
		slot := []byte(w.Record.Slot)
		isAdded := make(map[backend.PieceID]bool, len(w.AddPieces))
		for j := range w.AddPieces {
			piece := &w.AddPieces[j]
			if !isAdded[piece.ID] {
				isAdded[piece.ID] = true
				addedSlots = append(addedSlots, slot)
				addedIDs = append(addedIDs, piece.ID[:])
				addedData = append(addedData, piece.Data)
			}
		}
		if w.DropAllPieces {
			emptied = append(emptied, slot)
			continue
		}
		for j, id := range w.DropPieces {
			if !isAdded[id] {
				droppedSlots = append(droppedSlots, slot)
				droppedIDs = append(droppedIDs, w.DropPieces[j][:])
			}
		}
	}
	if len(emptied)+len(droppedIDs)+len(addedIDs) == 0 {
		return nil
	}
	return []any{emptied, droppedSlots, droppedIDs, addedSlots, addedIDs, addedData}
}
