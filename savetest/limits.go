package savetest

import (
	"fmt"
	"math"
	"slices"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// limits is what the options allow at one place.
type limits struct {
	// The number, or the length, is from least to most if isRanged.
	isRanged    bool
	least, most float64
	// choices are the only values, or a map's only keys.
	choices []value.Value
}

// limitsAt gathers the bounds that match a place and suit its shape.
func (s *suite) limitsAt(place paths.Pattern, of *shape.Shape) (l limits) {
	if of.Kind == shape.Optional { // they are for its content
		return l
	}
	for _, b := range s.bounds {
		if !slices.ContainsFunc(b.patterns, func(p paths.Pattern) bool { return p.Matches(paths.Path(place)) }) {
			continue
		}
		if k := of.Kind; b.choices == nil && (k.IsInt() || k.IsFloat() || k == shape.List || k == shape.Map) {
			l.isRanged, l.least, l.most, b.used = true, b.least, b.most, true
		}
		chosen := of
		if of.Kind == shape.Map {
			chosen = of.Key
		}
		for _, choice := range b.choices {
			if v, err := convert.Exact(choice, chosen, ""); err == nil {
				l.choices, b.used = append(l.choices, v), true
			}
		}
	}
	return l
}

func (l limits) allow(v value.Value) bool {
	x, isNumber := numberOf(v)
	if !isNumber {
		x = float64(v.Len())
	}
	if l.isRanged && (x < l.least || x > l.most) {
		return false
	}
	if v.Kind() != shape.Map {
		return l.choices == nil || slices.ContainsFunc(l.choices, v.Equal)
	}
	for key := range v.Items() {
		if !(limits{choices: l.choices}).allow(key) {
			return false
		}
	}
	return true
}

// intRange is the ints of a kind that l allows or, if it says nothing, that are plausible.
func (l limits) intRange(k shape.Kind) (least, most int64, err error) {
	const exact = 1 << 62
	lowest, highest := k.Range()
	if !l.isRanged {
		return 0, int64(min(highest, 100_000)), nil
	}
	least, most = max(lowest, int64(max(math.Ceil(l.least), -exact))), min(int64(min(highest, exact)), int64(min(math.Floor(l.most), exact)))
	if least > most {
		err = fmt.Errorf("no %v is from %v to %v", k, l.least, l.most)
	}
	return least, most, err
}

func numberOf(v value.Value) (x float64, ok bool) {
	if v.Kind().IsFloat() {
		return v.Float(), true
	}
	return float64(v.Int()), v.Kind().IsInt()
}

func (s *suite) withinBounds(snap snapshot.Snapshot) bool {
	within := true
	walkSave(snap, func(path paths.Path, v value.Value) bool {
		within = within && s.limitsAt(path.Pattern(), v.Shape()).allow(v)
		return within && v.Kind() != shape.Any
	})
	return within
}
