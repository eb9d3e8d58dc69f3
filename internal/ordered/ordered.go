// Package ordered runs work in parallel and keeps its results in order.
package ordered

import (
	"context"
	"iter"
)

// Run calls work on up to n items at once, and gives what each emits to
// consume, on the caller's goroutine and in the items' order. Once ctx is done
// it starts no more of them.
func Run[T, R any](ctx context.Context, items iter.Seq[T], n int, work func(item T, emit func(R)), consume func(R)) {
	queue := make(chan chan R, n-1)
	go func() {
		defer close(queue)
		for item := range items {
			if ctx.Err() != nil {
				return
			}
			results := make(chan R, 16)
			queue <- results
			go func() {
				defer close(results)
				work(item, func(r R) { results <- r })
			}()
		}
	}()
	for results := range queue {
		for r := range results {
			consume(r)
		}
	}
}
