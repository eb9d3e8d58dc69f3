package value

import (
	"iter"
	"slices"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
)

// Variable is a value with its name.
type Variable struct {
	Name  string
	Value Value
}

// path is where the variable's paths start. A value by itself has no name.
func (v Variable) path() paths.Path {
	if v.Name == "" {
		return nil
	}
	return paths.Of(v.Name)
}

// Target is the place that a reference in an unfolded tree names.
type Target struct {
	Path  paths.Path
	text  string
	isMap bool // it is the map at that place, and not the place itself
}

func (t Target) String() string { return t.text }

type targetKey struct {
	text  string
	shape *shape.Shape
	isMap bool
}

// Reference returns the place that v names, if v is a reference in an unfolded tree.
// To the other methods of Value, a reference leads to an empty value.
func (v Value) Reference() (Target, bool) {
	_, n, ok := v.Link()
	if !ok || v.Objects().targets == nil {
		return Target{}, false
	}
	return v.Objects().targets[n], true
}

// References yields the target of each reference in an unfolded tree.
func (v Value) References() iter.Seq[Target] {
	return func(yield func(Target) bool) {
		if !v.isUnfolded() {
			return
		}
		for _, n := range pack.Linked(v.text) {
			if !yield(v.Objects().targets[n]) {
				return
			}
		}
	}
}

// Locate returns the path at which unfolded trees have what path leads to, by following each
// reference on the way. A reference at the end of the path is not followed.
func Locate(trees []Variable, path paths.Path) paths.Path {
	// Each round shortens what is left of the path, or ends.
	for done := 1; done < len(path); {
		i := slices.IndexFunc(trees, func(v Variable) bool { return v.Name == path[0].Name })
		if i < 0 || trees[i].Value.Objects() == nil {
			break
		}
		v := trees[i].Value.At(path[1:done])
		for v.Kind() == shape.Optional && !v.IsReference() {
			v = v.Inner()
		}
		if target, ok := v.Reference(); ok {
			path, done = target.Path.With(path[done:]...), len(target.Path)
		}
		done++
	}
	return path
}

// IsReference reports whether [Value.Reference] finds a place.
func (v Value) IsReference() bool { return v.isUnfolded() && IsLink(v.shape, v.text) }

// Refer returns the number by which a link names a place whose value has shape s.
// t must be a table for unfolded trees, which starts as the zero Objects.
func (t *Objects) Refer(kind pack.LinkKind, path paths.Path, s *shape.Shape) int {
	key := targetKey{path.String(), s.Stored, kind == pack.Shared && s.Kind == shape.Map}
	n, ok := t.numbers[key]
	if ok {
		return n
	}
	if t.numbers == nil {
		t.numbers, t.empties = map[targetKey]int{}, map[*shape.Shape]string{}
	}
	empty := t.empties[key.shape]
	if empty == "" {
		empty = key.shape.Default()
		t.empties[key.shape] = empty
	}
	t.targets = append(t.targets, Target{path, key.text, key.isMap})
	n = t.Add(Object{key.shape, empty})
	t.numbers[key] = n
	return n
}

// CheckReferenceSize refuses trees whose references alone would be over the size limit as text.
func CheckReferenceSize(trees []Variable) error {
	var size int64
	for _, tree := range trees {
		for target := range tree.Value.References() {
			size += int64(len(target.text) + len(`{"$ref": ""}, `))
		}
	}
	if err := limit.CheckSize(size); err != nil {
		return errs.Errorf("as text, its references to shared objects are %w", err)
	}
	return nil
}
