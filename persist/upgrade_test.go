package persist_test

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/carryover-go/carryover/persist"
)

const oldCopy = ".before-format-3"

// released durably copies a file that an earlier release wrote to path, and
// returns its bytes.
func released(t *testing.T, name, path string) []byte {
	data := read(t, filepath.Join("..", "testdata", "saves", name))
	file := must(os.Create(path))(t)
	check(t, errOf(file.Write(data)), file.Sync(), file.Close())
	return data
}

// newestFormat returns the highest format of any record in a file's bytes. An
// earlier release refuses the file if that is above 2.
func newestFormat(data []byte) (newest uint16) {
	for _, record := range bytes.Split(data, []byte("\xC1Carry\xC0!"))[1:] {
		newest = max(newest, binary.BigEndian.Uint16(record[8:]))
	}
	return newest
}

func eachReleasedFile(t *testing.T, test func(t *testing.T, path string, old []byte)) {
	for _, name := range []string{"v3.db", "quest.db"} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			test(t, path, released(t, name, path))
		})
	}
}

func TestFirstSaveUpgradesAndKeepsTheOldFile(t *testing.T) {
	eachReleasedFile(t, func(t *testing.T, path string, old []byte) {
		before := everything(t, path)
		f := open(t, path, nil)
		wantErr(t, f.Save(before[0].Slot, save(1, 1).WithGame("another game")), persist.ErrProtected)
		wantBytes(t, path, old)
		wantErr(t, errOf(os.Stat(path+oldCopy)), fs.ErrNotExist)

		check(t, f.Save("~new", save(1, 1)), f.Save("~new", save(1, 2)), f.Close())
		wantBytes(t, path+oldCopy, old)
		wantEqual(t, newestFormat(read(t, path)), 3)
		isNew := func(info persist.Info) bool { return info.Slot == "~new" }
		wantEqual(t, slices.DeleteFunc(everything(t, path), isNew), before)

		// The game is rolled back, changes the old file, and is updated again.
		check(t, os.Remove(path))
		write(t, path, old)
		check(t, persist.Compact(path))
		changed := read(t, path)
		f = open(t, path, nil)
		check(t, f.Save("~new", save(1, 3)))
		if kept := read(t, path+oldCopy); !bytes.HasPrefix(kept, changed) { // Windows pads it
			t.Error("the copy is not of the file as it was before this upgrade")
		}

		check(t, f.Delete("~new"))
		wantEqual(t, len(must(os.ReadDir(filepath.Dir(path)))(t)), 1)
	})
}

func TestOnlyASaveUpgrades(t *testing.T) {
	eachReleasedFile(t, func(t *testing.T, path string, old []byte) {
		backup := newPath(t)
		write(t, backup, old)
		before := everything(t, path)
		gone := before[0].Slot
		f := open(t, path, nil)
		check(t, f.Delete(gone), f.Close())
		left := slices.DeleteFunc(before, func(info persist.Info) bool { return info.Slot == gone })

		for _, step := range []func(){
			func() {},
			func() { check(t, persist.Compact(path)) },
			func() {
				breakMeta(t, path)
				check(t, os.Remove(must(persist.Recover(path))(t).Original))
			},
		} {
			step()
			if format := newestFormat(read(t, path)); format > 2 {
				t.Fatalf("the file has a record of format %d", format)
			}
			wantEqual(t, everything(t, path), left)
			wantEqual(t, len(must(os.ReadDir(filepath.Dir(path)))(t)), 1)
			wantStaysDeleted(t, path, backup, gone)
		}
	})
}

// wantStaysDeleted merges a backup that has the slot into a copy of the file.
func wantStaysDeleted(t *testing.T, path, backup, slot string) {
	t.Helper()
	scratch := newPath(t)
	write(t, scratch, read(t, path))
	f, other := open(t, scratch, nil), open(t, backup, &persist.Options{ReadOnly: true})
	merged := must(f.Merge(other, &persist.MergeOptions{Slots: []string{slot}}))(t)
	wantEqual(t, merged[0].Outcome, persist.StayDeleted)
	check(t, f.Close(), other.Close())
}
