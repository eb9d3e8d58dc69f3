package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/carryover-go/carryover/persist/backend"
)

// selects are the starts of a query for slots, by the part asked for.
var selects = [...]string{
	backend.RecordOnly: `SELECT slot, stamp, record, NULL::bytea FROM carryover_slots s `,
	backend.Header: `SELECT slot, stamp, record, (SELECT substring(data FOR header_size) FROM carryover_revisions r
		WHERE r.slot = s.slot AND number = newest) FROM carryover_slots s `,
	backend.Whole: `SELECT slot, stamp, record, (SELECT data FROM carryover_revisions r
		WHERE r.slot = s.slot AND number = newest) FROM carryover_slots s `,
}

type row struct {
	Slot         []byte
	Stamp        uint64
	Record, Data []byte
}

// visit reads all the rows before it visits any, so that it can start again.
func (db *DB) visit(ctx context.Context, visit backend.Visit, query string, args ...any) (n int, err error) {
	var found []row
	err = retry(ctx, func() error {
		rows, _ := db.pool.Query(ctx, query, args...) // CollectRows returns its error
		found, err = pgx.CollectRows(rows, pgx.RowToStructByPos[row])
		return err
	})
	for i := 0; i < len(found) && err == nil; i++ {
		record := backend.Record{Stamp: found[i].Stamp}
		if err := record.UnmarshalBinary(found[i].Record); err != nil {
			return 0, fmt.Errorf("slot %q: %w", found[i].Slot, err)
		}
		err = visit(record, found[i].Data)
	}
	return len(found), err
}

// List implements [backend.Backend].
func (db *DB) List(ctx context.Context, after string, part backend.Part, visit backend.Visit) (more bool, err error) {
	size := 1000
	if part == backend.Whole {
		size = 100
	}
	n, err := db.visit(ctx, visit, selects[part]+`WHERE slot > $1 ORDER BY slot LIMIT $2`, []byte(after), size)
	return n == size, err
}

// Read implements [backend.Backend].
func (db *DB) Read(ctx context.Context, slots []string, part backend.Part, visit backend.Visit) error {
	names := make([][]byte, len(slots))
	for i, slot := range slots {
		names[i] = []byte(slot)
	}
	_, err := db.visit(ctx, visit, selects[part]+`WHERE slot = ANY($1)`, names)
	return err
}

// ReadRevision implements [backend.Backend].
func (db *DB) ReadRevision(ctx context.Context, slot string, number uint64, use func([]byte) error) error {
	var data []byte
	err := retry(ctx, func() error {
		return db.pool.QueryRow(ctx, `SELECT data FROM carryover_revisions WHERE slot = $1 AND number = $2`, []byte(slot), int64(number)).Scan(&data)
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return backend.ErrNoRevision
	} else if err != nil {
		return err
	}
	return use(data)
}
