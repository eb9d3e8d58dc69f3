package fuzz_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

const saveFilePage = 4096

// saveFileBase returns a file with branch pages, large and small records and a
// deleted slot, and what each living slot has held, oldest first.
func saveFileBase(f *testing.F) ([]byte, map[string][]snapshot.Snapshot) {
	path := filepath.Join(f.TempDir(), "saves.db")
	saves, err := persist.Open(path, &persist.Options{Keep: 2})
	if err != nil {
		f.Fatal(err)
	}
	held := map[string][]snapshot.Snapshot{}
	for i := range 14 {
		slot := strings.Repeat("abcdef"[i%6:][:1], 1+i%6*200)
		snap, err := snapshot.New("lantern", 1+i/10, nil)
		snap = snap.WithAttachment("map", bytes.Repeat([]byte{byte(i)}, i%4*i*120+1))
		if err := errors.Join(err, saves.Save(slot, snap)); err != nil {
			f.Fatal(err)
		}
		held[slot] = append(held[slot], snap)
	}
	delete(held, "a")
	closeErr := errors.Join(saves.Delete("a"), saves.Close())
	data, err := os.ReadFile(path)
	if err := errors.Join(closeErr, err); err != nil {
		f.Fatal(err)
	}
	return data, held
}

// saveFileEdit applies edits of four bytes each: a page, an offset in it of two
// bytes, and what to do there. Whole files would be too large to mutate well.
func saveFileEdit(base, edits []byte) []byte {
	data := bytes.Clone(base)
	pages := len(data) / saveFilePage
	size := len(data)
	for ; len(edits) >= 4; edits = edits[4:] {
		page := data[int(edits[0])%pages*saveFilePage:][:saveFilePage]
		offset := int(binary.BigEndian.Uint16(edits[1:]))
		switch offset >> 12 {
		case 15:
			size = int(edits[0])%pages*saveFilePage + offset%saveFilePage
		case 14: // another page's contents, under this page's number
			copy(page[8:], base[int(edits[3])%pages*saveFilePage+8:])
		case 13:
			clear(page[offset%saveFilePage:])
		case 12, 11, 10, 9, 8:
			page[offset%saveFilePage] = edits[3]
		default: // among the page's header and elements
			page[offset%128] = edits[3]
		}
	}
	return data[:size]
}

// saveFileReseal gives the meta pages good checksums, whatever they now say.
func saveFileReseal(data []byte) {
	for at := 0; at <= saveFilePage && at+80 <= len(data); at += saveFilePage {
		sum := fnv.New64a()
		sum.Write(data[at+16 : at+72])
		binary.NativeEndian.PutUint64(data[at+72:], sum.Sum64())
	}
}

// FuzzSaveFile damages a save file in many places at once. Each slot must load
// as last saved or be called damaged, a write must leave the file usable, and
// Recover must give a sound file that holds nothing that was not saved.
func FuzzSaveFile(f *testing.F) {
	base, held := saveFileBase(f)
	f.Add([]byte{}, false)
	for page := range byte(len(base) / saveFilePage) {
		f.Add([]byte{page, 0, 10, 0xFF, page, 0, 11, 0xFF}, false)
		f.Add([]byte{page, 0xE0, 0, page + 1}, false)
	}
	f.Add([]byte{0, 0, 32, 5, 1, 0, 56, 0xFF}, true)
	f.Add([]byte{9, 0xF1, 0, 0}, false)

	f.Fuzz(func(t *testing.T, edits []byte, reseal bool) {
		data := saveFileEdit(base, edits)
		if reseal {
			saveFileReseal(data)
		}
		path := filepath.Join(t.TempDir(), "saves.db")
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		// A resealed meta page can truly say that an older commit is the last.
		exact := !reseal
		saves, err := persist.Open(path, nil)
		switch {
		case err == nil:
			saveFileUse(t, saves, held, exact)
			if saves, err = persist.Open(path, nil); err != nil {
				t.Fatalf("after a write: %v", err)
			}
			saveFileUse(t, saves, held, exact)
		case errors.Is(err, persist.ErrNotSaveFile):
			return
		case !errors.Is(err, persist.ErrDamaged):
			t.Fatal(err)
		}

		if _, err := persist.Recover(path); err != nil {
			t.Fatal(err)
		}
		if report, err := persist.Verify(path); err != nil || len(report.Damage) > 0 {
			t.Fatalf("after Recover: %v, %v", report.Damage, err)
		}
		if saves, err = persist.Open(path, nil); err != nil {
			t.Fatal(err)
		}
		saveFileUse(t, saves, held, false)
	})
}

// saveFileUse loads every slot, saves to a new one and closes the file.
func saveFileUse(t *testing.T, saves *persist.File, held map[string][]snapshot.Snapshot, exact bool) {
	defer saves.Close()
	if _, err := saves.Load("a"); err == nil {
		t.Fatal("the deleted slot loads")
	}
	for slot, past := range held {
		snap, err := saves.Load(slot)
		if exact {
			past = past[len(past)-1:]
		}
		excused := errors.Is(err, persist.ErrDamaged) || !exact && errors.Is(err, persist.ErrNoSlot)
		if !excused && (err != nil || !slices.ContainsFunc(past, snap.Equal)) {
			t.Fatalf("slot %.5q is not as saved: %v", slot, err)
		}
		if err := saves.Overwrite("later", past[0]); err != nil {
			t.Fatal(err)
		}
	}
}
