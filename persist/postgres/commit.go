package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/carryover-go/carryover/persist/backend"
)

var (
	errLocked      = errors.New("another transaction has the slot's row locked, so nothing was stored")
	errNumbersUsed = errors.New("an erased slot may have had the new slot's revision numbers")
	errReadOnly    = fmt.Errorf("%w: the database was opened by OpenReadOnly", fs.ErrPermission)
)

// replyGrace is how long a commit that has been sent waits for its reply after the
// context has ended. Hanging up at once would leave the outcome unknown.
const replyGrace = 200 * time.Millisecond

// Commit implements [backend.Backend]. Nothing was stored if it returns any error
// but [backend.ErrUncertain].
func (db *DB) Commit(ctx context.Context, writes []backend.Write) error {
	if db.readOnly {
		return errReadOnly
	}
	for {
		c := db.newCommit(writes)
		err := retry(ctx, func() error { return db.send(ctx, c) })
		if lost, ok := errors.AsType[lostReply](err); ok {
			return db.lookUp(ctx, writes, c, lost)
		}
		if !errors.Is(err, errNumbersUsed) {
			return err
		}
		highest, err := collect(ctx, db, pgx.RowTo[int64], db.qualify(selectHighestErased))
		if err != nil {
			return err
		}
		db.highestErased.Store(highest[0])
	}
}

// commit is a statement with its arguments.
type commit struct {
	sql  string
	args []any
	// isUsual means that it touches no piece and erases nothing. Any other is planned
	// each time, since the best plan depends on how many pieces there are.
	isUsual bool
}

// send tries a commit. When two servers create one slot at the same time, the slower
// gets a unique violation, and its next try sees the slot and returns a conflict. A
// violation that keeps coming back has some other cause, and is returned.
func (db *DB) send(ctx context.Context, c commit) error {
	const tries = 3
	var err error
	for range tries {
		err = db.sendOnce(ctx, c)
		if code(err) != uniqueViolation {
			break
		}
	}
	return err
}

func (db *DB) sendOnce(ctx context.Context, c commit) error {
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	ctx, cancel := withGrace(ctx, replyGrace)
	defer cancel()

	var verdict string
	run := db.queryAfresh
	if c.isUsual {
		run = db.query
	}
	err = run(ctx, conn, c.sql, c.args, func(rows pgx.Rows) (err error) {
		verdict, err = pgx.CollectExactlyOneRow(rows, pgx.RowTo[string])
		return err
	})
	switch {
	case err != nil && mayHaveCommitted(err):
		return lostReply{err}
	case err != nil:
		return err
	case verdict == "stored":
		return nil
	case verdict == "locked":
		return errLocked
	case verdict == "renumber":
		return errNumbersUsed
	}
	return backend.ErrConflict
}

// mayHaveCommitted reports whether a transaction can have committed in spite of err.
// An ERROR from the server means that it rolled back. A FATAL one can come after the
// commit, and so can a pooler's report that it lost the server.
func mayHaveCommitted(err error) bool {
	reply, ok := errors.AsType[*pgconn.PgError](err)
	return !ok || reply.SeverityUnlocalized != "ERROR" || strings.HasPrefix(reply.Code, connectionExceptions)
}

// withGrace returns a context that ends some time after ctx does.
func withGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	if ctx.Done() == nil {
		return ctx, func() {}
	}
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

// newCommit numbers the writes, and makes the arguments of their statement: an array
// for each column of the slots, of the revisions to drop, and of those to add.
func (db *DB) newCommit(writes []backend.Write) commit {
	highestErased := db.highestErased.Load()
	extraSQL := ""
	var (
		slots, records, droppedSlots, addedSlots, addedData [][]byte
		expects, stamps, newests, fingerprints              []int64
		droppedNumbers, addedNumbers                        []int64
		versions, headerSizes                               []int32
	)
	for i := range writes {
		w := &writes[i]
		last := cmp.Or(w.Expect, uint64(highestErased))
		w.Number(func() uint64 {
			last++
			return last
		})
		slot := []byte(w.Record.Slot)
		record, _ := w.Record.MarshalBinary() // which never fails
		newest, _ := w.Record.Newest()        // which is zero for a deleted slot
		if w.Erase {
			extraSQL, record = eraseSlots, nil
		}

		slots = append(slots, slot)
		expects = append(expects, int64(w.Expect))
		stamps = append(stamps, int64(w.Record.Stamp))
		newests = append(newests, int64(newest.Number))
		versions = append(versions, int32(newest.Version))
		fingerprints = append(fingerprints, int64(newest.Fingerprint))
		records = append(records, record)

		for _, number := range w.Drop {
			droppedSlots = append(droppedSlots, slot)
			droppedNumbers = append(droppedNumbers, int64(number))
		}
		for j, entry := range w.Added() {
			addedSlots = append(addedSlots, slot)
			addedNumbers = append(addedNumbers, int64(entry.Number))
			headerSizes = append(headerSizes, int32(entry.HeaderSize))
			addedData = append(addedData, w.Add[j])
		}
	}
	args := []any{
		slots, expects, stamps, newests, versions, fingerprints, records,
		droppedSlots, droppedNumbers,
		addedSlots, addedNumbers, headerSizes, addedData,
	}
	pieces := pieceArgs(writes)
	if pieces != nil {
		extraSQL += changePieces
	}
	switch {
	case extraSQL != "":
		return commit{sql: db.qualify(commitAny(extraSQL)), args: slices.Concat(args, []any{highestErased}, pieces)}
	case slices.Contains(expects, 0):
		return commit{sql: db.sql.commitAny, args: append(args, highestErased), isUsual: true}
	}
	return commit{sql: db.sql.commitUpdates, args: args, isUsual: true}
}
