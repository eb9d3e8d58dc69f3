package postgres

import (
	"context"
	"errors"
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

// createPieces is apart because a database of an earlier release lacks only this table.
const createPieces = `CREATE TABLE carryover_pieces (
  slot bytea,
  id bytea,
  data bytea NOT NULL,
  PRIMARY KEY (slot, id)
);
ALTER TABLE carryover_pieces ALTER data SET STORAGE EXTERNAL;
`

// qualify puts the schema before the name of each table in a statement. Without it,
// PostgreSQL would go on along the search_path and find another game's tables.
func (db *DB) qualify(sql string) string {
	return strings.ReplaceAll(sql, " carryover_", " "+db.schema+".carryover_")
}

// statements has the SQL of the frequent calls, qualified once.
type statements struct {
	commitUpdates, commitAny     string
	list, read                   [len(selectSlots)]string // by backend.Part
	revision, pieces, listPieces string
}

func (db *DB) newStatements() statements {
	s := statements{
		revision:      db.qualify(selectRevision),
		commitUpdates: db.qualify(commitUpdates),
		commitAny:     db.qualify(commitAny("")),
		pieces:        db.qualify(selectPieces),
		listPieces:    db.qualify(listPieces),
	}
	for part, start := range selectSlots {
		s.list[part] = db.qualify(start + ` WHERE slot >= $1 AND slot < $2 ORDER BY slot LIMIT $3`)
		s.read[part] = db.qualify(start + ` WHERE slot = ANY($1)`)
	}
	return s
}

// ensureTables creates what is missing, and needs no right to do so if nothing is.
func (db *DB) ensureTables(ctx context.Context, conn *pgx.Conn) error {
	ddl, err := db.missingTables(ctx, conn)
	if err != nil || ddl == "" || db.readOnly {
		return err
	}
	err = pgx.BeginTxFunc(ctx, conn, beginCreating, func(tx pgx.Tx) error {
		ddl, err := db.missingTables(ctx, tx.Conn())
		if err == nil && ddl != "" {
			_, err = tx.Exec(ctx, ddl)
		}
		return err
	})
	if code(err) == insufficientPrivilege {
		return fmt.Errorf("%w; this role may not create the missing tables, so have their owner run this, "+
			"and grant the role SELECT, INSERT, UPDATE and DELETE on them:\n%s", err, ddl)
	}
	return err
}

// beginCreating makes servers that start together take turns, so that all but the first
// find the tables. One that vanishes holds the lock only until the timeout.
var beginCreating = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL idle_in_transaction_session_timeout = '10s';
	SELECT pg_advisory_xact_lock(hashtext('carryover_layout'))`}

// selectTables gives the schema's tables of ours, and whether the role may write to each.
const selectTables = `SELECT relname::text, has_table_privilege(oid, 'INSERT') FROM pg_class
	WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
		AND relname IN ('carryover_layout', 'carryover_slots', 'carryover_pieces')`

// missingTables returns the SQL that creates the tables which this role needs and the
// database lacks. It refuses a newer layout.
func (db *DB) missingTables(ctx context.Context, conn *pgx.Conn) (ddl string, err error) {
	var table string
	var mayWrite bool
	writable := map[string]bool{}
	rows, _ := conn.Query(ctx, selectTables, db.unpreparedMode) // ForEachRow returns its error
	_, err = pgx.ForEachRow(rows, []any{&table, &mayWrite}, func() error {
		writable[table] = mayWrite
		return nil
	})
	if _, exists := writable["carryover_layout"]; err != nil || !exists {
		return db.qualify(createTables + createPieces), err
	}

	var found int
	err = conn.QueryRow(ctx, db.qualify(`SELECT coalesce(max(layout), 1) FROM carryover_layout`), db.unpreparedMode).Scan(&found)
	mayWritePieces, hasPieces := writable["carryover_pieces"]
	switch {
	case err != nil:
		return "", err
	case found > layout:
		return "", fmt.Errorf("%w: the tables have layout %d and this build knows up to %d; update the game or tool", snapshot.ErrNewerFormat, found, layout)
	case db.readOnly || !writable["carryover_slots"]:
		return "", nil
	case !hasPieces:
		return db.qualify(createPieces), nil
	case !mayWritePieces: // Better to say so now than at a player's first large save.
		return "", errors.New("this role may write saves but not their pieces; grant it SELECT, INSERT, UPDATE and DELETE on carryover_pieces")
	}
	return "", nil
}
