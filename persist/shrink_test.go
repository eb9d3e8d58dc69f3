package persist_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func saveOfSize(size int) snapshot.Snapshot {
	return save(1, 0).WithAttachment("bulk", noise(size))
}

func sizeOf(t *testing.T, path string) int64 { return must(os.Stat(path))(t).Size() }

func TestAFileShrinksAsItsSlotsAreDeleted(t *testing.T) {
	path := newPath(t)
	writeParty(t, path)
	f := open(t, path, nil)
	const slots, size = 40, 100_000
	for n := range slots {
		check(t, f.Save(fmt.Sprint(n), saveOfSize(size)))
	}
	playing := f.Slot("playing")
	check(t, playing.Save(save(1, 1)))

	var done atomic.Bool
	var reader sync.WaitGroup
	reader.Go(func() {
		for !done.Load() {
			if _, err := f.Load("player3"); err != nil {
				t.Errorf("a load beside the compaction: %v", err)
				return
			}
		}
	})
	for n := range slots - 1 {
		check(t, f.Delete(fmt.Sprint(n)))
	}
	done.Store(true)
	reader.Wait()

	if left := sizeOf(t, path); left > slots*size/3 {
		t.Errorf("%d bytes are left", left)
	}
	wantErr(t, errOf(persist.Open(path, &persist.Options{LockTimeout: -1})), persist.ErrLocked)
	check(t, playing.Save(save(1, 2)), f.Close())
	wantEqual(t, len(must(os.ReadDir(filepath.Dir(path)))(t)), 1)
	f = sound(t, path)
	wantParty(t, f, 1, 0)
	wantLoad(t, f, fmt.Sprint(slots-1), saveOfSize(size))
}

func TestAFileShrinksOnceLargeSavesArePruned(t *testing.T) {
	path := newPath(t)
	f := open(t, path, &persist.Options{Keep: 2})
	slot := f.Slot("a")
	check(t, slot.Save(saveOfSize(2<<20)))
	for gold := range 20 {
		check(t, slot.Save(save(1, gold)))
	}
	if left := sizeOf(t, path); left > 1<<20 {
		t.Errorf("%d bytes are left", left)
	}
}

// Autosaves free as much as they write, and the next one needs that space again.
func TestAutosavesDoNotCompact(t *testing.T) {
	path := newPath(t)
	f := open(t, path, &persist.Options{Keep: 1})
	identity := func() os.FileInfo { // On Windows only a handle's Stat reads it at once.
		file := must(os.Open(path))(t)
		defer file.Close()
		return must(file.Stat())(t)
	}
	first := identity()
	large, small := f.Slot("large"), f.Slot("small")
	for n := range 30 {
		check(t, large.Save(saveOfSize(1<<19+n%3*pageSize)), small.Save(save(1, n)))
		if !os.SameFile(first, identity()) {
			t.Fatalf("autosave %d rewrote the file", n)
		}
	}
}

// Its free pages may hold the only intact revision of the slot.
func TestADamagedFileDoesNotShrink(t *testing.T) {
	path := newPath(t)
	f := open(t, path, nil)
	check(t, f.Save("a", save(1, 3).WithLabel("note", "newest")), f.Save("bulky", saveOfSize(1<<20)), f.Close())
	write(t, path, bytes.ReplaceAll(read(t, path), []byte("newest"), []byte("ruined")))

	f = open(t, path, nil)
	check(t, f.Delete("bulky"), f.Save("b", save(1, 1)))
	wantEqual(t, sizeOf(t, path) > 1<<20, true)
	wantEqual(t, len(must(os.ReadDir(filepath.Dir(path)))(t)), 1)
}
