package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/carryover-go/carryover/persist/backend"
)

const outdated = `newest <> 0 AND (version, fingerprint) <> ($1, $2)`

// Count implements [backend.Sharer].
func (db *DB) Count(ctx context.Context, current backend.Schema) (slots, behind int, err error) {
	sql := db.qualify(`SELECT count(*), count(*) FILTER (WHERE ` + outdated + `) FROM carryover_slots WHERE newest <> 0`)
	err = retry(ctx, func() error {
		return db.pool.QueryRow(ctx, sql, db.mode, current.Version, int64(current.Fingerprint)).Scan(&slots, &behind)
	})
	if db.lacksTables(err) {
		return 0, 0, nil
	}
	return slots, behind, err
}

// beginClaim has the server end a claim after a minute, in case the worker's machine
// has vanished without closing its connection. A worker that is only slow loses
// nothing by that: its commits are still compare-and-swap.
var beginClaim = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '1min'`}

// Claim implements [backend.Sharer]. It holds a connection until release.
func (db *DB) Claim(ctx context.Context, current backend.Schema, after string, n int, wait bool) (slots []string, release func(), err error) {
	if db.readOnly {
		return nil, nil, errReadOnly
	}
	if db.pool.Config().MaxConns < 3 {
		return nil, nil, errors.New("a migration needs a pool of at least 3 connections; raise pool_max_conns")
	}
	// The subquery keeps the plan to one walk of the claims' index, which stops at n.
	sql := db.qualify(`SELECT slot FROM carryover_claims c
		WHERE slot > $3 AND (SELECT ` + outdated + ` FROM carryover_slots s WHERE s.slot = c.slot)
		ORDER BY slot LIMIT $4 FOR NO KEY UPDATE`)
	if !wait {
		sql += ` SKIP LOCKED`
	}
	err = retry(ctx, func() error {
		tx, err := db.pool.BeginTx(ctx, beginClaim)
		if err != nil {
			return err
		}
		release = func() { _ = tx.Rollback(context.WithoutCancel(ctx)) }
		rows, _ := tx.Query(ctx, sql, db.mode, current.Version, int64(current.Fingerprint), []byte(after), n) // CollectRows returns its error
		slots, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
			var slot []byte
			err := row.Scan(&slot)
			return string(slot), err
		})
		if err != nil {
			release()
		}
		return err
	})
	return slots, release, err
}
