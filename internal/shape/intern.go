package shape

import (
	"errors"
	"runtime"
	"strings"
	"sync"
	"weak"

	"github.com/zeebo/xxh3"

	"github.com/carryover-go/carryover/internal/pack"
)

// interned has every stored shape that is in use. The pointers are weak, so a
// server does not keep the shapes of every save that it has ever read.
var interned = struct {
	sync.Mutex
	byKey  map[string]weak.Pointer[Shape]
	lastID uint64
}{byKey: map[string]weak.Pointer[Shape]{}}

// key spells out one shape, with a number for each of its parts.
func key(s *Shape, number func(part *Shape) uint64) string {
	b := append(make([]byte, 0, 64), byte(s.Kind), byte(s.Via))
	b = pack.AppendInt(b, int64(s.Len))
	b = pack.AppendText(b, s.Table)
	b = pack.AppendMap(b, len(s.Members))
	for i := range s.Members {
		m := &s.Members[i]
		b = pack.AppendInt(pack.AppendText(b, m.Name), m.Number)
	}
	for _, part := range s.Parts() {
		b = pack.AppendUint(b, number(part))
	}
	return string(b)
}

func storedID(part *Shape) uint64 { return part.Stored.id }

// intern returns the stored shape for s, whose parts all have one.
func intern(s *Shape) *Shape {
	k := key(s, storedID)
	interned.Lock()
	defer interned.Unlock()
	stored := interned.byKey[k].Value()
	if stored == nil {
		stored = newStored(k)
		fill(stored, s)
		stored.finite = true
		for _, part := range stored.Parts() {
			stored.finite = stored.finite && part.finite
		}
		if !stored.finite {
			internByWalk(stored)
		}
	}
	return stored
}

// newStored needs the lock, as remember does.
func newStored(key string) *Shape {
	interned.lastID++
	s := &Shape{id: interned.lastID, hash: new(lazyHash)}
	s.Stored = s
	remember(key, s)
	return s
}

func remember(key string, s *Shape) {
	interned.byKey[key] = weak.Make(s)
	runtime.AddCleanup(s, func(key string) {
		interned.Lock()
		defer interned.Unlock()
		if interned.byKey[key].Value() == nil {
			delete(interned.byKey, key)
		}
	}, key)
}

// fill copies what a save holds of s, and no string of the bytes it came from.
func fill(stored, s *Shape) {
	stored.Kind, stored.Via, stored.Len, stored.least, stored.Type = s.Kind, s.Via, s.Len, max(s.least, 1), Other
	stored.Table = strings.Clone(s.Table)
	if s.Key != nil {
		stored.Key = s.Key.Stored
	}
	if s.Elem != nil {
		stored.Elem = s.Elem.Stored
	}
	if s.Kind == Enum {
		stored.byNumber = make(map[int64]int, len(s.Members))
	}
	if len(s.Members) > 0 {
		stored.Members = make([]Member, len(s.Members))
	}
	for i := range s.Members {
		m, member := &s.Members[i], &stored.Members[i]
		member.Name, member.Number = string([]byte(m.Name)), m.Number
		if s.Kind == Enum {
			stored.byNumber[m.Number] = i
		} else {
			member.Shape = m.Shape.Stored
		}
	}
	plain := func(s *Shape) bool { return s.Kind <= String && s.Via == 0 && s.Table == "" }
	switch {
	case plain(s):
		stored.Type = uint8(s.Kind)
	case s.Kind == List && plain(s.Elem):
		stored.Type = uint8(s.Elem.Kind) + 4
	case s.Kind == Map && plain(s.Elem) && plain(s.Key) && s.Key.Kind == String:
		stored.Type = uint8(s.Elem.Kind) + 8
	}
}

