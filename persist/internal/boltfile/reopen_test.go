package boltfile

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"testing"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// theirFile returns the bytes of another device's file, with the slot "theirs".
func theirFile(t *testing.T) []byte {
	f, path := newFile(t, "theirs")
	check(t, f.Close())
	return contents(t, path)
}

func renameOver(path string, data []byte) error {
	return errors.Join(os.WriteFile(path+".new", data, 0o666), os.Rename(path+".new", path))
}

// writeOver does not cut the file first, which Windows refuses while it is mapped.
func writeOver(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

func TestReopen(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(path string, data []byte) error
		inPlace bool
		next    []string
	}{
		"renamed over": {change: renameOver, next: []string{"theirs"}},
		"removed":      {change: func(path string, _ []byte) error { return os.Remove(path) }},
		"moved away":   {change: func(path string, _ []byte) error { return os.Rename(path, path+".conflict") }},
		"written over": {change: writeOver, inPlace: true, next: []string{"theirs"}},
	} {
		if runtime.GOOS == "windows" && !c.inPlace {
			continue // Windows does not let an open file lose its name
		}
		for _, when := range []string{"between calls", "during a commit"} {
			if c.inPlace && when == "during a commit" {
				continue // the two writers would damage the file
			}
			t.Run(name+" "+when, func(t *testing.T) {
				f, path := newFile(t, "ours")
				if f.Changed() {
					t.Fatal("our own commit counts as a change")
				}
				change := func() error { return c.change(path, theirFile(t)) }
				if when == "between calls" {
					check(t, change())
				} else {
					wantErr(t, f.update(func(tx *tx) error {
						return errors.Join(tx.slots.Delete([]byte("ours")), change())
					}), fault.ErrChanged)
				}
				if !f.Changed() {
					t.Fatal("the change went unnoticed")
				}

				next, old, err := f.Reopen()
				check(t, err, f.Close())
				defer next.Close()
				wantSlots(t, next, c.next...)
				check(t, next.Commit(t.Context(), []backend.Write{firstSave(t, "later")}))
				if (old == nil) != c.inPlace {
					t.Fatalf("the old file is %v", old)
				}
				if old != nil {
					wantSlots(t, old, "ours")
					wantErr(t, old.Commit(t.Context(), []backend.Write{firstSave(t, "later")}), fs.ErrPermission)
					check(t, old.Close())
				}
				_, err = Open(path, Options{Wait: -1})
				wantErr(t, err, fault.ErrLocked)
			})
		}
	}
}

func TestReopenAgainOnceTheNewFileIsWhole(t *testing.T) {
	changes := []func(string, []byte) error{writeOver, renameOver}
	if runtime.GOOS == "windows" {
		changes = changes[:1]
	}
	for i, change := range changes {
		f, path := newFile(t, "ours")
		theirs := theirFile(t)
		check(t, change(path, make([]byte, len(theirs))))
		_, _, err := f.Reopen()
		wantErr(t, err, snapshot.ErrDamaged)
		wantErr(t, f.Commit(t.Context(), []backend.Write{firstSave(t, "later")}), fault.ErrChanged)

		check(t, change(path, theirs))
		next, old, err := f.Reopen()
		check(t, err)
		wantSlots(t, next, "theirs")
		if renamed := i == 1; renamed {
			wantSlots(t, old, "ours")
			check(t, old.Close())
		}
		check(t, next.Close())
	}
}
