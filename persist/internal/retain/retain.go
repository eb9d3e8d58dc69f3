// Package retain decides which revisions a slot keeps. Entries are oldest first.
package retain

import (
	"cmp"
	"slices"
	"time"

	"github.com/carryover-go/carryover/persist/backend"
)

// DefaultKeep is how many recent revisions a slot keeps unless told otherwise.
const DefaultKeep = 5

// mostPins is how many pins of each kind a slot can have.
const mostPins = 16

// PinBeforeUpdate pins the last revision but one if the last has another version
// or other declarations.
func PinBeforeUpdate(entries []backend.Entry) {
	n := len(entries)
	if n < 2 {
		return
	}
	before, after := entries[n-2], entries[n-1]
	if before.Version != after.Version || before.Fingerprint != after.Fingerprint {
		Pin(entries, n-2, backend.BeforeUpdate)
	}
}

// Pin gives entries[at] each of the pins. It evicts other pins of the same kind to
// stay within the limit, so that one kind never pushes out another.
//
//go:noinline
func Pin(entries []backend.Entry, at int, pins backend.Pins) {
	entries[at].Pins |= pins
	for _, kind := range []backend.Pins{backend.BeforeUpdate, backend.Replaced, backend.ReplacedBlindly} {
		if pins&kind != 0 {
			evict(entries, kind, at)
		}
	}
}

// evict removes pins of one kind, but not that of entries[spare], until they are
// within the limit. It takes the oldest pin that matters less than others, and
// failing that the oldest.
func evict(entries []backend.Entry, kind backend.Pins, spare int) {
	for {
		others, oldest, lesser := 0, -1, -1
		for i := len(entries) - 1; i >= 0; i-- {
			if entries[i].Pins&kind == 0 || i == spare {
				continue
			}
			others++
			oldest = i
			if mattersLess(entries, i, kind) {
				lesser = i
			}
		}
		if others < mostPins {
			return
		}
		chosen := max(oldest, lesser)
		entries[chosen].Pins &^= kind
	}
}

func mattersLess(entries []backend.Entry, i int, kind backend.Pins) bool {
	if kind != backend.BeforeUpdate {
		return entries[i].Blind
	}
	return slices.ContainsFunc(entries[i+1:], func(later backend.Entry) bool { return later.Version == entries[i].Version })
}

// Wanted reports for each of r's entries whether it is kept: for being recent,
// pinned, or the last of its hour, day or week.
func Wanted(r backend.Record) []bool {
	wanted := make([]bool, len(r.Entries))
	for i, e := range r.Entries {
		wanted[i] = e.Pins != 0 || e.Kept || len(r.Entries)-i <= cmp.Or(r.Keep, DefaultKeep)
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
