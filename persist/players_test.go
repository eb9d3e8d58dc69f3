package persist_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/carryover-go/carryover/persist"
)

// These are the things that happen to a save file on a player's machine.

func TestLineEndsChangedInTransfer(t *testing.T) {
	path := newPath(t)
	f := open(t, path, nil)
	check(t, f.Save("a", save(1, 0).WithLabel("notes", "two\nlines")), f.Close())
	mangled := bytes.ReplaceAll(read(t, path), []byte("\n"), []byte("\r\n"))
	write(t, path, mangled)
	for _, err := range []error{errOf(persist.Recover(path)), errOf(persist.Open(path, &persist.Options{Repair: true}))} {
		wantErr(t, err, persist.ErrDamaged)
		wantText(t, err, "CRLF")
	}
	wantBytes(t, path, mangled)
	wantEqual(t, len(must(os.ReadDir(filepath.Dir(path)))(t)), 1)
}

func TestTheLongestFileName(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("x", 250))
	writeParty(t, path)
	check(t, persist.Compact(path))
	breakMeta(t, path)
	must(os.Stat(must(persist.Recover(path))(t).Original))(t)
	wantParty(t, sound(t, path), 1, 0)
}

func TestOpeningAndLoadingPadsNothing(t *testing.T) {
	path := newPath(t)
	f := open(t, path, nil)
	check(t, f.Save("a", save(1, 0).WithAttachment("world", noise(5<<20))), f.Close(), persist.Compact(path))
	before := read(t, path)
	f = open(t, path, nil)
	check(t, errOf(f.Load("a")), f.Close())
	wantBytes(t, path, before)
}

// A virus scanner keeps opening the file, which on Windows blocks a rename.
func TestAScannerCostsNoSave(t *testing.T) {
	path, stop := newPath(t), make(chan struct{})
	writeParty(t, path)
	var others sync.WaitGroup
	repeat := func(work func()) {
		others.Go(func() {
			for {
				select {
				case <-stop:
					return
				case <-time.After(15 * time.Millisecond):
					work()
				}
			}
		})
	}
	repeat(func() {
		if file, err := os.Open(path); err == nil {
			time.Sleep(60 * time.Millisecond)
			file.Close()
		}
	})
	repeat(func() {
		if err := persist.Compact(path); err != nil && !errors.Is(err, persist.ErrLocked) {
			t.Error(err)
		}
	})
	for n := range 20 {
		time.Sleep(20 * time.Millisecond)
		f := open(t, path, &persist.Options{LockTimeout: time.Minute})
		check(t, f.Save(fmt.Sprint(n), save(1, n)), f.Close())
	}
	close(stop)
	others.Wait()
	f := sound(t, path)
	for n := range 20 {
		wantLoad(t, f, fmt.Sprint(n), save(1, n))
	}
}
