package value

import (
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
)

// Segment returns the step into v that one of its keys takes.
func (v Value) Segment(key Value) paths.Segment {
	if v.Kind() == shape.Record {
		return paths.Segment{Kind: paths.One, Name: key.Text()}
	}
	return paths.Segment{Kind: paths.Item, Name: key.KeyText()}
}

// KeyText is how a path spells a key: a scalar by its text, and any other by its JSON.
func (v Value) KeyText() string {
	if v.shape.Kind.IsScalar() {
		return v.ScalarText()
	}
	if t := v.Objects(); t != nil && !v.isUnfolded() {
		v = t.ShowingLinks(AppendObjectNumber).Packed(v.shape, v.text)
	}
	return string(v.AppendJSON(nil, Shown))
}

// Content returns what v holds, seen through optionals and anys. It is absent if
// one of those is empty.
func (v Value) Content() Value {
	for hops := 0; v.Kind().IsNullable() && v.Kind() != shape.Union; hops++ {
		if hops > limit.Nesting {
			return Value{} // a pointer that leads only to itself
		}
		v = v.Inner()
	}
	return v
}

// At returns the part of v that a path leads to, which is absent if there is none.
func (v Value) At(path paths.Path) Value {
	for _, segment := range path {
		v = v.Item(segment.Name)
	}
	return v
}

// Item returns the field, variant, element or entry that one segment of a path
// names, looking through optionals and anys. It is absent if there is none.
func (v Value) Item(name string) Value {
	v = v.Content()
	if v.Kind() == shape.Union && v.Member() == name {
		return v.Inner()
	}
	var c cursor
	for c.start(v); c.next(); {
		if c.key.KeyText() == name {
			return c.item
		}
	}
	return Value{}
}
