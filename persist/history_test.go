package persist_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/carryover-go/carryover/persist"
)

type fakeClock struct{ now time.Time }

func (c *fakeClock) Now() time.Time { return c.now }

func byTime(clock *fakeClock) *persist.Options {
	return &persist.Options{Clock: clock, ByTime: &persist.ByTime{Hours: 6, Days: 7, Weeks: 4}}
}

func TestAMonthOfAutosaves(t *testing.T) {
	path, clock := newPath(t), &fakeClock{time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)}
	f, step := open(t, path, byTime(clock)), time.Duration(scale(29, 1))*time.Minute
	var sizes []int64
	for date := 1; date <= 30; date++ {
		for ; clock.now.Day() == date; clock.now = clock.now.Add(step) {
			check(t, f.Save("a", save(1, 4*clock.now.Day()+1)))
		}
		sizes = append(sizes, must(os.Stat(path))(t).Size())
	}
	if t.Logf("%d revisions in %d KiB", len(revisions(t, f, "a")), sizes[29]>>10); len(revisions(t, f, "a")) > 5+6+7+4 || sizes[29] > 256<<10 {
		t.Errorf("the file's size went %v", sizes)
	}
	for date := 24; date <= 30; date++ {
		info := must(f.At("a", time.Date(2026, 3, date, 23, 59, 59, 0, time.UTC)))(t)
		wantEqual(t, must(f.LoadRevision("a", info.Revision))(t).Equal(save(1, 4*date+1)), true)
	}
	wantErr(t, errOf(f.At("a", time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC))), persist.ErrNoRevision)

	// A tool that was told nothing prunes as the game does.
	before := len(revisions(t, f, "a"))
	check(t, f.Close())
	f = open(t, path, &persist.Options{Clock: clock})
	check(t, f.Save("a", save(1, 0)))
	wantEqual(t, len(revisions(t, f, "a")) >= before-2, true)
}

func TestAWrongClockCostsNoRecentRevisionAndNoPin(t *testing.T) {
	clock := &fakeClock{time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)}
	f := open(t, newPath(t), byTime(clock))
	check(t, f.Save("a", save(1, 0)), f.Pin("a", 1, "the first"))
	for n := 2; n < 100; n++ {
		clock.now = clock.now.AddDate([]int{0, -30, 31, 100, -101, 0, 0}[n%7], 0, 0)
		check(t, f.Save("a", save(1, n)))
		kept := revisions(t, f, "a")
		for i := range min(5, n-1) {
			wantEqual(t, must(f.LoadRevision("a", kept[i]))(t).Equal(save(1, n-i)), true)
		}
		wantEqual(t, must(f.History("a"))(t)[len(kept)-1].Note, "the first")
	}
}

func TestRestorePinsWhatItDisplaces(t *testing.T) {
	f := open(t, newPath(t), nil)
	check(t, f.Save("a", save(1, 1)), f.Save("a", save(1, 2)), errOf(f.Restore("a", 1)))
	wantLoad(t, f, "a", save(1, 1))
	for n := range 10 {
		check(t, f.Save("a", save(1, n)))
	}
	wantEqual(t, slices.Contains(revisions(t, f, "a"), 2), true)
}
