package migrate

import (
	"slices"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate/internal/steps"
)

// survey is what the steps and then the converter could do to the saves of one
// release. Its paths are those after the steps.
type survey struct {
	*steps.Trace
	release, current *decl.Set
	risks            []risk
	results          []result
	// kept pairs today's variables with those of the release that reach them unchanged.
	kept [][2]decl.Variable
}

// risk is one of the converter's, with the node that it is about, if steps met one.
type risk struct {
	convert.Risk
	node *steps.Node
}

// result is a value that a formula gave, and the shape that it must fit.
type result struct {
	path paths.Pattern
	node *steps.Node
	to   *shape.Shape
}

func newSurvey(release, current *decl.Set, all []decl.Step, round int) *survey {
	s := &survey{release: release, current: current}
	s.Trace = steps.NewTrace(all, release.Version(), round, func(name string) *shape.Shape {
		v, _ := release.Lookup(name)
		return shapeOf(v)
	}, release.Variables)
	nodes := map[string]*steps.Node{}
	for _, n := range s.Variables() {
		nodes[n.Name] = n
	}
	for _, now := range current.Variables() {
		old, released := release.Lookup(now.Name)
		switch n, path := nodes[now.Name], (paths.Pattern{}).Field(now.Name); {
		case n.Exists():
			s.walk(path, n, shapeOf(now), nil)
			if old, ok := release.Lookup(n.Traced().Variable()); ok && !n.Traced().Set && !n.Dirty {
				s.kept = append(s.kept, [2]decl.Variable{old, now})
			}
		case round != steps.FirstLook:
		case n == nil && released:
			s.leaf(path, nil, shapeOf(old), shapeOf(now), nil)
			s.kept = append(s.kept, [2]decl.Variable{old, now})
		default:
			s.add(nil, convert.Risk{Cause: convert.FieldAdded, Path: path, Member: now.Name, To: shapeOf(now)})
		}
	}
	if round == steps.FirstLook {
		s.findGone(nodes)
	}
	return s
}

func (s *survey) findGone(nodes map[string]*steps.Node) {
	for _, n := range s.Variables() {
		if _, declared := s.current.Lookup(n.Name); !declared && n.Exists() {
			s.gone(nil, n, nil)
		}
	}
	for _, old := range s.release.Variables() {
		if _, declared := s.current.Lookup(old.Name); !declared && nodes[old.Name] == nil {
			s.add(nil, convert.Risk{Cause: convert.FieldDropped, Path: paths.Pattern{}.Field(old.Name), Member: old.Name, From: shapeOf(old).Stored})
		}
	}
}

func (s *survey) add(n *steps.Node, r convert.Risk) { s.risks = append(s.risks, risk{r, n}) }

func (s *survey) gone(scope paths.Pattern, n *steps.Node, record *shape.Shape) {
	if n.Traced().Set || !isHollow(s.Run, n) {
		s.add(n, convert.Risk{Cause: convert.FieldDropped, Path: scope.Field(n.Name), Record: record, Member: n.Name, From: n.Value.Shape()})
	}
}

// leaf asks the converter about a value that no step changed.
func (s *survey) leaf(path paths.Pattern, n *steps.Node, from, to, record *shape.Shape) {
	for _, name := range n.Traced().RenamedTo {
		if enum := to.Content(); enum.Kind == shape.Enum && enum.Find(name) < 0 {
			s.add(n, convert.Risk{Cause: convert.MayNotFit, Path: path, Record: record, From: shape.String.Shape(), To: to, Example: value.String(name)})
		}
	}
	if from.Stored == to.Stored {
		return
	}
	for _, r := range convert.Risks(path, from, to) {
		if r.Record == nil {
			r.Record = record
		}
		if r.Cause != convert.MemberGone || len(r.Path) != len(path) || !slices.Contains(n.Traced().Excluded, r.Member) {
			s.add(nil, r)
		}
	}
}

// walk pairs what steps have opened with the declared shape, down to the leaves.
func (s *survey) walk(path paths.Pattern, n *steps.Node, declared, record *shape.Shape) {
	from, to := n.Value.Shape().Content(), declared.Content()
	switch {
	case n.Traced().Set:
		s.results = append(s.results, result{path, n, declared})
	case n.Traced().Repeats, to.Kind == shape.Any, to.Via == shape.JSON && from.Content() == to.Stored:
	case n.Form == steps.Record && to.Kind == shape.Record, n.Form == steps.Variant && to.Kind == shape.Union,
		n.Form == steps.Object && to.Kind == shape.Record && n.Dirty:
		s.members(path, n, from, to, record)
	case n.Form == steps.List && (to.Kind == shape.List || to.Kind == shape.Array),
		n.Form != steps.Closed && n.Form != steps.List && n.Form != steps.Variant && to.Kind == shape.Map:
		s.items(path, n, from, to, record)
	case n.Dirty:
		s.add(n, convert.Risk{Cause: convert.MayNotFit, Path: path, Record: record, From: from, To: to})
	default:
		s.leaf(path, n, n.Value.Shape(), declared, record)
	}
}

func (s *survey) members(path paths.Pattern, n *steps.Node, from, to, record *shape.Shape) {
	if to.Kind == shape.Record {
		record = from
	}
	held := map[string]bool{}
	for _, kid := range n.Kids {
		i := to.Find(kid.Name)
		switch held[kid.Name] = kid.Exists(); {
		case !kid.Exists():
		case kid.Traced().Each:
			s.add(n, convert.Risk{Cause: convert.MayNotFit, Path: path, From: from, To: to})
		case i >= 0:
			s.walk(n.PathTo(path, kid), kid, to.Members[i].Shape, record)
		case to.Kind == shape.Record:
			s.gone(path, kid, record)
		case !slices.Contains(n.Traced().Excluded, kid.Name):
			s.add(kid, convert.Risk{Cause: convert.MemberGone, Path: path, Record: record, Member: kid.Name, From: from, To: to})
		}
	}
	for _, m := range to.Members {
		if !held[m.Name] && to.Kind == shape.Record {
			s.add(nil, convert.Risk{Cause: convert.FieldAdded, Path: path.Field(m.Name), Record: record, Member: m.Name, To: m.Shape})
		}
	}
}

func (s *survey) items(path paths.Pattern, n *steps.Node, from, to, record *shape.Shape) {
	removed := map[string]bool{}
	for _, kid := range n.Kids {
		if removed[kid.Name] = !kid.Exists(); !kid.Exists() {
			continue
		}
		s.walk(n.PathTo(path, kid), kid, to.Elem, record)
		if key := kid.Traced().Key; key != nil && to.Kind == shape.Map {
			// A like has looked into the keys, so they are judged as it left them.
			s.walk(path.With(paths.Segment{Kind: paths.Key}), key, to.Key, record)
			from = nil
		}
		if to.Kind != shape.Map || n.Form == steps.Pairs || kid.Traced().Each || kid.Traced().Named == 0 && n.Form != steps.Record {
			continue
		}
		if _, ok := convert.Scalar(to.Key, value.String(kid.Name)); !ok {
			s.add(kid, convert.Risk{Cause: convert.MayNotFit, Path: path, Key: true, From: shape.String.Shape(), To: to.Key, Example: value.String(kid.Name)})
		}
	}
	if from == nil || n.Form == steps.Record {
		return
	}
	// The elements have been seen to, which leaves the keys and the length.
	for _, r := range convert.Risks(path, from, to) {
		if len(r.Path) == len(path) && (r.Cause != convert.MemberGone || !removed[r.Member]) {
			s.add(nil, r)
		}
	}
}
