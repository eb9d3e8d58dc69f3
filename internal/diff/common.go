package diff

import "slices"

// maxEdits bounds the search. Lists that differ by more are compared place by place.
const maxEdits = 1000

// common returns the indexes of a longest common subsequence, by Myers's
// algorithm. It returns none if comparing place by place finds no more differences.
func common(a, b []string) (matches [][2]int) {
	// rows[d][i] is how far in a the best path with d edits gets on diagonal 2i-d.
	var rows [][]int
	start := func(d, i int) (x, from int) {
		switch {
		case d == 0:
			return 0, 0
		case i == 0 || i < d && rows[d-1][i-1] < rows[d-1][i]:
			return rows[d-1][i], i
		}
		return rows[d-1][i-1] + 1, i - 1
	}
	for d := 0; d <= maxEdits; d++ {
		rows = append(rows, make([]int, d+1))
		for i := range d + 1 {
			x, _ := start(d, i)
			y := x - (2*i - d)
			for x < len(a) && y < len(b) && a[x] == b[y] {
				x, y = x+1, y+1
			}
			if rows[d][i] = x; x < len(a) || y < len(b) {
				continue
			}
			for ; d >= 0; d-- {
				first, from := start(d, i)
				for x := rows[d][i] - 1; x >= first; x-- {
					matches = append(matches, [2]int{x, x - (2*i - d)})
				}
				i = from
			}
			slices.Reverse(matches)
			if cost(matches, len(a), len(b)) >= inPlace(a, b) {
				return nil
			}
			return matches
		}
	}
	return nil
}

// cost counts the differences that the gaps between matches give.
func cost(matches [][2]int, endA, endB int) (n int) {
	i, j := 0, 0
	for _, m := range append(slices.Clip(matches), [2]int{endA, endB}) {
		n, i, j = n+max(m[0]-i, m[1]-j), m[0]+1, m[1]+1
	}
	return n
}

func inPlace(a, b []string) int {
	n := max(len(a), len(b))
	for i := range min(len(a), len(b)) {
		if a[i] == b[i] {
			n--
		}
	}
	return n
}
