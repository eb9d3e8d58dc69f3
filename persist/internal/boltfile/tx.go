package boltfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"go.etcd.io/bbolt"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Each revision has a bucket to itself, so that writing one copies no other.
const (
	headBucket     = "carryover"
	slotBucket     = "carryover.slots"     // name → record.Slot
	revisionBucket = "carryover.revisions" // number → a bucket with one record.Revision

	headKey   = "head"
	recordKey = "r"

	// unnamed is the name of a record that stands for the slots which damage may
	// have taken without a trace. It is not UTF-8, so no slot has it and it sorts last.
	unnamed = "\xff"
)

func numberKey(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// tx is a bbolt transaction seen as slots and revisions. Bytes that it returns
// die with it, and bytes given to it must last until it ends.
type tx struct {
	bolt             *bbolt.Tx
	head             record.Head
	slots, revisions *bbolt.Bucket
	// checkUpTo is the highest revision number that cannot be taken as intact.
	// Those above were written by this process, to a file untouched since.
	checkUpTo uint64
	// deleted names a slot that the transaction has deleted or erased, if it has.
	deleted string
	// added is the size of the revisions and packs that it has stored.
	added int64
}

func newTx(bolt *bbolt.Tx, head record.Head) *tx {
	t := &tx{bolt: bolt, head: head, checkUpTo: math.MaxUint64, slots: bolt.Bucket([]byte(slotBucket)), revisions: bolt.Bucket([]byte(revisionBucket))}
	t.revisions.FillPercent = 1 // keys are only ever added at the end
	return t
}

func readHead(bolt *bbolt.Tx) (record.Head, error) {
	b := bolt.Bucket([]byte(headBucket))
	if b == nil {
		return record.Head{}, record.ErrBad
	}
	return record.ParseHead(b.Get([]byte(headKey)))
}

// commit stores the head and makes the transaction durable.
func (t *tx) commit() error {
	t.head.Commit = uint64(t.bolt.ID())
	if err := t.bolt.Bucket([]byte(headBucket)).Put([]byte(headKey), t.head.Bytes()); err != nil {
		return err
	}
	return t.bolt.Commit()
}

// slot returns a slot's record, with no entries if the slot does not exist.
func (t *tx) slot(name string) (record.Slot, error) {
	data := t.slots.Get([]byte(name))
	if data == nil {
		return record.Slot{Record: backend.Record{Slot: name}}, nil
	}
	return parseSlot(data)
}

// mayLackSlots reports whether damage may have taken slots without a trace.
func (t *tx) mayLackSlots() bool { return t.slots.Get([]byte(unnamed)) != nil }

func parseSlot(data []byte) (record.Slot, error) {
	s, err := record.ParseSlot(data)
	if err != nil {
		return s, damaged("the file's index of slots fails its checksum")
	}
	return s, nil
}

// eachSlot visits, in byte order, the records whose names begin with prefix and
// come after the given name.
func (t *tx) eachSlot(prefix, after string, visit func(record.Slot) error) error {
	c := t.slots.Cursor()
	first := max(prefix, after+"\x00")
	for name, data := c.Seek([]byte(first)); name != nil; name, data = c.Next() {
		if string(name) == unnamed || !bytes.HasPrefix(name, []byte(prefix)) {
			break
		}
		s, err := parseSlot(data)
		if err == nil {
			err = visit(s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// putSlot stores a slot's record. One of the current format upgrades the file.
func (t *tx) putSlot(name string, stored []byte) error {
	t.subtract(name)
	t.head.Sum += record.Sum(stored)
	t.head.Old = t.head.Old && record.IsOld(stored)
	return t.slots.Put([]byte(name), stored)
}

func (t *tx) removeSlot(name string) error {
	t.subtract(name)
	return t.slots.Delete([]byte(name))
}

// subtract takes a slot's record, if it has one, out of the head's sum.
func (t *tx) subtract(name string) {
	if stored := t.slots.Get([]byte(name)); stored != nil {
		t.head.Sum -= record.Sum(stored)
	}
}

// revision returns a revision's record, unchecked, or nil if there is none.
func (t *tx) revision(number uint64) []byte {
	b := t.revisions.Bucket(numberKey(number))
	if b == nil {
		return nil
	}
	return b.Get([]byte(recordKey))
}

// read returns a revision's snapshot, whose own checksums are still to be checked,
// or nil if its record is damaged.
func (t *tx) read(slot string, e backend.Entry) ([]byte, error) {
	r, data, err := record.ParseRevision(t.revision(e.Number))
	if errors.Is(err, snapshot.ErrNewerFormat) {
		return nil, fmt.Errorf("slot %q, revision %d: %w", slot, e.Number, err)
	}
	if err != nil || r.File != t.head.File || r.Slot != slot || r.Number != e.Number || r.Time != e.Time {
		return nil, nil
	}
	return data, nil
}

func (t *tx) putRevision(number uint64, stored []byte) error {
	b, err := t.revisions.CreateBucket(numberKey(number))
	if err != nil {
		return err
	}
	t.added += int64(len(stored))
	return b.Put([]byte(recordKey), stored)
}

func (t *tx) dropRevisions(numbers []uint64) error {
	for _, n := range numbers {
		if err := t.revisions.DeleteBucket(numberKey(n)); err != nil {
			return err
		}
	}
	return nil
}
