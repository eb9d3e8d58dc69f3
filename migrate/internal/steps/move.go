package steps

import (
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/sorts"
)

// move is a rename or a move. A rename is a move whose paths are one name each.
type move struct {
	*decl.Rename
	from, to paths.Path
	node     *Node // on its way, in one scope
}

// movesOf returns a step's moves if arePaths is set, and else its renames.
func movesOf(written []decl.Rename, arePaths bool) []move {
	moves := make([]move, len(written))
	for i := range moves {
		m := &moves[i]
		m.Rename = &written[i]
		m.from, m.to = pathOf(m.From, arePaths), pathOf(m.To, arePaths)
	}
	return moves
}

func pathOf(text string, isPath bool) paths.Path {
	if !isPath {
		return paths.Path{{Name: text}}
	}
	path, _ := paths.ParsePath(text) // the declarations have been checked
	return path
}

// move takes every source out before it puts any in, so that two can swap.
func (r *Run) move(scopes []*scope, moves []move, verb string) {
	if len(moves) == 0 {
		return
	}
	takes, puts := inOrder(moves, true), inOrder(moves, false)
	for _, s := range scopes {
		for _, m := range takes {
			m.node = r.takeOut(s, m)
			if r.notes != nil {
				r.notes.read(m.From, true, m.node)
			}
		}
		for _, m := range puts {
			if m.node != nil {
				r.putIn(s, m, verb)
			}
		}
	}
}

// inOrder sorts moves for taking out, or else for putting in. Inner ones are taken first
// and put last, so that one path may lie within another.
func inOrder(moves []move, forTaking bool) []*move {
	sorted := make([]*move, len(moves))
	for i := range moves {
		sorted[i] = &moves[i]
	}
	sorts.Stable(sorted, func(a, b *move) int {
		if forTaking {
			return len(b.from) - len(a.from)
		}
		return len(a.to) - len(b.to)
	})
	return sorted
}

// takeOut prefers a name that is the path's very text, as a flat "stats.gold" is.
func (r *Run) takeOut(s *scope, m *move) *Node {
	name := m.From
	if literal := r.field(s.node, name); !literal.Exists() || len(m.from) > 1 && r.onSamples && s.node.Form != Record {
		name = m.from[len(m.from)-1].Name
		for _, outer := range m.from[:len(m.from)-1] {
			kid, index := r.find(s.node, outer.Name)
			if !r.open(r.target(kid)) {
				return nil
			}
			s = s.child(kid, index)
		}
	}
	n := r.field(s.node, name)
	if !n.Exists() {
		return nil
	}
	r.take(s.node, n)
	s.touch()
	return n
}

func (r *Run) putIn(s *scope, m *move, verb string) {
	at, last := s, len(m.to)-1
	for depth, segment := range m.to {
		name := segment.Name
		old, index := r.find(at.node, name)
		if depth < last && r.open(r.target(old)) && r.leadsOn(r.target(old), m.to[depth+1:]) {
			at = at.child(old, index)
			continue
		}
		n := m.node
		if depth < last {
			n = &Node{Form: Record, Dirty: true}
		}
		if old.holdsSomething() {
			if r.notes != nil {
				r.notes.replaced(s, m, at.node)
			}
			if c := r.reportAt(s, change.Dropped, m.to[:depth+1], m.To, true); c != nil {
				r.explain(c, old, " "+verb+" "+m.From+" onto it")
			}
		}
		if n.Name = name; n.marks != nil && (last > 0 || s.parent != nil) {
			n.marks.undeclared = false
		}
		if r.notes != nil {
			r.notes.named(n, &m.Position)
		}
		at.node.put(n)
		at.touch()
		if depth < last {
			at = at.child(n, 0)
		}
	}
	if c := r.reportAt(s, change.Renamed, m.to, m.To, false); c != nil {
		c.From = m.From
		r.explain(c, m.node, ": was "+m.From)
	}
}

// leadsOn reports whether the rest of a target's path can go into the open node
// n: by a name, or through an element that is there.
func (r *Run) leadsOn(n *Node, rest paths.Path) bool {
	if n.Form.hasNames() {
		return true
	}
	kid, _ := r.find(n, rest[0].Name)
	kid = r.target(kid)
	return len(rest) > 1 && r.open(kid) && r.leadsOn(kid, rest[1:])
}
