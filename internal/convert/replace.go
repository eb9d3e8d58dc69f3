package convert

import (
	"slices"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Replace returns a variable's value v, whose declared shape is s, with another
// part at the end of path. The path starts with the variable's name. makePart makes
// the part for its declared shape. A map may gain the last segment as a key; every
// other place must exist.
func Replace(v value.Value, s *shape.Shape, path paths.Path, makePart func(*shape.Shape) (value.Value, error)) (value.Value, error) {
	return replacer{path, makePart}.replace(v, s, 1)
}

type replacer struct {
	path     paths.Path
	makePart func(*shape.Shape) (value.Value, error)
}

// replace goes on from v, to which the first depth segments of the path lead.
func (r replacer) replace(v value.Value, s *shape.Shape, depth int) (value.Value, error) {
	if depth == len(r.path) {
		part, err := r.makePart(s)
		return part.WithGoTypeOf(v), err
	}
	name := r.path[depth].Name
	parts := v.Parts()
	i := slices.IndexFunc(parts, func(p value.Part) bool { return len(p.Step) == 0 || p.Step[0].Name == name })
	if i < 0 && s.Kind == shape.Map && depth == len(r.path)-1 {
		key, err := Exact(value.String(name), s.Key, "")
		if err != nil || key.KeyText() != name {
			return value.Value{}, errs.Errorf("%v has no %q, and its keys are of type %v", r.path[:depth], name, s.Key)
		}
		i = len(parts)
		parts = append(parts, value.Part{Step: paths.Of(name), Key: key})
	}
	if i < 0 {
		return value.Value{}, errs.Errorf("%v has no %q", r.path[:depth], name)
	}
	declared := s.Elem
	switch s.Kind {
	case shape.Record, shape.Union:
		declared = s.Members[s.Find(name)].Shape
	case shape.Any:
		declared = parts[i].Value.Shape()
	}
	now, err := r.replace(parts[i].Value, declared, depth+len(parts[i].Step))
	if err != nil {
		return value.Value{}, err
	}
	parts[i].Value = now
	return v.WithParts(parts), nil
}
