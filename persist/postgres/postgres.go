// Package postgres keeps saves in a PostgreSQL database, for an online game:
//
//	db, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"))
//	...
//	saves, err := carryover.Open(schema, &carryover.Options{Backend: db})
//
// Any number of servers may share one database, directly or through PgBouncer.
// docs/postgres.md gives the guarantees, the tables and the rights that they need.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/carryover-go/carryover/internal/pgurl"
	"github.com/carryover-go/carryover/persist/internal/fault"
)

// DB is a database of saves, and a persist.Backend. It is safe for concurrent use.
type DB struct {
	pool     *pgxpool.Pool
	name     string
	ownsPool bool
	readOnly bool

	// mode is how statements are sent, which depends on whether there is a pooler.
	// unpreparedMode is for those that PostgreSQL should plan each time.
	mode, unpreparedMode pgx.QueryExecMode
	// schema is the quoted name of the schema that has the tables.
	schema string
	sql    statements

	// highestErased is as a commit last found it. selectHighestErased says what it is for.
	highestErased atomic.Int64
}

// Open connects to the database at a postgres:// URL, and creates the tables if
// they are missing. No error holds the password.
func Open(ctx context.Context, url string) (*DB, error) { return open(ctx, url, false) }

// OpenReadOnly is [Open] for a tool that only reads. It writes nothing, and a
// database without the tables has no slots.
func OpenReadOnly(ctx context.Context, url string) (*DB, error) { return open(ctx, url, true) }

func open(ctx context.Context, url string, readOnly bool) (*DB, error) {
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
	db := &DB{pool: pool, name: name, ownsPool: true, readOnly: readOnly}
	if err := db.start(ctx); err != nil {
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
	if err := db.start(ctx); err != nil {
		return nil, fault.In(db.name, err)
	}
	return db, nil
}

// start learns how to talk to the server, and makes sure of the tables.
func (db *DB) start(ctx context.Context) error {
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()

	var schema *string
	var process uint32
	err = conn.QueryRow(ctx, `SELECT current_schema(), pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&schema, &process)
	if err != nil {
		return err
	}
	if schema == nil {
		return errors.New("the search_path has no schema that exists and that this role may use; create one, or grant USAGE on it")
	}
	db.schema = pgx.Identifier{*schema}.Sanitize()
	db.sql = db.newStatements()

	// A named prepared statement belongs to one server connection, and a pooler may give
	// each transaction a different one. A pooler shows itself by greeting its client
	// with a process id of its own making.
	config := conn.Conn().Config()
	hasPooler := process != conn.Conn().PgConn().PID()
	db.mode, db.unpreparedMode = config.DefaultQueryExecMode, unpreparedMode(config)
	if hasPooler {
		db.mode = db.unpreparedMode
	}
	return db.ensureTables(ctx, conn.Conn())
}

// unpreparedMode returns the quickest way to send a statement without naming it.
func unpreparedMode(config *pgx.ConnConfig) pgx.QueryExecMode {
	switch {
	case config.DefaultQueryExecMode == pgx.QueryExecModeSimpleProtocol:
		return pgx.QueryExecModeSimpleProtocol
	case config.DescriptionCacheCapacity > 0:
		return pgx.QueryExecModeCacheDescribe
	}
	return pgx.QueryExecModeExec
}

// String gives the URL without its password or options.
func (db *DB) String() string { return db.name }

// Close closes the connections that [Open] made.
func (db *DB) Close() error {
	if db.ownsPool {
		db.pool.Close()
	}
	return nil
}
