package persist_test

import (
	"slices"
	"testing"

	"github.com/carryover-go/carryover/persist"
)

func TestMergeKeepsPinsUnderANewestRevisionThatItHas(t *testing.T) {
	desktopPath, laptopPath := newPath(t), newPath(t)
	desktop := open(t, desktopPath, nil)
	check(t, desktop.Save("a", save(1, 1)))
	write(t, laptopPath, read(t, desktopPath))
	laptop := open(t, laptopPath, nil)

	// Each plays on, and then both go back to the same save.
	check(t, desktop.Save("a", save(1, 2)), errOf(desktop.Restore("a", 1)))
	check(t, laptop.Save("a", save(1, 3)), errOf(laptop.Restore("a", 1)))
	must(desktop.Merge(laptop, nil))(t)
	must(laptop.Merge(desktop, nil))(t)

	if !slices.ContainsFunc(must(laptop.History("a"))(t), func(info persist.Info) bool {
		return info.Pinned && must(laptop.LoadRevision("a", info.Revision))(t).Equal(save(1, 2))
	}) {
		t.Error("the desktop's progress is not pinned on the laptop")
	}
	wantEqual(t, must(laptop.Merge(desktop, nil))(t)[0].Outcome, persist.Unchanged)
}
