package savetest

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// mostTries bounds the smaller saves that are tried for one failure.
const mostTries = 20_000

// shrink makes a save that fails as small as it can, and returns its failure.
// It goes through the save's values, outermost first, and keeps each simpler value
// with which the save still fails, until a whole pass keeps none. A graph is edited as
// trees in which each object stands once, and every other pointer to it is a reference.
func (s *suite) shrink(snap snapshot.Snapshot, fails func(snapshot.Snapshot) error) error {
	tries := 0
	var trees []value.Variable
	for shrunk := true; shrunk; {
		shrunk = false
		targets := new(value.Objects)
		trees = targets.Unfold(variablesOf(snap))
		for i, tree := range trees {
			value.Walk(paths.Of(tree.Name), tree.Value, func(path paths.Path, v value.Value) bool {
				for _, simpler := range simplerValues(v, s.limitsAt(path.Pattern(), v.Shape())) {
					tries++
					if tries > mostTries {
						return false
					}
					edited := slices.Clone(trees)
					edited[i].Value = replace(trees[i].Value, path, simpler)
					// Folding fails if the edit removed what a reference names.
					if smaller, ok := fold(snap, targets, edited); ok && fails(smaller) != nil {
						snap, trees, shrunk = smaller, edited, true
						return false // its parts have changed, and the next pass visits them
					}
				}
				_, isReference := v.Reference()
				return !isReference
			})
		}
	}
	var shown []string
	for _, tree := range trees {
		if v := coerce.Value(tree.Value); tree.Value.Objects() != nil || !v.Equal(v.Shape().Zero()) {
			shown = append(shown, fmt.Sprintf("%q: %.2000v", tree.Name, v))
		}
	}
	return fmt.Errorf("a save of version %d fails. The smallest, without its variables that are zero or empty, is\n\t{%s}\nand %w",
		snap.Version(), strings.Join(shown, ", "), fails(snap))
}

func walkSave(snap snapshot.Snapshot, visit func(paths.Path, value.Value) bool) {
	for name, v := range snap.All() {
		value.Walk(paths.Of(name), value.Value(v), visit)
	}
}

// replace returns a variable with another value at a path. An optional and its
// content have one path, so the shape tells which is meant.
func replace(variable value.Value, at paths.Path, with value.Value) value.Value {
	changed, _ := value.Transform(at[:1], variable, func(path paths.Path, v value.Value) (value.Value, error) {
		if v.Shape() == with.Shape() && slices.Equal(path, at) {
			return with, nil
		}
		return v, nil
	})
	return changed
}

// fold returns the save with the variables that some trees stand for.
func fold(snap snapshot.Snapshot, targets *value.Objects, trees []value.Variable) (_ snapshot.Snapshot, ok bool) {
	values, err := targets.Fold(trees, snap.Len())
	vars := make([]snapshot.Variable, len(values))
	for i, v := range values {
		vars[i] = snapshot.Variable{Name: trees[i].Name, Value: coerce.Value(v)}
	}
	return snap.WithVariables(vars...), err == nil
}

// simplerValues returns what v could be within its limits, the simplest first.
func simplerValues(v value.Value, l limits) (values []value.Value) {
	s := v.Shape()
	switch k := s.Kind; {
	case s.Via != 0, s.Table != "":
	case l.choices != nil && k != shape.Map:
		return l.choices[:max(0, slices.IndexFunc(l.choices, v.Equal))]
	case k == shape.Optional:
		values = append(values, value.Packed(s, s.Default()))
	case k == shape.List, k == shape.Map:
		parts := v.Parts()
		for i := range parts {
			values = append(values, v.WithParts(slices.Delete(slices.Clone(parts), i, i+1)))
		}
	case k.IsInt():
		goal := int64(min(max(0, math.Ceil(l.least)), float64(v.Int())))
		if v.Int() < 0 {
			goal = int64(max(min(0, math.Floor(l.most)), float64(v.Int())))
		}
		for gap := v.Int() - goal; gap != 0; gap /= 2 {
			values = append(values, value.OfBits(s, uint64(v.Int()-gap)))
		}
	case k.IsFloat():
		for _, x := range []float64{0, l.least, 0.5, 1, math.Trunc(v.Float() / 2), math.Trunc(v.Float())} {
			if less, ok := convert.Scalar(s, value.Float(x)); ok && math.Abs(less.Float()) < math.Abs(v.Float()) {
				values = append(values, less)
			}
		}
	case k == shape.Bool, k == shape.String, k == shape.Bytes:
		values = append(values, value.Packed(s, s.Default()))
	}
	return slices.DeleteFunc(values, func(simpler value.Value) bool { return simpler == v || !l.allow(simpler) })
}
