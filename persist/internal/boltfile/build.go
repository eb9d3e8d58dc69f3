package boltfile

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"os"

	"go.etcd.io/bbolt"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/internal/record"
)

// create makes an empty save file at path, whole or not at all. It fails with
// [os.ErrExist] if there is anything of that name.
func create(path string, keep int) error {
	file, err := disk.CreateTemp(path)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := build(file, newHead(keep), func(*builder) error { return nil }); err != nil {
		return err
	}
	return disk.Publish(file.Name(), path)
}

func newHead(keep int) record.Head {
	var id [8]byte
	rand.Read(id[:])
	return record.Head{Origin: record.Origin{File: binary.BigEndian.Uint64(id[:])}, Keep: keep}
}

// builder fills a file that nobody else can see yet, in transactions of bounded
// size.
type builder struct {
	db   *bbolt.DB
	tx   *tx
	size int // of what tx holds

	// waiting are pieces of waitingSlot that do not fill a pack yet.
	waiting     []backend.Piece
	waitingSlot string
	waitingSize int
}

// build makes the empty file a save file with head's id, counter, format and
// Keep, and whatever fill adds, syncs it and closes it.
func build(file *os.File, head record.Head, fill func(*builder) error) (err error) {
	db, err := openBolt(file, bbolt.Options{NoSync: true, Timeout: DefaultWait})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(fault.Bare(err), db.Close()) }()
	db.AllocSize = 0 // leave no slack at the end

	b := &builder{db: db}
	head.Sum = 0
	if err := b.begin(head); err != nil {
		return err
	}
	defer func() { _ = b.tx.bolt.Rollback() }() // Close would wait for it
	if err := fill(b); err != nil {
		return err
	}
	if err := b.finishPack(); err != nil {
		return err
	}
	if err := b.tx.commit(); err != nil {
		return err
	}
	return db.Sync()
}

func (b *builder) begin(head record.Head) error {
	bolt, err := b.db.Begin(true)
	if err != nil {
		return err
	}
	for _, name := range []string{headBucket, slotBucket, revisionBucket} {
		if _, err := bolt.CreateBucketIfNotExists([]byte(name)); err != nil {
			return errors.Join(err, bolt.Rollback())
		}
	}
	b.tx, b.size = newTx(bolt, head), 0
	b.tx.slots.FillPercent = 1 // keys come in order
	return nil
}

// reserve makes room for size more bytes, by committing if there is none.
func (b *builder) reserve(size int) error {
	const batch, overhead = 4 << 20, 512
	if b.size > batch {
		if err := b.tx.commit(); err != nil {
			return err
		}
		if err := b.begin(b.tx.head); err != nil {
			return err
		}
	}
	b.size += size + overhead
	return nil
}

// addSlot stores a copy of a slot's record.
func (b *builder) addSlot(name string, stored []byte) error {
	if err := b.reserve(len(stored)); err != nil {
		return err
	}
	return b.tx.putSlot(name, bytes.Clone(stored))
}

// addRevision stores a copy of a revision's record.
func (b *builder) addRevision(number uint64, stored []byte) error {
	if err := b.reserve(len(stored)); err != nil {
		return err
	}
	return b.tx.putRevision(number, bytes.Clone(stored))
}

// addPiece stores a copy of a piece. Those of one slot come together, by rising ID.
func (b *builder) addPiece(slot string, piece backend.Piece) error {
	if slot != b.waitingSlot || len(b.waiting) == mostPackPieces || b.waitingSize >= mostPackBytes {
		if err := b.finishPack(); err != nil {
			return err
		}
	}
	b.waiting = append(b.waiting, backend.Piece{ID: piece.ID, Data: bytes.Clone(piece.Data)})
	b.waitingSlot = slot
	b.waitingSize += len(piece.Data)
	return nil
}

func (b *builder) finishPack() error {
	if len(b.waiting) == 0 {
		return nil
	}
	if err := b.reserve(b.waitingSize); err != nil {
		return err
	}
	err := b.tx.putPack(b.waitingSlot, b.waiting)
	b.waiting, b.waitingSize = b.waiting[:0], 0
	return err
}

// addAll copies all that another file holds, if none of it is damaged. Slot and
// revision records keep their bytes, and pieces are packed anew.
func (b *builder) addAll(from *tx) error {
	if err := from.check(pieces.Verify); err != nil {
		return err
	}
	err := from.slots.ForEach(func(name, stored []byte) error { return b.addSlot(string(name), stored) })
	if err != nil {
		return err
	}
	err = from.eachPack(nil, func(p *pack) error {
		for _, piece := range p.appendKept(nil) {
			if err := b.addPiece(p.Slot, piece); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return from.revisions.ForEachBucket(func(key []byte) error {
		number := binary.BigEndian.Uint64(key)
		return b.addRevision(number, from.revision(number))
	})
}
