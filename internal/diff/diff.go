// Package diff finds where two values differ.
package diff

import (
	"iter"
	"slices"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Same reports whether two values are the same to a player, whatever their shapes:
// 3 and 3.0 are, and so are an enum's member and its name.
func Same(a, b value.Value) bool {
	if a.Shape() == b.Shape() || a.IsZero() || b.IsZero() {
		return a.Equal(b)
	}
	for range Values(nil, a, b) {
		return false
	}
	return true
}

// Values yields the smallest parts in which a and b differ, as changes with no
// kind. Their paths begin with start.
func Values(start paths.Path, a, b value.Value) iter.Seq[change.Change] {
	if a.Objects() != nil || b.Objects() != nil {
		return compareTrees(start, []value.Variable{{Value: a}}, []value.Variable{{Value: b}})
	}
	return func(yield func(change.Change) bool) { differ{yield: yield}.values(slices.Clone(start), a, b) }
}

// differ walks two values side by side. Its methods return false to stop. They
// share one path, which is copied only for a difference.
type differ struct {
	yield func(change.Change) bool
	// These are for unfolded graphs: where their references start, and each list's new indexes.
	start paths.Path
	moved map[element]int
}

// content looks through optionals and anys, unless they are empty.
func content(v value.Value) value.Value {
	for v.Kind().IsNullable() && v.Kind() != shape.Union && !v.Inner().IsZero() {
		if _, isReference := v.Reference(); isReference {
			break
		}
		v = v.Inner()
	}
	return v
}

func isList(v value.Value) bool   { return v.Kind() == shape.List || v.Kind() == shape.Array }
func isObject(v value.Value) bool { return v.Kind() == shape.Map || v.Kind() == shape.Record }
func isNumber(v value.Value) bool { return v.Kind().IsInt() || v.Kind().IsFloat() }

func (d differ) values(path paths.Path, a, b value.Value) bool {
	a, b = content(a), content(b)
	oldTarget, wasReference := a.Reference()
	newTarget, isReference := b.Reference()
	switch {
	case wasReference || isReference:
		if wasReference && isReference && d.sameTarget(oldTarget, newTarget) {
			return true
		}
	case isSameTree(a, b):
		return true
	case a.IsZero() || b.IsZero():
	case isList(a) && isList(b):
		return d.lists(path, a, b)
	case isObject(a) && isObject(b):
		return d.objects(path, a, b)
	case a.Kind() == shape.Union && b.Kind() == shape.Union && a.Member() == b.Member() && a.Member() != "":
		return d.values(append(path, paths.Segment{Name: a.Member()}), a.Inner(), b.Inner())
	case isNumber(a) && isNumber(b):
		if back, ok := convert.Scalar(a.Shape(), b); ok && back == a {
			return true
		}
	case a.Kind() == shape.Enum && b.Kind().IsInt(), b.Kind() == shape.Enum && a.Kind().IsInt():
		if a.Int() == b.Int() {
			return true
		}
	case slices.Equal(a.AppendView(nil, value.Stored), b.AppendView(nil, value.Stored)):
		return true
	}
	return d.yield(change.Change{Path: slices.Clone(path), Pattern: path.Pattern(), Count: 1, Old: a.Unreferenced(), New: b.Unreferenced()})
}

// isSameTree is false for values with references, since equal ones may name elements that have moved.
func isSameTree(a, b value.Value) bool { return a.Objects() == nil && a.Equal(b) }

func (d differ) objects(path paths.Path, a, b value.Value) bool {
	type entry struct {
		name     string
		old, now value.Value
	}
	var entries []entry
	index := map[string]int{}
	for key, item := range a.Items() {
		index[key.KeyText()] = len(entries)
		entries = append(entries, entry{name: key.KeyText(), old: item})
	}
	for key, item := range b.Items() {
		if i, ok := index[key.KeyText()]; ok {
			entries[i].now = item
		} else {
			entries = append(entries, entry{name: key.KeyText(), now: item})
		}
	}
	kind := paths.Item
	if a.Kind() == shape.Record || b.Kind() == shape.Record {
		kind = paths.One
	}
	for _, e := range entries {
		if !isSameTree(e.old, e.now) && !d.values(append(path, paths.Segment{Kind: kind, Name: e.name}), e.old, e.now) {
			return false
		}
	}
	return true
}

func (d differ) lists(path paths.Path, a, b value.Value) bool {
	old, now := elements(a), elements(b)
	var matches [][2]int
	if a.Kind() != shape.Array || b.Kind() != shape.Array { // in an array, the place is the meaning
		matches = common(identities(old, now))
	}
	i, j := 0, 0
	for _, match := range append(matches, [2]int{len(old), len(now)}) {
		// Between two matches, elements are taken as edited in place.
		for i < match[0] || j < match[1] {
			var before, after value.Value
			index := i
			if i < match[0] {
				before = old[i]
				i++
			}
			if j < match[1] {
				after, index = now[j], j
				j++
			}
			if !before.IsZero() && after.IsZero() {
				d.noteMoved(path, i-1, -1)
			} else if !before.IsZero() {
				d.noteMoved(path, i-1, index)
			}
			if !d.values(path.Index(index), before, after) {
				return false
			}
		}
		if i == len(old) {
			break
		}
		d.noteMoved(path, i, j)
		mayDiffer := old[i].Shape() != now[j].Shape() || old[i].Objects() != nil
		if mayDiffer && !d.values(path.Index(j), old[i], now[j]) {
			return false
		}
		i, j = i+1, j+1
	}
	return true
}

func elements(list value.Value) (all []value.Value) {
	for _, item := range list.Items() {
		all = append(all, item)
	}
	return all
}

// identities gives equal elements equal text. Records of two shapes go by the
// fields that both have, so that an update which adds one moves none.
func identities(old, now []value.Value) (a, b []string) {
	var shared []string
	if len(old) > 0 && len(now) > 0 && old[0].Kind() == shape.Record && now[0].Kind() == shape.Record && old[0].Shape() != now[0].Shape() {
		for _, m := range old[0].Shape().Members {
			if other := now[0].Field(m.Name); other.Kind().IsScalar() && m.Shape.Kind.IsScalar() {
				shared = append(shared, m.Name)
			}
		}
	}
	spell := func(items []value.Value) (texts []string) {
		for _, item := range items {
			var text []byte
			for _, name := range shared {
				text = item.Field(name).AppendView(text, value.Stored)
			}
			if shared == nil {
				if _, isReference := content(item).Reference(); !isReference {
					item = withoutTargets(item)
				}
				text = item.AppendView(nil, value.Stored)
			}
			texts = append(texts, string(text))
		}
		return texts
	}
	return spell(old), spell(now)
}
