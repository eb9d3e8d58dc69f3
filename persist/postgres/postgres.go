// Package postgres keeps saves in a PostgreSQL database, for an online game:
//
//	db, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"))
//	...
//	saves, err := carryover.Open(schema, &carryover.Options{Backend: db})
//
// Any number of servers may share one database. docs/back-ends.md gives the
// tables, a rolling deploy and sizes.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/carryover-go/carryover/internal/pgurl"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// DB is a database of saves, and a persist.Backend. It is safe for concurrent use.
type DB struct {
	pool *pgxpool.Pool
	name string
	owns bool // the pool
}

// Open connects to the database at a postgres:// URL, and creates the tables if
// they are missing. No error holds the password.
func Open(ctx context.Context, url string) (*DB, error) {
	if !pgurl.Is(url) {
		return nil, errors.New("a database's URL begins with postgres://")
	}
	name, err := pgurl.Name(url)
	if err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // which quotes the URL
		return nil, fault.In(name, errors.New("the URL's port or one of its options is not valid"))
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, fault.In(name, err)
	}
	db := &DB{pool, name, true}
	if err := db.prepare(ctx); err != nil {
		pool.Close()
		return nil, fault.In(name, err)
	}
	return db, nil
}

// New is [Open] on the game's own pool, which Close leaves open. The tables are
// in the first schema of its search_path.
func New(ctx context.Context, pool *pgxpool.Pool) (*DB, error) {
	config := pool.Config().ConnConfig
	db := &DB{pool: pool, name: fmt.Sprintf("postgres://%s@%s:%d/%s", config.User, config.Host, config.Port, config.Database)}
	if err := db.prepare(ctx); err != nil {
		return nil, fault.In(db.name, err)
	}
	return db, nil
}

// String gives the URL without its password or options.
func (db *DB) String() string { return db.name }

// Close closes the connections that [Open] made.
func (db *DB) Close() error {
	if db.owns {
		db.pool.Close()
	}
	return nil
}

const layout = 1

// Names are bytea, so that they sort by their bytes and may hold a NUL. A claim
// locks a row of a table of its own, so that no player waits for a migration.
const tables = `
CREATE TABLE carryover_slots (slot bytea PRIMARY KEY, stamp bigint NOT NULL, newest bigint NOT NULL,
	version integer NOT NULL, fingerprint bigint NOT NULL, record bytea NOT NULL) WITH (fillfactor = 70);
CREATE TABLE carryover_revisions (slot bytea, number bigint, header_size integer NOT NULL, data bytea NOT NULL, PRIMARY KEY (slot, number));
ALTER TABLE carryover_revisions ALTER data SET STORAGE EXTERNAL;
CREATE TABLE carryover_claims (slot bytea PRIMARY KEY);
CREATE TABLE carryover_layout (layout integer NOT NULL);
INSERT INTO carryover_layout VALUES (1)`

// prepare needs no right to create tables if they are there.
func (db *DB) prepare(ctx context.Context) error {
	var found int
	read := func(q interface {
		QueryRow(context.Context, string, ...any) pgx.Row
	}) error {
		return q.QueryRow(ctx, `SELECT max(layout) FROM carryover_layout`).Scan(&found)
	}
	err := read(db.pool)
	if code(err) == undefinedTable {
		err = pgx.BeginFunc(ctx, db.pool, func(tx pgx.Tx) error {
			// Servers that start together take turns, and all but the first find the tables.
			if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('carryover_layout'))`); err != nil {
				return err
			}
			_, err := tx.Exec(ctx, tables)
			return err
		})
		if err == nil || code(err) == duplicateTable {
			err = read(db.pool)
		}
	}
	if err == nil && found > layout {
		return fmt.Errorf("%w: the tables have layout %d and this build knows up to %d; update the game or tool", snapshot.ErrNewerFormat, found, layout)
	}
	return err
}

// PostgreSQL's error codes.
const (
	undefinedTable  = "42P01"
	duplicateTable  = "42P07"
	uniqueViolation = "23505"
)

func code(err error) string {
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		return cause.Code
	}
	return ""
}

// isDown reports whether err is from a connection that broke, or from a server
// that is stopping or starting.
func isDown(err error) bool {
	if c := code(err); c != "" {
		return strings.HasPrefix(c, "08") || strings.HasPrefix(c, "57P0")
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// patience is how long a call waits for a server that is down, as for a restart.
const patience = 30 * time.Second

// retry calls try, which must be safe to repeat, until the server answers.
func retry(ctx context.Context, try func() error) error {
	for start, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := try()
		if !isDown(err) || time.Since(start) > patience {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(pause):
		}
	}
}
