package parts

import (
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// A part's content is a snapshot with one variable, so it has its own shapes and objects.
const variable = "part"

// Encode returns the content of a part that holds v.
func Encode(v value.Value) ([]byte, error) {
	return snapshot.Snapshot{}.WithVersion(1).With(variable, coerce.Value(v)).MarshalBinary()
}

// Decode returns the value in a part of a map of the given shape.
func Decode(content []byte, of *shape.Shape) (value.Value, error) {
	var snap snapshot.Snapshot
	if err := snap.UnmarshalBinary(content); err != nil {
		return value.Value{}, err
	}
	held, _ := snap.Get(variable)
	v := value.Value(held)
	if v.IsZero() || v.Shape() != of.Elem.Stored {
		return value.Value{}, frame.Damaged("a part does not have the shape of its map")
	}
	return v, nil
}

// DecodeKey returns a key of a map of the given shape.
func DecodeKey(key string, of *shape.Shape) (value.Value, error) {
	r := pack.Reader{Rest: key}
	v := value.Check(&r, of.Key.Stored)
	if err := r.End(); err != nil {
		return value.Value{}, frame.Damaged("a part's key is malformed: %v", err)
	}
	return v, nil
}

// mapBuilder makes one map of parts.
type mapBuilder struct {
	empty   value.Value
	objects value.Objects // of all the parts
	entries []value.Part
	size    int64
}

// newMapBuilder starts from the empty map that stands for the variable in snap.
func newMapBuilder(snap snapshot.Snapshot, name string) (*mapBuilder, error) {
	held, _ := snap.Get(name)
	empty := value.Value(held)
	if empty.Kind() != shape.Map {
		return nil, frame.Damaged("it has parts for %q, which is not a map", name)
	}
	return &mapBuilder{empty: empty}, nil
}

func (m *mapBuilder) add(parts []Part) error {
	for _, p := range parts {
		key, err := DecodeKey(p.Key, m.empty.Shape())
		if err != nil {
			return err
		}
		v, err := Decode(p.Content, m.empty.Shape())
		if err != nil {
			return err
		}
		m.size += int64(len(p.Key) + v.Size())
		m.entries = append(m.entries, value.Part{Key: key, Value: m.objects.Adopt(v)})
	}
	return limit.CheckSize(m.size)
}

func (m *mapBuilder) result() coerce.Value {
	linked, _ := value.Relink([]value.Value{m.empty.WithParts(m.entries)})
	return coerce.Value(linked[0])
}

// Join returns snap with the parts of each tree in the map that stands for it.
func Join(snap snapshot.Snapshot, trees map[string]*Tree) (snapshot.Snapshot, error) {
	return join(snap, trees, func(_ string, all []Entry) []Entry { return all })
}

// JoinSome is [Join] that reads only the wanted parts. Nil wants them all.
func JoinSome(snap snapshot.Snapshot, trees map[string]*Tree, wanted func(variable string, e Entry) bool) (snapshot.Snapshot, error) {
	return join(snap, trees, func(variable string, entries []Entry) []Entry {
		return slices.DeleteFunc(entries, func(e Entry) bool { return wanted != nil && !wanted(variable, e) })
	})
}

func join(snap snapshot.Snapshot, trees map[string]*Tree, choose func(variable string, entries []Entry) []Entry) (snapshot.Snapshot, error) {
	for _, name := range sorts.Keys(trees) {
		tree := trees[name]
		m, err := newMapBuilder(snap, name)
		if err != nil {
			return snapshot.Snapshot{}, err
		}
		err = tree.Entries(func(entries []Entry) error {
			return tree.Parts(choose(name, entries), m.add)
		})
		if err != nil {
			return snapshot.Snapshot{}, fmt.Errorf("the parts of %s cannot be read as one map: %w", name, err)
		}
		snap = snap.With(name, m.result())
	}
	return snap, nil
}
