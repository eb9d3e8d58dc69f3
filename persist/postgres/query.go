package postgres

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// querier is a pool, or one connection of it.
type querier interface {
	Query(context.Context, string, ...any) (pgx.Rows, error)
	SendBatch(context.Context, *pgx.Batch) pgx.BatchResults
}

// planOnce makes PostgreSQL plan a prepared statement once, and by the indexes. Left
// alone it plans one that takes an array at every call, which costs more than running
// it, and a plan kept from when the tables were small would scan them. A bitmap
// scan would keep visiting a busy slot's pruned revisions until the next vacuum. With a
// million slots a list looks costly enough to compile, which takes fifty times as long. The
// settings end with the transaction, so the game's own queries never see them.
const planOnce = `SELECT set_config('plan_cache_mode', 'force_generic_plan', true),
	set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true), set_config('jit', 'off', true)`

// query runs a statement that finds its rows by key, as one transaction and in one
// round trip. It returns nil only once that transaction has committed.
func (db *DB) query(ctx context.Context, q querier, sql string, args []any, read func(pgx.Rows) error) error {
	if db.mode != pgx.QueryExecModeCacheStatement {
		return db.queryAfresh(ctx, q, sql, args, read)
	}
	var batch pgx.Batch
	batch.Queue(planOnce)
	batch.Queue(sql, args...).Query(read)
	return q.SendBatch(ctx, &batch).Close()
}

// queryAfresh is query with a plan made for these arguments.
func (db *DB) queryAfresh(ctx context.Context, q querier, sql string, args []any, read func(pgx.Rows) error) error {
	rows, err := q.Query(ctx, sql, append([]any{db.unpreparedMode}, args...)...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return read(rows)
}

// These are PostgreSQL's error codes.
const (
	uniqueViolation       = "23505"
	serializationFailure  = "40001"
	deadlockDetected      = "40P01"
	insufficientPrivilege = "42501"
	undefinedTable        = "42P01"
	tooManyConnections    = "53300"
	lockNotAvailable      = "55P03"

	connectionExceptions = "08"   // a class of codes
	shutdowns            = "57P0" // another
)

// code returns the error code that the server sent, or "" if it sent none.
func code(err error) string {
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		return cause.Code
	}
	return ""
}

// isTransient reports whether trying again may succeed: a connection broke, the
// server is restarting, or another transaction was in the way.
func isTransient(err error) bool {
	switch c := code(err); c {
	case serializationFailure, deadlockDetected, lockNotAvailable, tooManyConnections:
		return true
	case "":
		_, isNetwork := errors.AsType[net.Error](err)
		return isNetwork || errors.Is(err, errLocked) ||
			errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
	default:
		return strings.HasPrefix(c, connectionExceptions) || strings.HasPrefix(c, shutdowns)
	}
}

const (
	// patience is how long a call goes on trying, unless its context ends first.
	patience     = 30 * time.Second
	longestPause = 100 * time.Millisecond
)

// retry calls try until its error is not transient. It holds no connection between
// the calls. The pauses are random, so that two callers that collided do not keep step.
func retry(ctx context.Context, try func() error) error {
	start := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		err := try()
		if err == nil || !isTransient(err) || time.Since(start) > patience {
			return err
		}
		select {
		case <-ctx.Done():
			if errors.Is(err, ctx.Err()) {
				return err
			}
			return errors.Join(ctx.Err(), err)
		case <-time.After(pause/2 + rand.N(pause/2)):
		}
	}
}
