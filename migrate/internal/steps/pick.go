package steps

import (
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
)

// picker finds what one pattern names. It meets each node once, however many **
// the pattern has.
type picker struct {
	pattern paths.Pattern
	step    int32
	picked  []*scope
	matched bool
	// entered is how far the pattern had got on the ways into each object so far.
	entered map[*Node]paths.Progress
	waiting []waitingScope
}

type waitingScope struct {
	scope *scope
	at    paths.Progress
}

// run walks the save, and then the objects that it has met, breadth first. So a chain
// needs no stack, and an object's path is a shortest one.
func (p *picker) run(root *scope) {
	p.walk(root, p.pattern.Start())
	for ; len(p.waiting) > 0; p.waiting = p.waiting[1:] {
		p.walkParts(p.waiting[0].scope, p.waiting[0].at)
	}
}

func (p *picker) walk(s *scope, at paths.Progress) {
	n, r := s.node, s.run
	if r.onSamples && p.pattern.IsDeep(at) && s.repeats() {
		return
	}
	// A pattern that ends in ** picks records alone, or it would rename maps' keys.
	endsDeep := p.pattern[len(p.pattern)-1].Kind == paths.Deep
	if p.pattern.Picks(at) && (!endsDeep || isRecord(n)) {
		p.pick(s)
	}
	switch {
	case p.pattern.IsDone(at) || (endsDeep || !p.pattern.IsAtLast(at)) && holdsScalars(n):
	case n == s.place:
		p.walkParts(s, at)
	case at&^p.entered[n] != 0:
		if p.entered == nil {
			p.entered = map[*Node]paths.Progress{}
		}
		p.entered[n] |= at
		p.waiting = append(p.waiting, waitingScope{s, at})
	}
}

func (p *picker) pick(s *scope) {
	p.matched = true
	if s.place.picked != p.step {
		s.place.picked = p.step
		addScope(&p.picked, s)
	}
}

func (p *picker) walkParts(s *scope, at paths.Progress) {
	n, r := s.node, s.run
	// A ** stops at JSON text, in which nothing tells a record from a map or raw data.
	if p.pattern.IsDeep(at) && n.holdsJSON() || !r.open(n) {
		return
	}
	r.runner.Spend(1)
	if r.runner.Exhausted() {
		return
	}
	if name, ok := p.pattern.OnlyName(at); ok {
		if kid, index := r.find(n, name); kid.Exists() {
			p.walk(s.child(kid, index), p.pattern.Advance(at, paths.Segment{Name: name}))
		}
		return
	}
	r.runner.Spend(len(n.Kids))
	into, wantsName := paths.Segment{Kind: paths.Each}, p.pattern.WantsName(at)
	for index, kid := range n.Kids {
		if wantsName || n.Form == Record || n.Form == Variant {
			into = n.segment(kid, index)
		}
		next := p.pattern.Advance(at, into)
		if next != 0 && kid.Exists() && (p.pattern.Picks(next) || kid.Dirty || !kid.Value.Kind().IsScalar() || kid.holdsJSON()) {
			p.walk(s.child(kid, index), next)
		}
		if n.Form == Pairs && kid.Exists() && p.pattern.IsDeep(at) {
			p.walkKey(s, kid, index, at)
		}
	}
}

// walkKey lets a ** reach the objects that a key points to, which may have no other place.
func (p *picker) walkKey(s *scope, kid *Node, index int, at paths.Progress) {
	key := s.node.key(kid, index)
	eachLink(&Node{Value: key}, func(_ pack.LinkKind, n int) {
		link := key.Objects().Packed(key.Objects().At(n).Shape, string(pack.AppendLink(nil, pack.Alias, n)))
		inKey := s.child(&Node{Name: kid.Name, Value: link}, inKeyIndex)
		p.walk(inKey, p.pattern.Advance(at, paths.Segment{Kind: paths.Key}))
	})
}

// inKeyIndex is the index of a scope that is reached through a key.
const inKeyIndex = -1

// formWhenOpen returns the form that n has, or that its shape would give it.
//
//go:noinline
func (n *Node) formWhenOpen() Form {
	if n.Form != Closed {
		return n.Form
	}
	return formOf(n.contentShape())
}

func isRecord(n *Node) bool {
	form := n.formWhenOpen()
	return form == Record || form == Object && isDynamic(n)
}

func holdsScalars(n *Node) bool {
	s := n.contentShape()
	return !n.Dirty && n.Value.Objects() == nil && s != nil && s.Elem != nil && s.Elem.Kind.IsScalar() && s.Elem.Via != shape.JSON
}

// pick returns the scopes of a step, each once.
func (r *Run) pick() (scopes []*scope) {
	r.keyed = nil
	if r.step.In == "" {
		return r.rootScopes(0)
	}
	r.patterns, _ = paths.ParsePatterns(r.step.In) // the declarations have been checked
	// Every like is found first, since that takes picks of its own.
	starts := make([][]*scope, len(r.patterns))
	for i, pattern := range r.patterns {
		start := r.rootScopes(i)
		if pattern[0].Kind == paths.Like {
			keyed := r.keyed
			start = r.pickLike(pattern[0].Name, start[0])
			if len(pattern) > 1 {
				r.keyed = keyed
			}
		}
		starts[i] = start
	}
	r.picks++
	for i, pattern := range r.patterns {
		p := picker{pattern: pattern, step: r.picks, picked: scopes}
		startsLike := pattern[0].Kind == paths.Like
		if startsLike {
			p.pattern = pattern[1:]
		}
		for _, start := range starts[i] {
			if len(p.pattern) == 0 {
				start.flags |= isLike
				p.pick(start)
			} else {
				p.run(start)
			}
		}
		scopes = p.picked
		if r.notes != nil {
			r.notes.matched(pattern, p.matched)
		}
		if startsLike {
			pattern[0] = paths.Segment{Kind: paths.Deep} // as a report shows it
		}
	}
	return scopes
}

// rootScopes returns the save itself as the one scope of a pattern.
//
//go:noinline
func (r *Run) rootScopes(pattern int) []*scope {
	return []*scope{{run: r, place: r.root, node: r.root, pattern: uint16(pattern)}}
}
