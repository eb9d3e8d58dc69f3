package fuzz_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// contents spells out all that a snapshot holds, so that no property leans on Equal alone.
func contents(s snapshot.Snapshot) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%q %d %q\n", s.Game(), s.Version(), s.Labels())
	for v := range s.Variables() {
		fmt.Fprintf(&b, "%q %v %v %v\n", v.Name, v.Value.Type(), v.Value, v.Undeclared)
	}
	for _, name := range s.AttachmentNames() {
		data, _ := s.Attachment(name)
		fmt.Fprintf(&b, "%q %x\n", name, data)
	}
	return b.String()
}

func checkSame(t failer, got, want snapshot.Snapshot) {
	if contents(got) != contents(want) || !got.Equal(want) {
		t.Fatalf("got\n%swant\n%s", contents(got), contents(want))
	}
}

func TestSaveThenLoadIsTheIdentity(t *testing.T) {
	saves := must(persist.Open(filepath.Join(t.TempDir(), "saves.db"), nil))
	defer saves.Close()
	rapid.Check(t, func(t *rapid.T) {
		snap, slot := drawAnySnapshot(t), fewNames.Draw(t, "slot")
		if err := saves.Overwrite(slot, snap); err != nil {
			t.Fatal(err)
		}
		loaded := must(saves.Load(slot))
		checkSame(t, loaded, snap)
		if !bytes.Equal(must(loaded.MarshalBinary()), must(snap.MarshalBinary())) {
			t.Fatal("equal snapshots gave different bytes")
		}
	})
}

// Enough names to split, empty and share pages.
func TestEditsMatchAPlainMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		snap, model := must(snapshot.New("", 1, nil)), map[string]coerce.Value{}
		for round := range rapid.IntRange(1, 4).Draw(t, "rounds") {
			before, bytesBefore := snap, must(snap.MarshalBinary())
			var edits []snapshot.Variable
			for range rapid.IntRange(1, 3).Draw(t, "runs") {
				first, count, remove := rapid.IntRange(0, 150).Draw(t, "first"), rapid.IntRange(1, 100).Draw(t, "count"), rapid.Bool().Draw(t, "remove")
				for i := first; i < first+count; i++ {
					edit := snapshot.Variable{Name: fmt.Sprint("v", i)}
					if delete(model, edit.Name); !remove {
						edit.Value = must(coerce.Of(round*1000 + len(edits)))
						model[edit.Name] = edit.Value
					}
					edits = append(edits, edit)
				}
			}
			snap = snap.WithVariables(edits...)
			fresh := must(snapshot.New("", 1, model))
			if !maps.Equal(maps.Collect(snap.All()), model) || snap.Len() != len(model) || !snap.Equal(fresh) {
				t.Fatalf("got\n%swant %v", contents(snap), model)
			}
			if got, _ := snap.Get(edits[0].Name); got != model[edits[0].Name] {
				t.Fatalf("Get(%q) = %v", edits[0].Name, got)
			}
			if !bytes.Equal(must(snap.MarshalBinary()), must(fresh.MarshalBinary())) || !bytes.Equal(must(before.MarshalBinary()), bytesBefore) {
				t.Fatal("the bytes depend on the history of edits")
			}
		}
	})
}

// framed puts a sound frame around any sections, so that fuzzing gets past the checksums.
func framed(format uint32, header, body []byte) []byte {
	table := crc32.MakeTable(crc32.Castagnoli)
	data := []byte("\x89CARRYS\n")
	for _, n := range []uint32{format, uint32(len(header)), uint32(len(body)), crc32.Checksum(header, table), crc32.Checksum(body, table)} {
		data = binary.BigEndian.AppendUint32(data, n)
	}
	return slices.Concat(binary.BigEndian.AppendUint32(data, crc32.Checksum(data, table)), header, body)
}

func FuzzSnapshot(f *testing.F) {
	for seed := range 12 {
		for _, draw := range []func(*rapid.T) snapshot.Snapshot{drawAnySnapshot, drawNestedSnapshot} {
			data := must(rapid.Custom(draw).Example(seed).MarshalBinary())
			end := 32 + binary.BigEndian.Uint32(data[12:])
			f.Add(data[32:end], data[end:])
		}
	}
	f.Fuzz(func(t *testing.T, header, body []byte) {
		for _, data := range [][]byte{framed(1, header, body), framed(2, header, body), framed(3, header, body), header} {
			var snap, again snapshot.Snapshot
			if err := snap.UnmarshalBinary(data); err != nil {
				if !errors.Is(err, snapshot.ErrDamaged) && !errors.Is(err, snapshot.ErrNewerFormat) && !strings.Contains(err.Error(), "limit") {
					t.Fatalf("unexplained error: %v", err)
				}
				continue
			}
			if err := again.UnmarshalBinary(must(snap.MarshalBinary())); err != nil {
				t.Fatal(err)
			}
			checkSame(t, again, snap)
			for _, v := range snap.All() {
				must(v.MarshalJSON())
			}
		}
	})
}
