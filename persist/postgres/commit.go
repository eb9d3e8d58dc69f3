package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/carryover-go/carryover/persist/backend"
)

// Commit implements [backend.Backend].
func (db *DB) Commit(ctx context.Context, writes []backend.Write) error {
	var c columns
	for i := range writes {
		c.add(&writes[i])
	}
	var tx pgx.Tx
	err := retry(ctx, func() (err error) {
		if tx, err = db.pool.Begin(ctx); err != nil {
			return err
		}
		if err = tx.SendBatch(ctx, c.batch()).Close(); err != nil {
			_ = tx.Rollback(ctx) // if that fails the connection is closed, to the same effect
		}
		return err
	})
	if err == nil {
		if err = tx.Commit(ctx); err != nil && (code(err) == "" || isDown(err)) {
			return fmt.Errorf("%w: %w", backend.ErrUncertain, err)
		}
	}
	const rolledBack = "40" // the class of deadlocks and serialization failures
	if c := code(err); c == uniqueViolation || strings.HasPrefix(c, rolledBack) {
		return backend.ErrConflict
	}
	return err
}

// columns is the rows of a commit, as the arrays that its statements take.
type columns struct {
	slots, records, created               [][]byte
	expects, stamps, newest, fingerprints []int64
	versions, headerSizes                 []int
	addedSlots, addedData, droppedSlots   [][]byte
	addedNumbers, droppedNumbers          []int64
}

func (c *columns) add(w *backend.Write) {
	slot, last := []byte(w.Record.Slot), w.Expect
	w.Number(func() uint64 { last++; return last })
	record, _ := w.Record.MarshalBinary()
	newest, _ := w.Record.Newest()
	c.slots, c.records, c.expects, c.stamps = append(c.slots, slot), append(c.records, record), append(c.expects, int64(w.Expect)), append(c.stamps, int64(last))
	c.newest, c.versions, c.fingerprints = append(c.newest, int64(newest.Number)), append(c.versions, newest.Version), append(c.fingerprints, int64(newest.Fingerprint))
	if w.Expect == 0 {
		c.created = append(c.created, slot)
	}
	for i, e := range w.Added() {
		c.addedSlots, c.addedNumbers = append(c.addedSlots, slot), append(c.addedNumbers, int64(e.Number))
		c.addedData, c.headerSizes = append(c.addedData, w.Add[i]), append(c.headerSizes, e.HeaderSize)
	}
	for _, number := range w.Drop {
		c.droppedSlots, c.droppedNumbers = append(c.droppedSlots, slot), append(c.droppedNumbers, int64(number))
	}
}

// batch is sent in one round trip. Each statement also names its slots with ANY,
// which makes the planner use the index however small it takes the table to be.
func (c *columns) batch() *pgx.Batch {
	b := new(pgx.Batch)
	if len(c.created) > 0 {
		b.Queue(`INSERT INTO carryover_slots SELECT unnest($1::bytea[]), 0, 0, 0, 0, ''`, c.created)
		b.Queue(`INSERT INTO carryover_claims SELECT unnest($1::bytea[]) ON CONFLICT DO NOTHING`, c.created)
	}
	if len(c.slots) > 1 { // in one order, so that two commits do not deadlock
		b.Queue(`SELECT FROM carryover_slots WHERE slot = ANY($1) ORDER BY slot FOR NO KEY UPDATE`, c.slots)
	}
	b.Queue(`UPDATE carryover_slots s SET (stamp, newest, version, fingerprint, record) = (w.stamp, w.newest, w.version, w.fingerprint, w.record)
		FROM unnest($1::bytea[], $2::bigint[], $3::bigint[], $4::bigint[], $5::integer[], $6::bigint[], $7::bytea[])
			w(slot, expect, stamp, newest, version, fingerprint, record)
		WHERE s.slot = ANY($1) AND s.slot = w.slot AND s.stamp = w.expect`,
		c.slots, c.expects, c.stamps, c.newest, c.versions, c.fingerprints, c.records).Exec(func(tag pgconn.CommandTag) error {
		if tag.RowsAffected() != int64(len(c.slots)) {
			return backend.ErrConflict
		}
		return nil
	})
	if len(c.droppedSlots) > 0 {
		b.Queue(`DELETE FROM carryover_revisions WHERE slot = ANY($1) AND (slot, number) IN (SELECT * FROM unnest($1::bytea[], $2::bigint[]))`,
			c.droppedSlots, c.droppedNumbers)
	}
	if len(c.addedSlots) > 0 {
		b.Queue(`INSERT INTO carryover_revisions SELECT * FROM unnest($1::bytea[], $2::bigint[], $3::integer[], $4::bytea[])`,
			c.addedSlots, c.addedNumbers, c.headerSizes, c.addedData)
	}
	return b
}
