package steps

import (
	"slices"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/sorts"
)

// move is a rename or a move. A rename is a move whose paths are one name each.
type move struct {
	decl.Rename
	from, to paths.Path
	node     *Node // on its way, in one scope
}

func renamesAsMoves(renames []decl.Rename) []move {
	moves := make([]move, len(renames))
	for i, r := range renames {
		moves[i] = move{Rename: r, from: paths.Of(r.From), to: paths.Of(r.To)}
	}
	return moves
}

func parseMoves(written []decl.Rename) []move {
	moves := make([]move, len(written))
	for i, m := range written {
		moves[i].Rename = m
		moves[i].from, _ = paths.ParsePath(m.From) // the declarations have been checked
		moves[i].to, _ = paths.ParsePath(m.To)
	}
	return moves
}

// move takes every source out before it puts any in, so that two can swap. Inner
// ones are taken first and put last, so that one path may lie within another.
func (r *Run) move(scopes []*scope, moves []move, verb string) {
	if len(moves) == 0 {
		return
	}
	takes := make([]*move, len(moves))
	for i := range moves {
		takes[i] = &moves[i]
	}
	puts := slices.Clone(takes)
	sorts.Stable(takes, func(a, b *move) int { return len(b.from) - len(a.from) })
	sorts.Stable(puts, func(a, b *move) int { return len(a.to) - len(b.to) })
	for _, s := range scopes {
		for _, m := range takes {
			m.node = r.takeOut(s, m)
			r.trace.read(r, Read{r.index, true, m.From}, m.node)
		}
		for _, m := range puts {
			if m.node != nil {
				r.putIn(s, m, verb)
			}
		}
	}
}

// takeOut prefers a name that is the path's very text, as a flat "stats.gold" is.
func (r *Run) takeOut(s *scope, m *move) *Node {
	name := m.From
	if literal := r.field(s.node, name); !literal.Exists() || len(m.from) > 1 && r.trace != nil && s.node.Form != Record {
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
		if old.Exists() && (old.Dirty || old.Failure() != "" || !old.Value.Inner().IsZero()) {
			r.trace.replaced(r, s, m, at.node)
			if c := r.reportAt(s, change.Dropped, m.to[:depth+1], m.To, true); c != nil {
				c.Old, c.Reason = r.Shown(old), r.label+" "+verb+" "+m.From+" onto it"
			}
		}
		if n.Name = name; n.marks != nil && (last > 0 || s.parent != nil) {
			n.marks.undeclared = false
		}
		r.trace.named(r, n, m.Position)
		at.node.put(n)
		at.touch()
		at = at.child(n, 0)
	}
	if c := r.reportAt(s, change.Renamed, m.to, m.To, false); c != nil {
		c.From, c.Old, c.Reason = m.From, r.Shown(m.node), r.label+": was "+m.From
		c.New = c.Old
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
