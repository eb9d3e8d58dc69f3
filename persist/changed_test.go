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

// twins opens a file, and returns the bytes of the same file after another save of
// the same size, so that their lengths and their meta pages are the same.
func twins(t *testing.T) (f *persist.File, path string, twin []byte) {
	path, other := newPath(t), newPath(t)
	writeParty(t, path)
	write(t, other, read(t, path))
	f, elsewhere := open(t, path, nil), open(t, other, nil)
	check(t, f.Save("a", save(1, 3)), elsewhere.Save("a", save(1, 7)))
	return f, path, read(t, other)
}

func replace(t *testing.T, path string, data []byte) {
	write(t, path+".new", data)
	check(t, os.Rename(path+".new", path))
}

func TestAFileThatIsReplacedKeepsBothSides(t *testing.T) {
	for name, next := range map[string]func(*persist.File) error{
		"load":    func(f *persist.File) error { return errOf(f.Load("a")) },
		"list":    func(f *persist.File) error { return errOf(f.List()) },
		"save":    func(f *persist.File) error { return f.Save("b", save(1, 1)) },
		"nothing": func(*persist.File) error { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			f, path, twin := twins(t)
			replace(t, path, twin)
			check(t, next(f), f.Close())
			f = sound(t, path)
			wantLoad(t, f, "a", save(1, 7))
			wantLoad(t, f, "a (conflicted copy)", save(1, 3))
		})
	}
}

func TestSavesOutliveAnUnsoundReplacement(t *testing.T) {
	for _, noticed := range []bool{false, true} {
		f, path, twin := twins(t)
		unsound := twin[:3*pageSize]
		replace(t, path, unsound)
		earlier := []byte("an earlier copy")
		write(t, path+".replaced", earlier)
		if noticed {
			wantErr(t, errOf(f.Load("a")), persist.ErrChanged)
		}
		err := f.Close()
		wantErr(t, err, persist.ErrChanged)
		wantText(t, err, "saves.db.replaced-2")
		wantBytes(t, path, unsound)
		wantBytes(t, path+".replaced", earlier)
		wantLoad(t, sound(t, path+".replaced-2"), "a", save(1, 3))
	}
}

func TestSavesOutliveAMergeThatFails(t *testing.T) {
	path, other := newPath(t), newPath(t)
	sealed := &persist.Options{Key: make([]byte, 32)}
	f, elsewhere := open(t, path, nil), open(t, other, sealed)
	check(t, f.Save("a", save(1, 3)), elsewhere.Save("a", save(1, 7)), elsewhere.Close())
	replace(t, path, read(t, other))
	wantErr(t, f.Close(), persist.ErrChanged)
	wantLoad(t, open(t, path, sealed), "a", save(1, 7))
	wantLoad(t, sound(t, path+".replaced"), "a", save(1, 3))
}

func TestAFileThatIsRemovedComesBack(t *testing.T) {
	f, path, _ := twins(t)
	check(t, os.Remove(path))
	check(t, f.Save("b", save(1, 1)), f.Close())
	f = sound(t, path)
	wantLoad(t, f, "a", save(1, 3))
	wantLoad(t, f, "b", save(1, 1))
}

func TestAFileThatIsRewrittenIsNotBuried(t *testing.T) {
	for _, timePutBack := range []bool{false, true} {
		f, path, twin := twins(t)
		was := must(os.Stat(path))(t).ModTime()
		write(t, path, twin)
		if timePutBack {
			check(t, os.Chtimes(path, was, was))
		}
		for gold := range 10 {
			check(t, f.Save("a", save(1, 100+gold)))
		}
		numbers := revisions(t, f, "a")
		wantEqual(t, must(f.LoadRevision("a", numbers[len(numbers)-1]))(t).Equal(save(1, 7)), true)
	}
}

func TestARevisionsNumberDoesNotOutliveItsFile(t *testing.T) {
	f, path, twin := twins(t)
	ours := revisions(t, f, "a")[0]
	replace(t, path, twin)
	wantErr(t, errOf(f.Restore("a", ours)), persist.ErrChanged)
	wantLoad(t, f, "a", save(1, 7))
}

func TestChangedUnderAnOpenGame(t *testing.T) {
	for name, change := range map[string]func(t *testing.T, path string, twin []byte){
		"filled with text": func(t *testing.T, path string, twin []byte) { write(t, path, bytes.Repeat([]byte("x"), len(twin))) },
		"cut":              func(t *testing.T, path string, _ []byte) { check(t, os.Truncate(path, 3*pageSize)) },
		"emptied":          func(t *testing.T, path string, _ []byte) { check(t, os.Truncate(path, 0)) },
	} {
		t.Run(name, func(t *testing.T) {
			f, path, twin := twins(t)
			change(t, path, twin)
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
