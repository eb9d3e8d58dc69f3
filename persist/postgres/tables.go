package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/carryover-go/carryover/persist/snapshot"
)

// layout is the number in carryover_layout. Earlier releases refuse a higher one,
// so it stays the same when a table or a column is added.
const layout = 1

// createTables is shown in docs/postgres.md. Names are bytea, so that they sort by
// their bytes and may hold a NUL. A claim locks a row of a table of its own, so that
// no player waits for a migration.
const createTables = `CREATE TABLE carryover_slots (
  slot bytea PRIMARY KEY,
  stamp bigint NOT NULL,
  newest bigint NOT NULL,
  version integer NOT NULL,
  fingerprint bigint NOT NULL,
  record bytea NOT NULL
) WITH (fillfactor = 70);
CREATE TABLE carryover_revisions (
  slot bytea,
  number bigint,
  header_size integer NOT NULL,
  data bytea NOT NULL,
  PRIMARY KEY (slot, number)
);
ALTER TABLE carryover_revisions ALTER data SET STORAGE EXTERNAL;
CREATE TABLE carryover_claims (slot bytea PRIMARY KEY);
CREATE TABLE carryover_layout (layout integer NOT NULL);
INSERT INTO carryover_layout VALUES (1);
`

// qualify puts the schema before the name of each table in a statement. Without it,
// PostgreSQL would go on along the search_path and find another game's tables.
func (db *DB) qualify(sql string) string {
	return strings.ReplaceAll(sql, " carryover_", " "+db.schema+".carryover_")
}

// statements has the SQL of the frequent calls, qualified once.
type statements struct {
	list, read                       [len(selectSlots)]string // by backend.Part
	revision, commit, commitAndErase string
}

func (db *DB) newStatements() statements {
	s := statements{
		revision:       db.qualify(selectRevision),
		commit:         db.qualify(commitWrites + selectVerdict),
		commitAndErase: db.qualify(commitWrites + eraseSlots + selectVerdict),
	}
	for part, start := range selectSlots {
		s.list[part] = db.qualify(start + ` WHERE slot >= $1 AND slot < $2 ORDER BY slot LIMIT $3`)
		s.read[part] = db.qualify(start + ` WHERE slot = ANY($1)`)
	}
	return s
}

// ensureTables needs no right to create tables if they are there.
func (db *DB) ensureTables(ctx context.Context, conn *pgx.Conn) error {
	err := db.checkLayout(ctx, conn)
	if code(err) != undefinedTable {
		return err
	}
	if db.readOnly {
		return nil
	}
	ddl := db.qualify(createTables)
	err = pgx.BeginTxFunc(ctx, conn, readCommitted, func(tx pgx.Tx) error {
		// Servers that start together take turns, and all but the first find the tables.
		// One that vanishes here holds the lock only until the timeout.
		_, err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = '10s';
			SELECT pg_advisory_xact_lock(hashtext('carryover_layout'));`+ddl)
		return err
	})
	switch {
	case code(err) == insufficientPrivilege:
		return missingTables{ddl, err}
	case err != nil && code(err) != duplicateTable:
		return err
	}
	return db.checkLayout(ctx, conn)
}

func (db *DB) checkLayout(ctx context.Context, conn *pgx.Conn) error {
	var found int
	err := conn.QueryRow(ctx, db.qualify(`SELECT coalesce(max(layout), 1) FROM carryover_layout`), pgx.QueryExecModeExec).Scan(&found)
	if err == nil && found > layout {
		return fmt.Errorf("%w: the tables have layout %d and this build knows up to %d; update the game or tool", snapshot.ErrNewerFormat, found, layout)
	}
	return err
}

// missingTables gives the SQL that the role was not allowed to run.
type missingTables struct {
	ddl   string
	cause error
}

func (e missingTables) Error() string {
	return fmt.Sprintf("the tables are missing and this role may not create them: %v; "+
		"have the database's owner run this, and grant the role SELECT, INSERT, UPDATE and DELETE on them:\n%s", e.cause, e.ddl)
}

func (e missingTables) Unwrap() error { return e.cause }
