//go:build unix

package persist_test

import (
	"bytes"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/carryover-go/carryover/persist"
)

func TestChangedUnderAnOpenGame(t *testing.T) {
	// twin is the same file after one other save of the same size, so that its
	// length and its meta pages are the same as ours.
	for name, change := range map[string]func(t *testing.T, path string, twin []byte){
		"replaced": func(t *testing.T, path string, twin []byte) {
			write(t, path+".new", twin)
			check(t, os.Rename(path+".new", path))
		},
		"rewritten": func(t *testing.T, path string, twin []byte) { write(t, path, twin) },
		"rewritten with its time put back": func(t *testing.T, path string, twin []byte) {
			was := must(os.Stat(path))(t).ModTime()
			write(t, path, twin)
			check(t, os.Chtimes(path, was, was))
		},
		"filled with text": func(t *testing.T, path string, twin []byte) { write(t, path, bytes.Repeat([]byte("x"), len(twin))) },
		"cut":              func(t *testing.T, path string, _ []byte) { check(t, os.Truncate(path, 3*pageSize)) },
		"emptied":          func(t *testing.T, path string, _ []byte) { check(t, os.Truncate(path, 0)) },
		"removed":          func(t *testing.T, path string, _ []byte) { check(t, os.Remove(path)) },
	} {
		t.Run(name, func(t *testing.T) {
			path, other := newPath(t), newPath(t)
			writeParty(t, path)
			write(t, other, read(t, path))
			f, elsewhere := open(t, path, nil), open(t, other, nil)
			check(t, f.Save("a", save(1, 3)), elsewhere.Save("a", save(1, 7)))

			change(t, path, read(t, other))
			left, _ := os.ReadFile(path)
			for _, err := range []error{
				errOf(f.Load("a")), errOf(f.List()), errOf(f.History("a")), f.Save("a", save(1, 1)),
				f.Overwrite("a", save(1, 1)), f.Delete("a"), <-f.SaveAsync("a", save(1, 1)), f.Close(),
			} {
				wantErr(t, err, persist.ErrChanged)
			}
			if now, _ := os.ReadFile(path); !bytes.Equal(now, left) {
				t.Fatal("the other program's file was written to")
			}
		})
	}
}

func TestTouchedUnderAnOpenGame(t *testing.T) {
	path := newPath(t)
	f := open(t, path, nil)
	rewrite := func(data []byte) {
		later := must(os.Stat(path))(t).ModTime().Add(time.Hour)
		write(t, path, data)
		check(t, os.Chtimes(path, later, later))
	}
	check(t, f.Save("a", save(1, 1)))
	rewrite(read(t, path))
	check(t, f.Save("a", save(1, 3).WithAttachment("note", []byte("sound"))))

	rewrite(bytes.ReplaceAll(read(t, path), []byte("sound"), []byte("wound")))
	wantErr(t, f.Save("a", save(1, 4)), persist.ErrProtected)
	check(t, f.Overwrite("a", save(1, 4)))

	data := read(t, path)
	clear(data[2*pageSize:])
	rewrite(data)
	wantErr(t, errOf(f.Load("a")), persist.ErrChanged)
	wantErr(t, f.Save("b", save(1, 1)), persist.ErrChanged)
	wantBytes(t, path, data)
}

func TestDamageThatALoadFoundProtectsTheSlot(t *testing.T) {
	path := newPath(t)
	f := open(t, path, nil)
	check(t, f.Save("a", save(1, 3).WithAttachment("note", []byte("sound"))))
	was := must(os.Stat(path))(t).ModTime()
	write(t, path, bytes.ReplaceAll(read(t, path), []byte("sound"), []byte("wound")))
	check(t, os.Chtimes(path, was, was)) // as a failing disk leaves it
	wantErr(t, errOf(f.Load("a")), persist.ErrDamaged)
	wantErr(t, f.Save("a", save(1, 4)), persist.ErrProtected)
}

func TestCutInTheMiddleOfACall(t *testing.T) {
	for i := range scale(40, 2000) {
		path := newPath(t)
		writeParty(t, path)
		f := open(t, path, nil)
		stopped := make(chan error)
		go func() {
			var err error
			for err == nil {
				if err = errOf(f.Load("player3")); err == nil && i%2 == 0 {
					err = f.Save("a", save(1, 3))
				}
			}
			stopped <- err
		}()
		time.Sleep(time.Duration(i%20) * 50 * time.Microsecond)
		check(t, os.Truncate(path, int64(i%3*pageSize)))
		if err := <-stopped; !errors.Is(err, persist.ErrDamaged) {
			wantErr(t, err, persist.ErrChanged)
		}
		check(t, f.Close())
	}
}
