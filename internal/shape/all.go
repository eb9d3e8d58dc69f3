package shape

import (
	"iter"
	"slices"
)

// All yields s and each shape inside it, once, breadth first.
func (s *Shape) All() iter.Seq[*Shape] { return slices.Values(s.all()) }

func (s *Shape) all() []*Shape {
	if s == nil {
		return nil
	}
	all, seen := []*Shape{s}, map[*Shape]bool{s: true}
	for i := 0; i < len(all); i++ {
		for _, part := range all[i].Parts() {
			if !seen[part] {
				seen[part] = true
				all = append(all, part)
			}
		}
	}
	return all
}

// HoldsUnknown reports whether s is an Unknown or has one inside it.
func (s *Shape) HoldsUnknown() bool {
	known := &s.Stored.hash.holdsUnknown
	if known.Load() == 0 {
		answer := uint32(1)
		if slices.Contains(s.Stored.all(), Unknown.Shape()) {
			answer = 2
		}
		known.Store(answer)
	}
	return known.Load() == 2
}
