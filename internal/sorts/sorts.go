// Package sorts is slices.SortFunc for where speed does not matter. That function
// is compiled anew for each element type, which adds about 25 KB to a wasm game.
package sorts

import "sort"

// Func is slices.SortFunc.
func Func[E any](s []E, compare func(a, b E) int) {
	sort.Slice(s, func(i, j int) bool { return compare(s[i], s[j]) < 0 })
}

// Stable is slices.SortStableFunc.
func Stable[E any](s []E, compare func(a, b E) int) {
	sort.SliceStable(s, func(i, j int) bool { return compare(s[i], s[j]) < 0 })
}