// internRecursive interns shapes that lead to a cycle. The same shape can be
// written with its cycle unrolled any number of times, so this first merges
// those that cannot be told apart, as one minimizes a finite automaton.
func internRecursive(pending []*Shape) error {
	if len(pending) == 0 {
		return nil
	}
	g := newGraph(pending)
	if int64(len(g.shapes))*int64(g.edgeCount) > 1<<26 {
		return errors.New("too many types lead to one that holds itself")
	}
	class := g.minimize()
	keys := make([]string, len(class))
	for i, c := range class {
		if keys[c] == "" {
			keys[c] = g.walkKey(i, class)
		}
	}
	interned.Lock()
	defer interned.Unlock()
	stored := make([]*Shape, len(class))
	for i, s := range g.shapes {
		if s.Stored != nil {
			stored[class[i]] = s.Stored
		}
	}
	var fresh []*Shape
	for i, s := range pending {
		c := class[i]
		if stored[c] == nil {
			stored[c] = interned.byKey[keys[c]].Value()
		}
		if stored[c] == nil {
			stored[c], fresh = newStored(keys[c]), append(fresh, s)
		}
		s.Stored = stored[c]
	}
	for _, s := range fresh {
		fill(s.Stored, s)
		remember(key(s, storedID), s.Stored)
	}
	return nil
}

// internByWalk lets internRecursive find a shape that was made around a
// recursive one. It needs the lock.
func internByWalk(s *Shape) {
	g := newGraph([]*Shape{s})
	class := make([]int, len(g.shapes))
	for i := range class {
		class[i] = i
	}
	remember(g.walkKey(0, class), s)
}

// graph is shapes that lead to a cycle, with their finite parts folded into labels.
type graph struct {
	shapes    []*Shape
	index     map[*Shape]int
	labels    []string
	edges     [][]int
	edgeCount int
}

func newGraph(first []*Shape) *graph {
	g := &graph{index: map[*Shape]int{}}
	for _, s := range first {
		g.add(s)
	}
	for i := 0; i < len(g.shapes); i++ {
		var edges []int
		label := key(g.shapes[i], func(part *Shape) uint64 {
			if part.Stored != nil {
				if part = part.Stored; part.finite {
					return part.id
				}
			}
			edges = append(edges, g.add(part))
			return 0
		})
		g.labels, g.edges = append(g.labels, digest([]byte(label))), append(g.edges, edges)
		g.edgeCount += len(edges)
	}
	return g
}

// add returns the index of s, which it puts in the graph if it is new.
//
//go:noinline
func (g *graph) add(s *Shape) int {
	i, ok := g.index[s]
	if !ok {
		i = len(g.shapes)
		g.index[s], g.shapes = i, append(g.shapes, s)
	}
	return i
}

// minimize gives two shapes the same number if no walk from them differs.
func (g *graph) minimize() []int {
	class := make([]int, len(g.shapes))
	var b []byte
	for count := 0; ; {
		next, numbers := make([]int, len(class)), map[string]int{}
		for i := range class {
			b = pack.AppendPacked(b[:0], g.labels[i])
			for _, to := range g.edges[i] {
				b = pack.AppendUint(b, uint64(class[to]))
			}
			if _, ok := numbers[string(b)]; !ok {
				numbers[string(b)] = len(numbers)
			}
			next[i] = numbers[string(b)]
		}
		if len(numbers) == count {
			return next
		}
		class, count = next, len(numbers)
	}
}

// walkKey is a digest of all that a shape leads to, numbered in the order in
// which a breadth-first walk meets it.
func (g *graph) walkKey(start int, class []int) string {
	number := make([]int, len(class)) // by class, from 1
	number[class[start]] = 1
	var b []byte
	for queue, i := []int{start}, 0; i < len(queue); i++ {
		b = pack.AppendPacked(b, g.labels[queue[i]])
		for _, to := range g.edges[queue[i]] {
			if number[class[to]] == 0 {
				queue = append(queue, to)
				number[class[to]] = len(queue)
			}
			b = pack.AppendUint(b, uint64(number[class[to]]))
		}
	}
	return "\x00" + digest(b) // no other key starts with kind 0
}

func digest(b []byte) string {
	sum := xxh3.Hash128(b).Bytes()
	return string(sum[:])
}
