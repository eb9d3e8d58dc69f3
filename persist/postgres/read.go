package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/carryover-go/carryover/persist/backend"
)

// selectSlots has the start of a query for slots, by the part that is asked for.
var selectSlots = [...]string{
	backend.RecordOnly: `SELECT slot, stamp, record, NULL::bytea FROM carryover_slots s`,
	backend.Header: `SELECT slot, stamp, record, (SELECT substring(data FOR header_size) FROM carryover_revisions r
		WHERE r.slot = s.slot AND number = newest) FROM carryover_slots s`,
	backend.Whole: `SELECT slot, stamp, record, (SELECT data FROM carryover_revisions r
		WHERE r.slot = s.slot AND number = newest) FROM carryover_slots s`,
}

const selectRevision = `SELECT data FROM carryover_revisions WHERE slot = $1 AND number = $2`

// slotRow is one row of selectSlots.
type slotRow struct {
	slot         []byte
	stamp        int64
	record, data []byte
}

func scanSlot(row pgx.CollectableRow) (r slotRow, err error) {
	err = row.Scan(&r.slot, &r.stamp, &r.record, &r.data)
	return r, err
}

// collect returns all the rows of a query. Its callers use none until it has them
// all, so it can start again when a connection breaks.
func collect[T any](ctx context.Context, db *DB, scan pgx.RowToFunc[T], sql string, args ...any) (found []T, err error) {
	err = retry(ctx, func() error {
		return db.query(ctx, db.pool, sql, args, func(rows pgx.Rows) (err error) {
			found, err = pgx.CollectRows(rows, scan)
			return err
		})
	})
	if db.lacksTables(err) {
		return nil, nil
	}
	return found, err
}

// lacksTables reports whether err only says that OpenReadOnly met an empty database.
func (db *DB) lacksTables(err error) bool { return db.readOnly && code(err) == undefinedTable }

func visitRows(rows []slotRow, visit backend.Visit) error {
	for _, row := range rows {
		record := backend.Record{Stamp: uint64(row.stamp)}
		if err := record.UnmarshalBinary(row.record); err != nil {
			return fmt.Errorf("slot %q: %w", row.slot, err)
		}
		if err := visit(record, row.data); err != nil {
			return err
		}
	}
	return nil
}

// ListPrefix implements [backend.Backend]. It reads one range of the primary key.
func (db *DB) ListPrefix(ctx context.Context, prefix, after string, part backend.Part, visit backend.Visit) (more bool, err error) {
	// The name that comes next after another is that one with a NUL, and no UTF-8
	// text has the byte 0xFF.
	first, end := max(prefix, after+"\x00"), prefix+"\xff"
	size := 1000
	if part == backend.Whole {
		size = 100
	}
	rows, err := collect(ctx, db, scanSlot, db.sql.list[part], []byte(first), []byte(end), size)
	if err != nil {
		return false, err
	}
	return len(rows) == size, visitRows(rows, visit)
}

// Read implements [backend.Backend].
func (db *DB) Read(ctx context.Context, slots []string, part backend.Part, visit backend.Visit) error {
	names := make([][]byte, len(slots))
	for i, slot := range slots {
		names[i] = []byte(slot)
	}
	rows, err := collect(ctx, db, scanSlot, db.sql.read[part], names)
	if err != nil {
		return err
	}
	return visitRows(rows, visit)
}

// ReadRevision implements [backend.Backend].
func (db *DB) ReadRevision(ctx context.Context, slot string, number uint64, use func([]byte) error) error {
	found, err := collect(ctx, db, pgx.RowTo[[]byte], db.sql.revision, []byte(slot), int64(number))
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return backend.ErrNoRevision
	}
	return use(found[0])
}
