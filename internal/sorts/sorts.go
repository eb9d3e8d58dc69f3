// Package sorts is the sorting of package slices, in a form that keeps a web game
// small. Those functions are compiled anew for each element type, which adds about
// 25 KB of wasm each time, so there all types share the code of package sort.
package sorts

import (
	"runtime"
	"slices"
	"sort"
	"strings"
)

const shareCode = runtime.GOARCH == "wasm"

// Func is slices.SortFunc.
func Func[E any](s []E, compare func(a, b E) int) {
	if shareCode {
		sort.Slice(s, func(i, j int) bool { return compare(s[i], s[j]) < 0 })
		return
	}
	slices.SortFunc(s, compare)
}

// Stable is slices.SortStableFunc.
func Stable[E any](s []E, compare func(a, b E) int) {
	if shareCode {
		sort.SliceStable(s, func(i, j int) bool { return compare(s[i], s[j]) < 0 })
		return
	}
	slices.SortStableFunc(s, compare)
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
