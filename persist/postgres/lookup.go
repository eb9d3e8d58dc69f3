package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
)

// lostReply means that a commit was sent, and that its outcome did not come back. It
// does not unwrap, so that nothing takes it for an error that is safe to retry.
type lostReply struct{ cause error }

func (e lostReply) Error() string { return e.cause.Error() }

// lookUpGrace is how long the look-up of a lost reply goes on after the context has ended.
const lookUpGrace = time.Second

// lookUp finds out what became of a commit whose reply was lost.
//
// Reading the slots would not settle it, because the commit may still be on its way.
// So lookUp sends it again. Both copies expect the same stamps, so at most one of them
// can be stored. If the second is refused as a conflict, the stamps have moved for
// good, and the records tell whether it was the first copy that moved them.
func (db *DB) lookUp(ctx context.Context, writes []backend.Write, c commit, lost lostReply) error {
	ctx, cancel := withGrace(ctx, lookUpGrace)
	defer cancel()
	err := retry(ctx, func() error {
		err := db.send(ctx, c)
		if again, ok := errors.AsType[lostReply](err); ok {
			return again.cause
		}
		return err
	})
	if errors.Is(err, errNumbersUsed) {
		return backend.ErrConflict // The first copy had the same numbers.
	}
	if errors.Is(err, backend.ErrConflict) {
		err = db.findWrites(ctx, writes)
	}
	if err == nil || errors.Is(err, backend.ErrConflict) {
		return err
	}
	// The causes are only text here. A caller that retries on a deadline must not
	// retry this.
	return fmt.Errorf("%w: the reply to the commit was lost (%s) and looking it up failed (%s); load the slot to see what it holds",
		backend.ErrUncertain, lost.Error(), err.Error())
}

// findWrites returns nil if the writes were stored, and ErrConflict if they were not.
// A commit is atomic, so the first slot that gives an answer answers for them all.
func (db *DB) findWrites(ctx context.Context, writes []backend.Write) error {
	slots := make([]string, len(writes))
	for i := range writes {
		slots[i] = writes[i].Record.Slot
	}
	current := map[string]backend.Record{}
	err := db.Read(ctx, slots, backend.RecordOnly, func(r backend.Record, _ []byte) error {
		current[r.Slot] = r
		return nil
	})
	if err != nil {
		return err
	}
	for i := range writes {
		stored, known := wasStored(&writes[i], current[slots[i]])
		switch {
		case known && stored && len(writes[i].Add) == 0:
			return db.findPieces(ctx, &writes[i])
		case known && stored:
			return nil
		case known:
			return backend.ErrConflict
		}
	}
	return errors.New("later writes have left no trace of it")
}

// findPieces returns ErrConflict unless the slot has every piece that w adds. A write
// that only stages pieces does not name its writer, so another server's has the same record.
func (db *DB) findPieces(ctx context.Context, w *backend.Write) error {
	if len(w.AddPieces) == 0 {
		return nil
	}
	ids := make([]backend.PieceID, len(w.AddPieces))
	for i, piece := range w.AddPieces {
		ids[i] = piece.ID
	}
	found := 0
	err := db.ReadPieces(ctx, w.Record.Slot, ids, func(int, []byte) error {
		found++
		return nil
	})
	if err == nil && found < len(ids) {
		return backend.ErrConflict
	}
	return err
}

// wasStored tells from a slot's present record whether w was one of its writes.
// Equal saves do not show that, since two servers can grant the same reward at once.
// Records do, because each names its writer.
func wasStored(w *backend.Write, now backend.Record) (stored, known bool) {
	switch {
	case w.Erase:
		return now.Stamp == 0, true
	case now.Stamp == 0: // It may have been stored, and then erased.
		return false, false
	case now.Stamp < w.Record.Stamp:
		return false, true
	case now.Stamp == w.Record.Stamp:
		ours, _ := w.Record.MarshalBinary()
		theirs, _ := now.MarshalBinary()
		return bytes.Equal(ours, theirs), true
	}
	return ancestry.Followed(w.Record, now)
}
