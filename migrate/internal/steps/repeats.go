package steps

import (
	"strconv"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/paths"
)

// The samples of a recursive shape have no end, so a ** or a like must stop somewhere. It
// stops at the third level of a shape. Where many types point to each other, even that is
// millions of paths. So once the samples are many, it enters fields with the same name and
// shape only once, apart from the paths that steps spell out.

// manySamples is the work of making about a thousand small samples.
const manySamples = 100_000

// pruning is what a run on samples needs to decide where to stop.
type pruning struct {
	steps []decl.Step
	work  int
	// first has the sample that stands for all fields with one name and shape.
	first map[string]*Node
}

// repeats reports whether a walk of any depth ends at s, whose sample is then taken to be as
// others of its shape are.
func (s *scope) repeats() bool {
	n := s.node
	if n.Form == Closed && (s.level() > 2 || s.isSpare()) {
		n.mark().Repeats = true
	}
	return n.read().Repeats
}

// level counts the samples with the shape of s on the way to it, itself too.
func (s *scope) level() int {
	held, level := s.node.Value.Shape(), 1
	for outer := s.parent; held != nil && outer != nil; outer = outer.parent {
		if outer.node.Value.Shape() == held {
			level++
		}
	}
	return level
}

// isSpare reports whether the samples are many, and another can stand for this one.
func (s *scope) isSpare() bool {
	n, p := s.node, &s.run.pruning
	held := n.storedShape()
	if s.parent == nil || n.Name == "" || formOf(held) == Closed {
		return false
	}
	field := strconv.FormatUint(held.Hash(), 16) + " " + n.Name
	if p.first[field] == nil {
		p.first[field] = n
	}
	return p.work > manySamples && p.first[field] != n && !p.isSpelledOut(s.path())
}

// isSpelledOut reports whether the path of some step, or that in its like, begins with path.
func (p *pruning) isSpelledOut(path paths.Path) bool {
	for i := range p.steps {
		patterns, _ := paths.ParsePatterns(p.steps[i].In) // the declarations have been checked
		for _, pattern := range patterns {
			if pattern[0].Kind == paths.Like {
				inner, _ := paths.ParsePatterns(pattern[0].Name)
				pattern = inner[0]
			}
			if p.beginsWith(pattern, path) {
				return true
			}
		}
	}
	return false
}

func (p *pruning) beginsWith(pattern paths.Pattern, path paths.Path) bool {
	if len(path) > len(pattern) {
		return false
	}
	for i, segment := range path {
		wanted := pattern[i].Name
		mayBeSame := segment.Name == wanted || p.renames(segment.Name) && p.renames(wanted)
		if segment.Kind == paths.One && !mayBeSame {
			return false
		}
	}
	return true
}

// renames reports whether some step renames a field from or to this name.
//
//go:noinline
func (p *pruning) renames(name string) bool {
	for i := range p.steps {
		for j := range p.steps[i].Rename {
			if r := &p.steps[i].Rename[j]; r.From == name || r.To == name {
				return true
			}
		}
	}
	return false
}
