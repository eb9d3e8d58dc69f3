// Package retain decides which revisions a slot keeps. Entries are oldest first.
package retain

import (
	"cmp"
	"slices"
	"time"

	"github.com/carryover-go/carryover/persist/backend"
)

const (
	// DefaultKeep is how many recent revisions a slot keeps unless told otherwise.
	DefaultKeep = 5
	maxPins     = 16
)

// PinBeforeUpdate pins the last revision but one if the last has another version
// or other declarations.
func PinBeforeUpdate(entries []backend.Entry) {
	if n := len(entries); n >= 2 && (entries[n-2].Version != entries[n-1].Version || entries[n-2].Fingerprint != entries[n-1].Fingerprint) {
		Pin(entries, n-2)
	}
}

// Pin pins entries[at], and evicts other pins to stay within the limit.
func Pin(entries []backend.Entry, at int) {
	entries[at].Pinned = true
	var others []int
	for i, e := range entries {
		if e.Pinned && i != at {
			others = append(others, i)
		}
	}
	for len(others) >= maxPins {
		// Evict first a pin whose version a newer revision also has, else the oldest.
		evict := max(0, slices.IndexFunc(others, func(i int) bool {
			return slices.ContainsFunc(entries[i+1:], func(e backend.Entry) bool { return e.Version == entries[i].Version })
		}))
		entries[others[evict]].Pinned = false
		others = slices.Delete(others, evict, evict+1)
	}
}

// Wanted reports for each of r's entries whether it is kept: for being recent,
// pinned, or the last of its hour, day or week.
func Wanted(r backend.Record) []bool {
	wanted := make([]bool, len(r.Entries))
	for i, e := range r.Entries {
		wanted[i] = e.Pinned || e.Kept || len(r.Entries)-i <= cmp.Or(r.Keep, DefaultKeep)
	}
	const day = 24 * time.Hour
	lastOfEach(r.Entries, time.Hour, r.ByTime.Hours, wanted)
	lastOfEach(r.Entries, day, r.ByTime.Days, wanted)
	lastOfEach(r.Entries, 7*day, r.ByTime.Weeks, wanted)
	return wanted
}

// lastOfEach marks the last entry of each of the latest n periods. "Last" and
// "latest" go by the order of saving, so a wrong clock uses up one period and no
// more. Periods are those of UTC, and weeks begin on Monday.
func lastOfEach(entries []backend.Entry, period time.Duration, n int, wanted []bool) {
	var seen []int64
	for i := len(entries) - 1; i >= 0 && len(seen) < n; i-- {
		if start := time.Unix(0, entries[i].Time).Truncate(period).Unix(); !slices.Contains(seen, start) {
			seen, wanted[i] = append(seen, start), true
		}
	}
}
