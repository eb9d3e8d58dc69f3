// Package diff finds where two values differ.
package diff

import (
	"bytes"
	"iter"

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
	return new(differ).compare(a, b)
}

// Values yields the smallest parts in which a and b differ, as changes with no
// kind. Their paths begin with start.
func Values(start paths.Path, a, b value.Value) iter.Seq[change.Change] {
	return func(yield func(change.Change) bool) {
		newDiffer(start, yield).compare(a, b)
	}
}

// differ walks two values side by side. Its methods return false to stop. They
// share one path, which is copied only for a difference.
//
// The zero differ compares lists place by place, and stops at the first difference.
type differ struct {
	report func(path paths.Path, a, b value.Value) bool
	// match returns the indexes of the elements that two lists have in common.
	match func(old, now []value.Value) [][2]int
	start paths.Path
	// moved has each list's new indexes, in unfolded graphs.
	moved map[element]int
}

// newDiffer returns a differ that yields each difference.
func newDiffer(start paths.Path, yield func(change.Change) bool) *differ {
	report := func(path paths.Path, a, b value.Value) bool {
		return yield(change.Change{Path: path.Clone(), Pattern: path.Pattern(), Count: 1, Old: a.Unreferenced(), New: b.Unreferenced()})
	}
	return &differ{report: report, match: matchElements, start: start}
}

func (d *differ) compare(a, b value.Value) bool {
	if a.Objects() != nil || b.Objects() != nil {
		return d.trees([]value.Variable{{Value: a}}, []value.Variable{{Value: b}})
	}
	return d.values(d.start.Clone(), a, b)
}

// content looks through optionals and anys, unless they are empty.
func content(v value.Value) value.Value {
	for v.Kind().IsNullable() && v.Kind() != shape.Union && !v.IsReference() {
		inner := v.Inner()
		if inner.IsZero() {
			break
		}
		v = inner
	}
	return v
}

func isList(k shape.Kind) bool   { return k == shape.List || k == shape.Array }
func isObject(k shape.Kind) bool { return k == shape.Map || k == shape.Record }
func isNumber(k shape.Kind) bool { return k.IsInt() || k.IsFloat() }

func (d *differ) values(path paths.Path, a, b value.Value) bool {
	a, b = content(a), content(b)
	isSame := false
	switch old, now, member := a.Kind(), b.Kind(), a.Member(); {
	case a.IsReference() || b.IsReference():
		isSame = d.sameTarget(a, b)
	case isSameTree(a, b):
		return true
	case a.IsZero() || b.IsZero():
	case isList(old) && isList(now):
		return d.lists(path, a, b)
	case isObject(old) && isObject(now):
		return d.objects(path, a, b)
	case old == shape.Union && now == shape.Union && member != "" && member == b.Member():
		return d.values(path.Push(paths.One, member), a.Inner(), b.Inner())
	case isNumber(old) && isNumber(now):
		back, ok := convert.Scalar(a.Shape(), b)
		isSame = ok && back == a
	case old == shape.Enum && now.IsInt(), now == shape.Enum && old.IsInt():
		isSame = a.Int() == b.Int()
	default:
		isSame = bytes.Equal(a.AppendView(nil, value.Stored), b.AppendView(nil, value.Stored))
	}
	return isSame || d.report != nil && d.report(path, a, b)
}

// isSameTree is false for values with references, since equal ones may name elements that have moved.
//
//go:noinline
func isSameTree(a, b value.Value) bool { return a.Objects() == nil && a.Equal(b) }

func (d *differ) objects(path paths.Path, a, b value.Value) bool {
	type entry struct {
		name     string
		old, now value.Value
	}
	entries := make([]entry, a.Len()+b.Len())
	index, count := map[string]int{}, 0
	for key, item := range a.Items() {
		e := &entries[count]
		e.name, e.old = key.KeyText(), item
		index[e.name] = count
		count++
	}
	for key, item := range b.Items() {
		name := key.KeyText()
		i, ok := index[name]
		if !ok {
			i = count
			count++
		}
		e := &entries[i]
		e.name, e.now = name, item
	}
	kind := paths.Item
	if a.Kind() == shape.Record || b.Kind() == shape.Record {
		kind = paths.One
	}
	for i := range count {
		e := &entries[i]
		if !isSameTree(e.old, e.now) && !d.values(path.Push(kind, e.name), e.old, e.now) {
			return false
		}
	}
	return true
}

func (d *differ) lists(path paths.Path, a, b value.Value) bool {
	old, now := elements(a), elements(b)
	var matches [][2]int
	if d.match != nil && (a.Kind() != shape.Array || b.Kind() != shape.Array) { // in an array, the place is the meaning
		matches = d.match(old, now)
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

func matchElements(old, now []value.Value) [][2]int {
	shared := sharedFields(old, now)
	return common(identities(old, shared), identities(now, shared))
}

// sharedFields returns the scalar fields that two lists' records both have, if their shapes
// differ. Those identify an element, so that an update which adds a field moves none.
func sharedFields(old, now []value.Value) (names []string) {
	if len(old) == 0 || len(now) == 0 {
		return nil
	}
	a, b := old[0].Shape(), now[0].Shape()
	if a.Kind != shape.Record || b.Kind != shape.Record || a == b {
		return nil
	}
	for i := range a.Members {
		if m := &a.Members[i]; now[0].Field(m.Name).Kind().IsScalar() && m.Shape.Kind.IsScalar() {
			names = append(names, m.Name)
		}
	}
	return names
}

// identities gives equal elements equal text. If fields are named, only those count.
func identities(items []value.Value, fields []string) []string {
	texts := make([]string, len(items))
	var text []byte
	for i, item := range items {
		text = text[:0]
		for _, name := range fields {
			text = item.Field(name).AppendView(text, value.Stored)
		}
		if fields == nil {
			if !content(item).IsReference() {
				item = withoutTargets(item)
			}
			text = item.AppendView(text, value.Stored)
		}
		texts[i] = string(text)
	}
	return texts
}
