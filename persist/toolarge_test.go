//go:build linux && (386 || arm)

package persist_test

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/persist"
)

func TestAFileTooLargeToMap(t *testing.T) {
	path := newPath(t)
	writeParty(t, path)
	size := sizeOf(t, path)
	wantCause := func(err error) {
		t.Helper()
		wantText(t, err, "too large to map into the memory of this 32-bit process")
		if strings.Contains(err.Error(), "disk") {
			t.Errorf("%v blames the disk", err)
		}
	}
	// An int takes the second size for a small one.
	for _, huge := range []int64{3 << 30, 1<<32 + 2*pageSize} {
		check(t, os.Truncate(path, huge))
		wantCause(errOf(persist.Open(path, nil)))
		wantCause(persist.Compact(path))
	}

	// Either there is no room for a map of 2 GiB, or the save would not fit in it.
	check(t, os.Truncate(path, math.MaxInt32-1<<20))
	f, err := persist.Open(path, nil)
	if err == nil {
		err = f.Save("a", saveOfSize(2<<20))
		check(t, f.Close())
	}
	wantCause(err)

	check(t, os.Truncate(path, size))
	wantParty(t, sound(t, path), 1, 0)
}
