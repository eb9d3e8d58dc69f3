package shape

import "iter"

// All yields s and each shape inside it, once.
func (s *Shape) All() iter.Seq[*Shape] {
	return func(yield func(*Shape) bool) {
		seen := map[*Shape]bool{nil: true}
		for queue := []*Shape{s}; len(queue) > 0; queue = queue[1:] {
			next := queue[0]
			if seen[next] {
				continue
			}
			seen[next] = true
			if !yield(next) {
				return
			}
			queue = append(queue, next.Key, next.Elem)
			for _, m := range next.Members {
				queue = append(queue, m.Shape)
			}
		}
	}
}
