//go:build unix

package boltfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/internal/pages"
)

// These changes land just after a call has checked the file, a moment that
// TestCutInTheMiddleOfACall meets only by chance.
func TestChangedAfterTheCheck(t *testing.T) {
	calls := map[string]func(f *File, change func() error) error{
		"write": func(f *File, change func() error) error {
			f.writing.Lock()
			defer f.writing.Unlock()
			return f.update(func(*tx) error { return change() })
		},
		"salvage": func(f *File, change func() error) error {
			o := &original{Original: &disk.Original{File: f.db.file}, state: f.db.last}
			if err := change(); err != nil {
				return err
			}
			_, err := salvageFrom(o)
			return err
		},
	}
	for name, call := range calls {
		for _, kept := range []int64{0, 1, 2} {
			for _, zeroed := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s, %d pages kept, rest zeroed %t", name, kept, zeroed), func(t *testing.T) {
					path := filepath.Join(t.TempDir(), "saves.db")
					f, err := Open(path, Options{Create: true})
					if err != nil {
						t.Fatal(err)
					}
					defer f.Close()
					size := f.db.last.info.Size()
					err = explain(call(f, func() error {
						if err := os.Truncate(path, kept*pages.Size); err != nil || !zeroed {
							return err
						}
						return os.Truncate(path, size)
					}))
					if !errors.Is(err, fault.ErrChanged) {
						t.Errorf("got %v, want %v", err, fault.ErrChanged)
					}
				})
			}
		}
	}
}

func TestFailedCommitToAChangedFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saves.db")
	f, err := Open(path, Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	f.db.bolt.MaxSize = 1 // so that bbolt cannot grow the file
	f.writing.Lock()
	defer f.writing.Unlock()
	err = f.update(func(t *tx) error {
		return errors.Join(t.slots.Put([]byte("large"), make([]byte, 1<<20)), os.Remove(path))
	})
	if !errors.Is(err, fault.ErrChanged) {
		t.Errorf("got %v, want %v", err, fault.ErrChanged)
	}
}
