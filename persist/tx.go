package persist

import (
	"encoding/binary"
	"errors"
	"fmt"

	"go.etcd.io/bbolt"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/persist/internal/record"
)

// Each revision has a bucket to itself, so that writing one copies no other.
const (
	headBucket     = "carryover"
	slotBucket     = "carryover.slots"     // name → record.Slot
	revisionBucket = "carryover.revisions" // number → a bucket with one record.Revision

	headKey     = "head"
	revisionKey = "r"
)

func numberKey(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// tx is a bbolt transaction seen as slots and revisions. Bytes that it returns
// die with it, and bytes given to it must last until it ends.
type tx struct {
	bolt             *bbolt.Tx
	head             record.Head
	slots, revisions *bbolt.Bucket
	inherited        uint64 // as in database; set only for a write
	sawDamage        bool
}

func newTx(bolt *bbolt.Tx, head record.Head) *tx {
	t := &tx{bolt: bolt, head: head, slots: bolt.Bucket([]byte(slotBucket)), revisions: bolt.Bucket([]byte(revisionBucket))}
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
		return record.Slot{Name: name}, nil
	}
	return parseSlot(data)
}

func parseSlot(data []byte) (record.Slot, error) {
	s, err := record.ParseSlot(data)
	if err != nil {
		return s, damaged("the file's index of slots fails its checksum")
	}
	return s, nil
}

// existing is slot for a slot that must exist.
func (t *tx) existing(name string) (record.Slot, error) {
	if err := limit.CheckSlot(name); err != nil {
		return record.Slot{}, err
	}
	s, err := t.slot(name)
	if err == nil && len(s.Entries) == 0 {
		err = fmt.Errorf("%w %q; list the slots to see which there are", ErrNoSlot, name)
	}
	return s, err
}

// eachSlot visits the slots that exist, in the byte order of their names.
func (t *tx) eachSlot(visit func(record.Slot) error) error {
	return t.slots.ForEach(func(_, data []byte) error {
		s, err := parseSlot(data)
		if err != nil || len(s.Entries) == 0 {
			return err
		}
		return visit(s)
	})
}

func (t *tx) putSlot(s record.Slot) error {
	s.Origin = t.head.Origin
	key, data := []byte(s.Name), s.Bytes()
	if old := t.slots.Get(key); old != nil {
		t.head.Sum -= record.Sum(old)
	}
	t.head.Sum += record.Sum(data)
	return t.slots.Put(key, data)
}

// read passes a revision's snapshot to use, which must check its checksums.
func (t *tx) read(slot string, e record.Entry, use func(data []byte) error) error {
	var stored []byte
	if b := t.revisions.Bucket(numberKey(e.Number)); b != nil {
		stored = b.Get([]byte(revisionKey))
	}
	r, data, err := record.ParseRevision(stored)
	if err == nil && (r.File != t.head.File || r.Slot != slot || r.Number != e.Number || r.Time != e.Time) {
		err = record.ErrBad
	}
	if err == nil {
		err = use(data)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrNewerFormat):
		return fmt.Errorf("slot %q, revision %d: %w", slot, e.Number, err)
	}
	t.sawDamage = true
	return fmt.Errorf("slot %q, revision %d: %w; load an earlier revision, or %s", slot, e.Number, ErrDamaged, useRecover)
}

// putRevision seals and stores data, from [record.AppendRevision].
func (t *tx) putRevision(s record.Slot, e record.Entry, data []byte) error {
	record.Revision{Origin: t.head.Origin, Slot: s.Name, Born: s.Born, Number: e.Number, Time: e.Time}.Seal(data)
	b, err := t.revisions.CreateBucket(numberKey(e.Number))
	if err != nil {
		return err
	}
	return b.Put([]byte(revisionKey), data)
}

func (t *tx) dropRevisions(entries []record.Entry) error {
	for _, e := range entries {
		if err := t.revisions.DeleteBucket(numberKey(e.Number)); err != nil {
			return err
		}
	}
	return nil
}
