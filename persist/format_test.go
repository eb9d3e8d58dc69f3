package persist_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
	"go.etcd.io/bbolt"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// TestFormat builds each record from docs/file-format.md alone, and compares it
// with what Save and Delete stored.
func TestFormat(t *testing.T) {
	const stem = "\xC1Carry\xC0"
	path := newPath(t)
	f := open(t, path, &persist.Options{Keep: 5})
	first, second := save(1, 0), save(2, 0).WithAttachment("file", []byte(stem+"!"+stem+"\x00"))
	check(t, f.Save("slot", first), f.Save("slot", second), f.Save("gone", first), f.Delete("gone"))
	wantLoad(t, f, "slot", second)
	history := must(f.History("slot"))(t)
	records := map[string]backend.Record{}
	check(t, engine.Of(f).Backend().Read(t.Context(), []string{"slot", "gone"}, backend.RecordOnly, func(r backend.Record, _ []byte) error {
		records[r.Slot] = r
		return nil
	}))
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
	checksum := func(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }
	header := func(kind uint16, counter uint64, fields []byte) []byte {
		summed := join(uint32(36+len(fields)), uint16(3), kind, head[20:28], counter, fields)
		return join([]byte(stem+"!"), checksum(summed), summed)
	}
	portable := func(values ...any) []byte {
		var summed bytes.Buffer
		encoder := msgpack.NewEncoder(&summed)
		encoder.UseCompactInts(true)
		check(t, encoder.EncodeMulti(append([]any{3}, values...)...))
		return join(checksum(summed.Bytes()), summed.Bytes())
	}
	ids := func(list []backend.WriteID) []any {
		values := []any{len(list)}
		for _, id := range list {
			values = append(values, id.Writer, id.Count)
		}
		return values
	}

	var entries []any
	for i, snap := range []snapshot.Snapshot{first, second} {
		n, time, plain := uint64(1+i), history[1-i].SavedAt.UnixNano(), must(snap.MarshalBinary())(t)
		body := bytes.ReplaceAll(plain, []byte(stem), []byte(stem+"\x00"))
		want := header(3, n, join(uint64(1), n, time, uint32(len(body)), plain[28:32], i == 1, []byte("slot")))
		wantEqual(t, tx.Bucket([]byte("carryover.revisions")).Bucket(join(n)).Get([]byte("r")), join(want, body))

		// The ids are random, so they come from the record as it was read.
		e := records["slot"].Entries[i]
		fingerprint, pins := must(snapshot.ReadHeader(plain))(t).Fingerprint, 1-i
		entries = append(entries, n, time, fingerprint, e.ID.Writer, e.ID.Count, e.Playthrough, 1+i, pins, false, e.Blind, false, "")
	}
	slotRecord := func(name string, born, counter uint64, count int, entries []any) []byte {
		const schema, keep, hours, days, weeks, marks = "", 5, 0, 0, 0, 0
		values := slices.Concat([]any{name, schema, keep, hours, days, weeks, marks, false, count}, entries, ids(records[name].Ancestry), ids(records[name].Deleted))
		want := header(2, counter, join(born, portable(values...)))
		wantEqual(t, tx.Bucket([]byte("carryover.slots")).Get([]byte(name)), want)
		return want
	}
	slot := slotRecord("slot", 1, 2, 2, entries)
	tombstone := slotRecord("gone", 4, 4, 0, nil)

	sum := uint64(binary.BigEndian.Uint32(slot[8:])) + uint64(binary.BigEndian.Uint32(tombstone[8:]))
	wantEqual(t, head, header(1, 4, join(uint64(tx.ID()), sum, uint32(5))))
}
