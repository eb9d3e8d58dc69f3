package persist_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func TestSlotsOutlastClosing(t *testing.T) {
	path := newPath(t)
	f := open(t, path, nil)
	names := []string{"\x00", " ", "a", "a/b", strings.Repeat("é", 512), "雪"}
	start := time.Now()
	for i, name := range slices.Backward(names) {
		check(t, f.Save(name, save(1, i)))
	}
	check(t, f.Close())

	f = open(t, path, nil)
	list := must(f.List())(t)
	if len(list) != len(names) {
		t.Fatalf("listed %d slots, want %d", len(list), len(names))
	}
	for i, name := range names {
		wantLoad(t, f, name, save(1, i))
		got := list[i]
		if got.Slot != name || got.Revision != uint64(len(names)-i) || got.Game != "lantern" || got.Version != 1 ||
			got.Labels["place"] != "Mill" || got.Pinned || got.Err != nil || got.SavedAt.Sub(start).Abs() > time.Hour {
			t.Errorf("slot %d is listed as %+v", i, got)
		}
	}
}

func TestRefusedCallsChangeNoByte(t *testing.T) {
	path := newPath(t)
	f := open(t, path, nil)
	for gold := range 8 {
		check(t, f.Save("a", save(2, gold)))
	}
	check(t, f.Close())
	before := read(t, path)

	f = open(t, path, &persist.Options{Keep: 2})
	wantText(t, f.Save("", save(2, 1)), "needs a name")
	wantText(t, f.Save(strings.Repeat("x", 1025), save(2, 1)), "limit of 1,024 bytes")
	wantText(t, errOf(f.Load(strings.Repeat("x", 1<<20))), "limit of 1,024 bytes")
	wantText(t, f.Save("\xff", save(2, 1)), "UTF-8")
	wantText(t, f.Save("a", snapshot.Snapshot{}), "zero Snapshot")
	wantText(t, f.Save("a", save(2, 1).WithLabel("", "x")), "label")
	wantErr(t, f.Save("a", save(1, 1)), persist.ErrProtected)
	wantErr(t, f.SaveAll(map[string]snapshot.Snapshot{"0": save(2, 1), "a": save(1, 1)}), persist.ErrProtected)
	wantErr(t, errOf(f.Load("0")), persist.ErrNoSlot)
	wantErr(t, errOf(f.History("b")), persist.ErrNoSlot)
	wantErr(t, errOf(f.LoadRevision("a", 1)), persist.ErrNoRevision)
	wantErr(t, f.Delete("b"), persist.ErrNoSlot)
	check(t, f.SaveAll(nil), f.Close())

	f = open(t, path, &persist.Options{ReadOnly: true})
	wantErr(t, f.Save("a", save(2, 1)), fs.ErrPermission)
	wantErr(t, f.Delete("a"), fs.ErrPermission)
	wantLoad(t, f, "a", save(2, 7))
	wantBytes(t, path, before)
}

func TestClosed(t *testing.T) {
	f := open(t, newPath(t), nil)
	check(t, f.Close())
	for _, err := range []error{
		f.Save("a", save(1, 1)), f.Overwrite("a", save(1, 1)), f.SaveAll(nil), <-f.SaveAsync("a", save(1, 1)),
		f.Delete("a"), errOf(f.Load("a")), errOf(f.List()), errOf(f.History("a")), f.Close(),
	} {
		wantErr(t, err, persist.ErrClosed)
	}
}

func TestProtection(t *testing.T) {
	f := open(t, newPath(t), nil)
	check(t, f.Save("a", save(2, 1)))
	wantErr(t, f.Save("a", save(1, 2)), persist.ErrProtected)
	wantErr(t, f.Save("a", save(2, 2).WithGame("other")), persist.ErrProtected)
	wantLoad(t, f, "a", save(2, 1))
	check(t, f.Save("a", save(2, 3).WithGame("")), f.Save("a", save(2, 4)))
	check(t, f.Overwrite("a", save(1, 5)), f.Save("a", save(1, 6)))
	wantLoad(t, f, "a", save(1, 6))
}

func TestKeepIsStoredInTheFile(t *testing.T) {
	path := newPath(t)
	for _, step := range []struct{ keep, want int }{{0, 5}, {7, 7}, {0, 7}, {1, 1}, {0, 1}} {
		f := open(t, path, &persist.Options{Keep: step.keep})
		_, _ = f.Load("a") // Without it, the first save would pin what it replaces.
		for gold := range 9 {
			check(t, f.Save("a", save(1, gold)))
		}
		numbers := revisions(t, f, "a")
		if len(numbers) != step.want {
			t.Fatalf("with Keep %d, kept %v", step.keep, numbers)
		}
		for i, n := range numbers {
			if !must(f.LoadRevision("a", n))(t).Equal(save(1, 8-i)) {
				t.Errorf("revision %d is not as saved", n)
			}
		}
		check(t, f.Close())
	}
	wantText(t, errOf(persist.Open(path, &persist.Options{Keep: -1})), "Keep")
}

