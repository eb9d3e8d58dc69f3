// Package sorts is the sorting of package slices, in a form that keeps a web game
// small. Those functions are compiled anew for each element type, which adds about
// 25 KB of wasm each time, so there all types share the code of package sort.
package sorts

import (
	"reflect"
	"runtime"
	"slices"
	"sort"
	"strings"
)

const shareCode = runtime.GOARCH == "wasm"

// Func is slices.SortFunc.
func Func[E any](s []E, compare func(a, b E) int) {
	if shareCode {
		ByIndex(s, func(i, j int) int { return compare(s[i], s[j]) })
		return
	}
	slices.SortFunc(s, compare)
}

// Stable is slices.SortStableFunc.
func Stable[E any](s []E, compare func(a, b E) int) {
	if shareCode {
		ByIndex(s, func(i, j int) int { return compare(s[i], s[j]) })
		return
	}
	slices.SortStableFunc(s, compare)
}

// ByIndex sorts a slice of any type. It puts the elements' indexes in order, and then
// moves the elements. Of two that compare equal, the earlier stays first.
func ByIndex(slice any, compare func(i, j int) int) {
	list := reflect.ValueOf(slice)
	n := list.Len()
	if n < 2 {
		return
	}
	r := ranking{make([]int, n), compare}
	for i := range r.indexes {
		r.indexes[i] = i
	}
	sort.Sort(&r)
	sorted := reflect.MakeSlice(list.Type(), n, n)
	for to, from := range r.indexes {
		sorted.Index(to).Set(list.Index(from))
	}
	for i := range n {
		list.Index(i).Set(sorted.Index(i))
	}
}

type ranking struct {
	indexes []int
	compare func(i, j int) int
}

func (r *ranking) Len() int      { return len(r.indexes) }
func (r *ranking) Swap(a, b int) { r.indexes[a], r.indexes[b] = r.indexes[b], r.indexes[a] }

func (r *ranking) Less(a, b int) bool {
	i, j := r.indexes[a], r.indexes[b]
	order := r.compare(i, j)
	return order < 0 || order == 0 && i < j
}

// Strings sorts s in byte order.
//
//go:noinline
func Strings(s []string) {
	if shareCode {
		Func(s, strings.Compare)
		return
	}
	slices.Sort(s)
}

// Keys returns a map's keys in byte order, or nil if it has none.
//
//go:noinline
func Keys[V any](m map[string]V) []string {
	if len(m) == 0 {
		return nil
	}
	keys := make([]string, len(m))
	i := 0
	for key := range m {
		keys[i] = key
		i++
	}
	Strings(keys)
	return keys
}
