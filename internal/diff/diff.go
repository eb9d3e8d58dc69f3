// Package diff finds where two values differ.
package diff

import (
	"iter"
	"slices"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Difference is one place. Old or New may be absent.
type Difference struct {
	// Pattern is Path with [] for each index and key below the start.
	Path, Pattern string
	Old, New      value.Value
}

// Same reports whether two values are the same to a player, whatever their shapes:
// 3 and 3.0 are, and so are an enum's member and its name.
func Same(a, b value.Value) bool {
	if a.Shape() == b.Shape() || a.IsZero() || b.IsZero() {
		return a.Equal(b)
	}
	for range Values("", a, b) {
		return false
	}
	return true
}

// Values yields the smallest parts in which a and b differ. path is theirs.
func Values(path string, a, b value.Value) iter.Seq[Difference] {
	return func(yield func(Difference) bool) { walk(Difference{path, path, a, b}, yield) }
}

// content looks through optionals and anys, unless they are empty.
func content(v value.Value) value.Value {
	for v.Kind().IsNullable() && v.Kind() != shape.Union && !v.Inner().IsZero() {
		v = v.Inner()
	}
	return v
}

func isList(v value.Value) bool   { return v.Kind() == shape.List || v.Kind() == shape.Array }
func isObject(v value.Value) bool { return v.Kind() == shape.Map || v.Kind() == shape.Record }
func isNumber(v value.Value) bool { return v.Kind().IsInt() || v.Kind().IsFloat() }

func walk(d Difference, yield func(Difference) bool) bool {
	a, b := content(d.Old), content(d.New)
	switch {
	case a.Equal(b):
		return true
	case a.IsZero() || b.IsZero():
	case isList(a) && isList(b):
		return lists(d, a, b, yield)
	case isObject(a) && isObject(b):
		return objects(d, a, b, yield)
	case a.Kind() == shape.Union && b.Kind() == shape.Union && a.Member() == b.Member() && a.Member() != "":
		return walk(Difference{value.PathToField(d.Path, a.Member()), value.PathToField(d.Pattern, a.Member()), a.Inner(), b.Inner()}, yield)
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
	d.Old, d.New = a, b
	return yield(d)
}

func objects(d Difference, a, b value.Value, yield func(Difference) bool) bool {
	type entry struct{ key, old, new value.Value }
	var entries []entry
	index := map[string]int{}
	for key, item := range a.Items() {
		index[key.KeyText()], entries = len(entries), append(entries, entry{key: key, old: item})
	}
	for key, item := range b.Items() {
		if i, ok := index[key.KeyText()]; ok {
			entries[i].new = item
		} else {
			entries = append(entries, entry{key: key, new: item})
		}
	}
	for _, e := range entries {
		if e.old.Equal(e.new) {
			continue
		}
		pattern := d.Pattern + "[]"
		if a.Kind() == shape.Record || b.Kind() == shape.Record {
			pattern = value.PathToItem(d.Pattern, e.key)
		}
		if !walk(Difference{value.PathToItem(d.Path, e.key), pattern, e.old, e.new}, yield) {
			return false
		}
	}
	return true
}

func lists(d Difference, a, b value.Value, yield func(Difference) bool) bool {
	old, now := elements(a), elements(b)
	var matches [][2]int
	if a.Kind() != shape.Array || b.Kind() != shape.Array { // in an array, the place is the meaning
		matches = common(identities(old, now))
	}
	i, j := 0, 0
	for _, match := range append(matches, [2]int{len(old), len(now)}) {
		// Between two matches, elements are taken as edited in place.
		for i < match[0] || j < match[1] {
			item, index := Difference{Pattern: d.Pattern + "[]"}, i
			if i < match[0] {
				item.Old, i = old[i], i+1
			}
			if j < match[1] {
				item.New, index, j = now[j], j, j+1
			}
			if item.Path = value.PathToItem(d.Path, value.Int(int64(index))); !walk(item, yield) {
				return false
			}
		}
		if i < len(old) && old[i].Shape() != now[j].Shape() && !walk(Difference{value.PathToItem(d.Path, value.Int(int64(j))), d.Pattern + "[]", old[i], now[j]}, yield) {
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
				text = item.AppendView(nil, value.Stored)
			}
			texts = append(texts, string(text))
		}
		return texts
	}
	return spell(old), spell(now)
}
