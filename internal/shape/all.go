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
