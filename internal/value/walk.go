package value

import (
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
)

// Part is one value directly inside another.
type Part struct {
	// Step leads to it. It is empty for what an optional or an any holds, since
	// paths look through those.
	Step paths.Path
	// Key is set for an entry of a map.
	Key   Value
	Value Value
}

// Parts returns what v holds: fields, elements, entries, a variant, or the content
// of an optional or an any. With [Value.WithParts] it is all that [Walk] and
// [Transform] know about the kinds of shape.
func (v Value) Parts() []Part {
	if v.IsReference() {
		return nil
	}
	if v.Kind().IsNullable() {
		inner := v.Inner()
		if inner.IsZero() {
			return nil
		}
		parts := []Part{{Value: inner}}
		if v.Kind() == shape.Union {
			parts[0].Step = paths.Of(v.Member())
		}
		return parts
	}
	var c cursor
	c.start(v)
	parts, steps := make([]Part, c.count), make(paths.Path, c.count)
	for i := 0; c.next(); i++ {
		part := &parts[i]
		steps[i] = v.Segment(c.key)
		part.Step, part.Value = steps[i:i+1:i+1], c.item
		if v.Kind() == shape.Map {
			part.Key = c.key
		}
	}
	return parts
}

// WithParts returns a value of v's shape that holds other parts, each of the
// shape that its place has. A list or a map may get more or fewer, and a map's may
// be in any order. An optional or a union with no part is empty. Parts with links must
// all be from one table.
func (v Value) WithParts(parts []Part) Value {
	var b []byte
	var t *Objects
	switch k, goType := v.Kind(), v.GoType(); {
	case k.IsNullable() && len(parts) == 0:
		b = pack.AppendNil(b)
	case k == shape.Optional:
		b = AppendSome(b, v.shape)
	case k == shape.Union:
		b = AppendVariant(b, v.shape.Find(parts[0].Step[0].Name))
	case k == shape.Map:
		b = pack.AppendMap(b, len(parts))
	case goType != "":
		b = AppendGoType(b, goType)
	case !k.IsDynamic():
		b = pack.AppendList(b, len(parts))
	}
	var entries []pack.Entry
	for i := range parts {
		part, from := &parts[i], len(b)
		if t == nil {
			t = part.Value.Objects()
		}
		if t == nil {
			t = part.Key.Objects()
		}
		if !part.Key.IsZero() {
			b = part.Key.Append(b)
		}
		b = part.Value.Append(b)
		if !part.Key.IsZero() {
			entries = pack.AddEntry(entries, from, len(b))
		}
	}
	pack.SortMap(b, entries)
	return t.Packed(v.shape, string(b))
}

// Walk calls visit for v, whose path is start, and then for each part of it, depth
// first. If visit returns false, the parts of that value are passed over. An
// optional or an any is visited before its content, with the same path. The path
// is valid only during the call.
//
// A shared object is visited once, at the first place that leads to it. Keys are not
// visited, but the objects that they point to are, under a [paths.Key] segment.
func Walk(start paths.Path, v Value, visit func(paths.Path, Value) bool) {
	new(Walker).Walk(start, v, visit)
}

// Walker walks several variables of one save, and visits each object once in all.
type Walker struct{ seen map[adoption]bool }

// Walk is [Walk].
func (w *Walker) Walk(start paths.Path, v Value, visit func(paths.Path, Value) bool) {
	if v.IsZero() {
		return
	}
	// The stack is explicit, since a chain of pointers can be of any length.
	type level struct {
		parts []Part // those that are yet to be visited
		depth int    // the length of their holder's path
	}
	path := start.Clone()
	stack := []level{{[]Part{{Value: v}}, len(path)}}
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		next := &top.parts[0]
		path = append(path[:top.depth], next.Step...)
		top.parts = top.parts[1:]
		if len(top.parts) == 0 {
			stack = stack[:len(stack)-1]
		}
		held, isNew := w.enter(next.Value)
		if !isNew || !visit(path, held) {
			continue
		}
		if parts := w.parts(held); len(parts) > 0 {
			stack = append(stack, level{parts, len(path)})
		}
	}
}

// parts returns what to visit inside v: its parts, and before each entry of a map the
// objects that its key points to. It leaves out the objects that have been visited.
func (w *Walker) parts(v Value) []Part {
	t := v.Objects()
	isGraph := t != nil && t.targets == nil
	if _, n, isPointer := v.Link(); isGraph && isPointer && !w.isFirst(t, n) {
		return nil
	}
	parts := v.Parts()
	if !isGraph || v.Kind() != shape.Map {
		return parts
	}
	var all []Part
	for i := range parts {
		if key := &parts[i].Key; key.hasLinks() {
			for _, n := range pack.Linked(key.text) {
				if w.isFirst(t, n) {
					all = append(all, Part{Step: intoKey, Value: t.Value(n)})
				}
			}
		}
		all = append(all, parts[i])
	}
	return all
}

var intoKey = paths.Path{{Kind: paths.Key}}

// enter follows a home or a shared map to its object, unless that has been visited.
func (w *Walker) enter(v Value) (_ Value, isNew bool) {
	for {
		kind, n, ok := v.Link()
		if !ok || kind == pack.Pointer || v.isUnfolded() {
			return v, true
		}
		if !w.isFirst(v.Objects(), n) {
			return v, false
		}
		v = v.Objects().Value(n)
	}
}

//go:noinline
func (w *Walker) isFirst(t *Objects, n int) bool {
	if w.seen == nil {
		w.seen = map[adoption]bool{}
	}
	seen := w.seen[adoption{t, n}]
	w.seen[adoption{t, n}] = true
	return !seen
}

// Transform returns v, whose path is start, with each part replaced by what change
// makes of it, innermost first. change must keep a value's shape, and may return
// the absent Value to remove an element of a list or an entry of a map. The path
// is valid only during the call.
//
// A graph is changed as its unfolded trees, so change meets each object once, and a
// reference at each other place. It is an error to remove what one of those names.
func Transform(start paths.Path, v Value, change func(paths.Path, Value) (Value, error)) (Value, error) {
	if !v.hasLinks() || v.isUnfolded() {
		return transform(start.Clone(), v, change)
	}
	targets := new(Objects)
	trees := targets.Unfold([]Variable{{Value: v}})
	for i, tree := range trees {
		var err error
		trees[i].Value, err = transform(start.With(tree.path()...), tree.Value, change)
		if err != nil {
			return Value{}, err
		}
	}
	values, err := targets.Fold(trees, 1)
	if err != nil {
		return Value{}, err
	}
	return values[0], nil
}

func transform(path paths.Path, v Value, change func(paths.Path, Value) (Value, error)) (Value, error) {
	var parts []Part
	changed := false
	for _, part := range v.Parts() {
		now, err := transform(append(path, part.Step...), part.Value, change)
		if err != nil {
			return Value{}, err
		}
		changed = changed || now != part.Value
		part.Value = now
		if !now.IsZero() {
			parts = append(parts, part)
		}
	}
	if changed {
		v = v.WithParts(parts)
	}
	return change(path, v)
}
