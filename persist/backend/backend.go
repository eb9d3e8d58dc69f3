// Package backend says what package persist needs from a place that keeps
// saves, as database/sql/driver does for database/sql. Only those who write a
// back end import it, and they test theirs with package backendtest.
//
// A back end stores one [Record] for each slot, the bytes of each revision and
// the pieces that revisions share, and changes them by compare-and-swap. It has no rules about what is kept or
// what may be saved over: those are in persist.
package backend

import (
	"context"
	"errors"
)

var (
	// ErrConflict means that a slot is no longer as the writer last saw it.
	ErrConflict = errors.New("the slot was saved by someone else")
	// ErrUncertain means that a commit may or may not have happened, as when the
	// connection broke before its answer came.
	ErrUncertain = errors.New("it is not known whether the save was stored")
	// ErrNoRevision means that the slot keeps no revision of that number.
	ErrNoRevision = errors.New("no such revision")
)

// Backend keeps records and revisions. It must be safe for concurrent use, except
// that Close is called once, with no other call under way.
type Backend interface {
	// ListPrefix visits one page of the records whose slot's name begins with prefix
	// and comes after the given one, in byte order, deleted slots included. The
	// page's size is the back end's choice, and is not zero if there are more.
	ListPrefix(ctx context.Context, prefix, after string, part Part, visit Visit) (more bool, err error)
	// Read visits the records of the given slots, which are distinct, in any
	// order. It passes over a slot that has no record.
	Read(ctx context.Context, slots []string, part Part, visit Visit) error
	// ReadRevision passes one revision's bytes to use, on the terms of [Visit],
	// or answers [ErrNoRevision].
	ReadRevision(ctx context.Context, slot string, number uint64, use func(data []byte) error) error
	PieceStore
	// Commit makes all the writes durable, or none. Their slots are distinct and
	// in byte order. It calls [Write.Number] on each, in place, and keeps none of
	// their memory.
	//
	// It answers [ErrConflict] if any slot's stamp is not the one expected. It
	// answers [ErrUncertain] if it cannot tell whether the commit happened. In both
	// cases persist reads the records again, recognises its own write if it is
	// there, and otherwise tries again.
	Commit(ctx context.Context, writes []Write) error
	// Close releases what the back end holds.
	Close() error
	// String names the place in errors. It must hold no secret.
	String() string
}

// Part is how much of each slot's newest revision a read asks for.
type Part int

const (
	// RecordOnly asks for none of it.
	RecordOnly Part = iota
	// Header asks for at least the first [Entry.HeaderSize] bytes. Give only those
	// if the rest is sure to be intact, and otherwise the whole revision, which
	// persist then checks.
	Header
	// Whole asks for all of it.
	Whole
)

// Visit receives a record, which is its to keep, with the bytes of the record's
// newest revision as of the same moment. The bytes are only lent for the call,
// and are nil if the back end has lost them. An error from it ends the read and
// is returned. It does not call the back end.
type Visit func(r Record, newest []byte) error

// Write replaces one slot's record.
type Write struct {
	// Expect is the [Record.Stamp] that the slot must have, or 0 for no record.
	Expect uint64
	// Record is to be stored, even with no entries, unless Erase is set.
	Record Record
	// Add has the bytes of the revisions that [Write.Added] describes.
	Add [][]byte
	// Drop has the numbers of the revisions to remove.
	Drop []uint64
	// AddPieces are to be stored with the slot. One that it has already is replaced.
	AddPieces []Piece
	// DropPieces are to be removed from it, if it has them.
	DropPieces []PieceID
	// DropAllPieces removes every piece that the slot has. It comes with each deletion.
	DropAllPieces bool
	// Erase removes the slot's record too, so that its name is no longer stored.
	// Record then has no entries, and Drop has all the slot's revisions.
	Erase bool
}

// PieceID names a piece among those of its slot. New ones mostly sort last.
type PieceID = [16]byte

// Piece is opaque bytes that the revisions of one slot share.
type Piece struct {
	ID   PieceID
	Data []byte
}

// PieceStore is the part of a [Backend] that reads pieces.
type PieceStore interface {
	// ReadPieces passes the bytes of a slot's pieces to use, each with its index in
	// ids, in any order and on the terms of [Visit]. The ids are distinct. It passes
	// over a piece that the slot does not have.
	ReadPieces(ctx context.Context, slot string, ids []PieceID, use func(i int, data []byte) error) error
	// ListPieces visits each piece that the slot has, with its length, in any order.
	ListPieces(ctx context.Context, slot string, visit func(id PieceID, size int) error) error
}

// Added returns the entries of the revisions to add, one for each of Add.
func (w *Write) Added() []Entry { return w.Record.Entries[len(w.Record.Entries)-len(w.Add):] }

// Number gives the added revisions their numbers, and the record its stamp. It
// calls next once for each, or once if there are none. Each result must be higher
// than the one before and than Expect, so that no slot has a number twice.
func (w *Write) Number(next func() uint64) {
	added := w.Added()
	if len(added) == 0 {
		w.Record.Stamp = next()
	}
	for i := range added {
		added[i].Number = next()
		w.Record.Stamp = added[i].Number
	}
}

// Sharer is a [Backend] on which many machines can share one migration.
type Sharer interface {
	// Count returns how many slots have revisions, and how many of those are outdated.
	Count(ctx context.Context, current Schema) (slots, outdated int, err error)
	// Claim takes the first n outdated slots after the given name, in byte order,
	// until release is called or the process dies. It passes over those that others
	// have taken, unless wait is true. A claim keeps out only other claims.
	Claim(ctx context.Context, current Schema, after string, n int, wait bool) (slots []string, release func(), err error)
}

// Schema is what a slot's newest [Entry] has if the slot is not outdated.
type Schema struct {
	Version     int
	Fingerprint uint64
}
