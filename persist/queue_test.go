package persist_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/carryover-go/carryover/persist"
)

func TestSaveAsyncKeepsItsOrder(t *testing.T) {
	path := newPath(t)
	f := open(t, path, &persist.Options{Keep: 200})
	var results []<-chan error
	for gold := range 150 { // more than the queue holds
		results = append(results, f.SaveAsync("a", save(1, gold)))
	}
	for i, n := range revisions(t, f, "a") {
		if !must(f.LoadRevision("a", n))(t).Equal(save(1, 149-i)) {
			t.Fatalf("revision %d is out of order", n)
		}
	}
	for _, result := range results {
		check(t, <-result)
	}

	f.SaveAsync("b", save(1, 1))
	check(t, f.Save("b", save(1, 2)))
	wantLoad(t, f, "b", save(1, 2))
	f.SaveAsync("c", save(1, 3))
	check(t, f.Delete("c"))
	f.SaveAsync("d", save(1, 4))
	check(t, f.Close())
	wantLoad(t, open(t, path, nil), "d", save(1, 4))
}

func TestCloseReportsWhatWasNotMadeGood(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*persist.File) error
		want error
	}{
		"nothing":      {func(*persist.File) error { return nil }, persist.ErrProtected},
		"another slot": {func(f *persist.File) error { return f.Save("b", save(2, 1)) }, persist.ErrProtected},
		"a save":       {func(f *persist.File) error { return <-f.SaveAsync("a", save(2, 1)) }, nil},
		"a deletion":   {func(f *persist.File) error { return f.Delete("a") }, nil},
	} {
		f := open(t, newPath(t), nil)
		check(t, f.Save("a", save(2, 0)))
		f.SaveAsync("a", save(1, 0))
		check(t, c.then(f))
		if err := f.Close(); !errors.Is(err, c.want) {
			t.Errorf("after %s, Close returned %v", name, err)
		}
	}
}

func TestEveryCallAtOnce(t *testing.T) {
	path := newPath(t)
	writeParty(t, path)
	f := open(t, path, nil)
	var group sync.WaitGroup
	repeat := func(call func(n int) error) {
		group.Go(func() {
			for n := 0; ; n++ {
				if err := call(n); errors.Is(err, persist.ErrClosed) {
					return
				} else if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	repeat(func(n int) error { return <-f.SaveAsync("auto", save(1, n)) })
	repeat(func(n int) error { return errors.Join(f.Save("brief", save(1, n)), f.Delete("brief")) })
	repeat(func(int) error {
		if _, err := f.Load("brief"); !errors.Is(err, persist.ErrNoSlot) {
			return err
		}
		return nil
	})
	repeat(func(int) error {
		list, err := f.List()
		for _, info := range list {
			if last := list[len(list)-1]; info.Err != nil || info.Slot[0] == 'p' && info.Version != last.Version {
				return fmt.Errorf("listed %+v beside %+v", info, last)
			}
		}
		return err
	})
	const rounds = 25
	for n := 1; n <= rounds; n++ {
		check(t, f.SaveAll(party(1+n, n)))
	}
	check(t, f.Close())
	group.Wait()
	wantParty(t, sound(t, path), 1+rounds, rounds)
}
