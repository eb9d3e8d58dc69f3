package convert

import (
	"fmt"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Replace returns v, whose declared shape is s, with another part at the place that
// names lead to. part makes that part for its declared shape. A map may gain the
// last name as a key; every other place must exist. path is v's, for errors.
func Replace(path string, v value.Value, s *shape.Shape, names []string, part func(*shape.Shape) (value.Value, error)) (value.Value, error) {
	if len(names) == 0 {
		return part(s)
	}
	var b []byte
	inner, old := v.Inner(), v.Item(names[0])
	switch k := s.Kind; {
	case k == shape.Optional && !inner.IsZero():
		now, err := Replace(path, inner, s.Elem, names, part)
		return rebuilt(s, value.AppendSome(nil, s), now, err)
	case k == shape.Any && !inner.IsZero():
		now, err := Replace(path, inner, inner.Shape(), names, part)
		return rebuilt(s, nil, now, err)
	case k == shape.Union && !old.IsZero():
		i := s.Find(names[0])
		now, err := Replace(value.PathToField(path, names[0]), inner, s.Members[i].Shape, names[1:], part)
		return rebuilt(s, value.AppendVariant(nil, i), now, err)
	case k == shape.Map && old.IsZero() && len(names) == 1:
		return withEntry(path, v, s, names[0], part)
	case old.IsZero():
		return value.Value{}, fmt.Errorf("%s has no %q", path, names[0])
	case k == shape.Map:
		b = pack.AppendMap(b, v.Len())
	default:
		b = pack.AppendList(b, v.Len())
	}
	for key, item := range v.Items() {
		if key.KeyText() == names[0] {
			declared, err := s.Elem, error(nil)
			if s.Kind == shape.Record {
				declared = s.Members[s.Find(names[0])].Shape
			}
			if item, err = Replace(value.PathToItem(path, key), item, declared, names[1:], part); err != nil {
				return value.Value{}, err
			}
		}
		if s.Kind == shape.Map {
			b = key.Append(b)
		}
		b = item.Append(b)
	}
	return value.Packed(s.Stored, string(b)), nil
}

func rebuilt(s *shape.Shape, prefix []byte, inner value.Value, err error) (value.Value, error) {
	if err != nil {
		return value.Value{}, err
	}
	return value.Packed(s.Stored, string(inner.Append(prefix))), nil
}

func withEntry(path string, v value.Value, s *shape.Shape, name string, part func(*shape.Shape) (value.Value, error)) (value.Value, error) {
	key, err := Exact(value.String(name), s.Key, "")
	if err != nil || key.KeyText() != name {
		return value.Value{}, fmt.Errorf("%s has no %q, and its keys are of type %v", path, name, s.Key)
	}
	item, err := part(s.Elem)
	if err != nil {
		return value.Value{}, err
	}
	b, entries := pack.AppendMap(nil, v.Len()+1), []pack.Entry(nil)
	add := func(key, item value.Value) bool {
		from := len(b)
		b = item.Append(key.Append(b))
		entries = append(entries, pack.Entry{From: uint32(from), To: uint32(len(b))})
		return true
	}
	v.Items()(add)
	add(key, item)
	pack.SortMap(b, entries)
	return value.Packed(s.Stored, string(b)), nil
}
