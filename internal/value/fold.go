package value

import (
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
)

// DanglingError is a reference that names no value of the type that it needs.
type DanglingError struct {
	Target paths.Path
	Wanted *shape.Shape
}

func (e *DanglingError) Error() string {
	return fmt.Sprintf("a reference needs %s at %.200v, and there is none", e.Wanted.WithArticle(), e.Target)
}

// Fold is the inverse of [Objects.Unfold], for trees that may have been edited since.
// It returns the graph of the first count variables; the rest are extras.
func (t *Objects) Fold(vars []Variable, count int) ([]Value, error) {
	f := folder{tree: t, objects: slices.Clone(t.list), isMissing: make([]bool, t.Len())}
	var root branch
	for _, v := range vars {
		if !v.Value.hasLinks() {
			continue
		}
		for _, n := range pack.Linked(v.Value.text) {
			if !f.isMissing[n] {
				f.isMissing[n] = true
				root.add(t.targets[n].Path, n)
			}
		}
	}
	var roots []Object
	for i, v := range vars {
		if v.Value.IsZero() {
			continue
		}
		start := root.inner[v.Name]
		if v.Name == "" {
			start = &root
		}
		data := f.fold(v.Value, start, pack.Home)
		if i < count {
			roots = append(roots, Object{v.Value.Shape(), data})
		}
	}
	if n := slices.Index(f.isMissing, true); n >= 0 {
		return nil, &DanglingError{t.targets[n].Path, t.list[n].Shape}
	}
	linked, graph := link(roots, f.objects)
	if err := graph.Verify(); err != nil {
		return nil, err
	}
	values := make([]Value, count)
	for i := range values {
		if vars[i].Value.IsZero() {
			continue
		}
		values[i], linked = linked[0], linked[1:]
		if len(vars) > count && height(values[i].Packed()) > limit.Nesting {
			return nil, ErrTooDeep // a chain of homes has become one value
		}
	}
	return values, nil
}

// Verify checks a table that [Link] made as if it had been read, for links that a person wrote or moved.
func (t *Objects) Verify() error {
	if t == nil {
		return nil
	}
	r := new(pack.Reader)
	g := checkList(r, &Objects{list: slices.Clone(t.list)})
	for _, v := range t.roots {
		r.Rest = v.text
		g.Check(v.Shape())
	}
	g.Finish()
	return r.Err
}

// branch is a tree of the paths that references name.
type branch struct {
	inner   map[string]*branch
	targets []int
}

func (b *branch) add(path paths.Path, n int) {
	for _, segment := range path {
		if b.inner == nil {
			b.inner = map[string]*branch{}
		}
		if b.inner[segment.Name] == nil {
			b.inner[segment.Name] = new(branch)
		}
		b = b.inner[segment.Name]
	}
	b.targets = append(b.targets, n)
}

// folder makes a draft in which each target is the object with its number.
type folder struct {
	tree      *Objects
	objects   []Object
	isMissing []bool
}

// fold returns v's bytes with every target in it moved to the draft. If v itself is
// one, the result is a link of the given kind.
func (f *folder) fold(v Value, here *branch, kind pack.LinkKind) string {
	data := v.Packed()
	if here == nil {
		return data
	}
	isReference := v.IsReference()
	if !isReference && !v.Kind().IsScalar() && !v.Kind().IsDynamic() {
		data = f.parts(v, here)
	}
	// A map is an object before the place that holds it is.
	for _, isMap := range []bool{true, false} {
		for _, n := range here.targets {
			if !f.isMissing[n] || f.objects[n].Shape != v.Shape() || f.tree.targets[n].isMap != isMap || isMap && isReference {
				continue
			}
			f.objects[n].Data, f.isMissing[n] = data, false
			link := kind
			if isMap {
				link = pack.Shared
			}
			data = string(pack.AppendLink(nil, link, n))
		}
	}
	return data
}

func (f *folder) parts(v Value, here *branch) string {
	parts := v.Parts()
	for i := range parts {
		part := &parts[i]
		inner, kind := here, pack.Home
		if len(part.Step) > 0 {
			inner = here.inner[part.Step[0].Name]
		}
		if inner == nil {
			continue
		}
		if v.Kind() == shape.Union && part.Value.Kind() != shape.Map {
			kind = pack.Shared
		}
		before := part.Value.Packed()
		data := f.fold(part.Value, inner, kind)
		if v.Kind() == shape.Optional && data != before && pack.IsLink(data) {
			if kind, n, _ := pack.ReadLink(data); kind == pack.Home {
				return string(pack.AppendLink(nil, pack.Pointer, n))
			}
		}
		part.Value = f.tree.Packed(part.Value.shape, data)
	}
	if len(parts) == 0 {
		return v.Packed()
	}
	return v.WithParts(parts).Packed()
}