func TestPins(t *testing.T) {
	f := open(t, newPath(t), &persist.Options{Keep: 1})
	pinned := func() (versions []int) {
		for _, info := range slices.Backward(must(f.History("a"))(t)[1:]) {
			if !info.Pinned {
				t.Fatalf("revision %d is kept but not pinned", info.Revision)
			}
			versions = append(versions, info.Version)
		}
		return versions
	}
	check(t, f.Save("a", save(1, 1)), f.Save("a", save(1, 2)))
	for gold := range 20 {
		check(t, f.Save("a", save(2, gold)))
	}
	if got := pinned(); !slices.Equal(got, []int{1}) || !must(f.LoadRevision("a", 2))(t).Equal(save(1, 2)) {
		t.Fatalf("pinned versions %v, want the last save of version 1", got)
	}

	for i := range 30 {
		check(t, f.Save("a", save(3, 0).With(fmt.Sprint("new", i), must(coerce.Of(true))(t))))
	}
	if got := pinned(); !slices.Equal(got, append([]int{1, 2}, slices.Repeat([]int{3}, 14)...)) {
		t.Fatalf("after many fingerprints, pinned versions %v", got)
	}

	for version := 4; version <= 18; version++ {
		check(t, f.Save("a", save(version, 0)))
	}
	if got := pinned(); !slices.Equal(got, []int{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17}) {
		t.Fatalf("after many versions, pinned versions %v", got)
	}
}

func TestDeleteErasesAndReusesNoNumber(t *testing.T) {
	const secret = "the name of the traitor"
	path := newPath(t)
	f := open(t, path, nil)
	for gold := range 9 {
		for _, slot := range []string{"a", "b", "c"} {
			check(t, f.Save(slot, save(1+gold/5, gold).WithLabel("note", secret+slot)))
		}
	}
	for _, slot := range []string{"a", "b"} {
		check(t, f.Delete(slot))
		wantErr(t, errOf(f.Load(slot)), persist.ErrNoSlot)
		if data := string(read(t, path)); strings.Contains(data, secret+slot) || !strings.Contains(data, secret+"c") {
			t.Fatalf("deleting %q did not erase it and it alone", slot)
		}
	}
	if list := must(f.List())(t); len(list) != 1 {
		t.Fatalf("listed %v", list)
	}
	check(t, f.Close(), persist.Compact(path))
	f = open(t, path, nil)
	check(t, f.Save("a", save(1, 0)))
	if got := revisions(t, f, "a"); !slices.Equal(got, []uint64{30}) {
		t.Fatalf("the slot's new life has revisions %v, want only 30", got)
	}
}

func TestFileStopsGrowing(t *testing.T) {
	path := newPath(t)
	f := open(t, path, nil)
	var settled int64
	for i := range scale(400, 10_000) {
		check(t, f.Save("a", save(1, i)))
		if i == 100 {
			settled = must(os.Stat(path))(t).Size()
		}
	}
	if size := must(os.Stat(path))(t).Size(); size != settled {
		t.Fatalf("the file grew from %d bytes to %d", settled, size)
	}
}

func TestSlotsNamesThoseThatExist(t *testing.T) {
	f := open(t, newPath(t), nil)
	check(t, f.Save("b", save(1, 1)), f.Save("gone", save(1, 1)), f.Save("a", save(1, 1)), f.Delete("gone"))
	if got := must(f.Slots())(t); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %q", got)
	}
}

func TestDefaultPath(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "AppData"} {
		t.Setenv(name, home)
	}
	for _, xdg := range []string{"", "relative", filepath.Join(home, "data")} {
		t.Setenv("XDG_DATA_HOME", xdg)
		path := must(persist.DefaultPath("Lantern 2"))(t)
		if !strings.HasPrefix(path, home) || !strings.HasSuffix(path, filepath.Join("Lantern 2", "saves.db")) {
			t.Fatalf("got %s", path)
		}
		check(t, open(t, path, nil).Close())
	}
	for _, game := range []string{"", ".", "..", "a/b", `a\b`, "a:b", " a", "a\n", "CON", "nul.txt"} {
		wantText(t, errOf(persist.DefaultPath(game)), "cannot name a folder")
	}
}
