package persist_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/carryover-go/carryover/persist/snapshot"
)

// TestFormat builds each record from docs/file-format.md alone, and compares it
// with what Save and Delete stored.
func TestFormat(t *testing.T) {
	const stem = "\xC1Carry\xC0"
	path := newPath(t)
	f := open(t, path, nil)
	first, second := save(1, 0), save(2, 0).WithAttachment("file", []byte(stem+"!"+stem+"\x00"))
	check(t, f.Save("slot", first), f.Save("slot", second), f.Save("gone", first), f.Delete("gone"))
	wantLoad(t, f, "slot", second)
	history := must(f.History("slot"))(t)
	check(t, f.Close())

	db := must(bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true}))(t)
	defer db.Close()
	tx := must(db.Begin(false))(t)
	defer func() { check(t, tx.Rollback()) }()
	head := tx.Bucket([]byte("carryover")).Get([]byte("head"))

	join := func(fields ...any) (b []byte) {
		for _, field := range fields {
			b = must(binary.Append(b, binary.BigEndian, field))(t)
		}
		return b
	}
	header := func(kind uint16, counter uint64, fields []byte) []byte {
		summed := join(uint32(36+len(fields)), uint16(1), kind, head[20:28], counter, fields)
		return join([]byte(stem+"!"), crc32.Checksum(summed, crc32.MakeTable(crc32.Castagnoli)), summed)
	}

	var entries []byte
	for i, snap := range []snapshot.Snapshot{first, second} {
		n, time, plain := uint64(1+i), history[1-i].SavedAt.UnixNano(), must(snap.MarshalBinary())(t)
		body := bytes.ReplaceAll(plain, []byte(stem), []byte(stem+"\x00"))
		want := header(3, n, join(uint64(1), n, time, uint32(len(body)), plain[28:32], i == 1, []byte("slot")))
		wantEqual(t, tx.Bucket([]byte("carryover.revisions")).Bucket(join(n)).Get([]byte("r")), join(want, body))
		entries = join(entries, n, time, must(snapshot.ReadHeader(plain))(t).Fingerprint, uint32(1+i), i == 0)
	}

	slot := header(2, 2, join(uint64(1), uint32(2), entries, []byte("slot")))
	tombstone := header(2, 4, join(uint64(4), uint32(0), []byte("gone")))
	wantEqual(t, tx.Bucket([]byte("carryover.slots")).Get([]byte("slot")), slot)
	wantEqual(t, tx.Bucket([]byte("carryover.slots")).Get([]byte("gone")), tombstone)

	sum := uint64(binary.BigEndian.Uint32(slot[8:])) + uint64(binary.BigEndian.Uint32(tombstone[8:]))
	wantEqual(t, head, header(1, 4, join(uint64(tx.ID()), sum, uint32(5))))
}
