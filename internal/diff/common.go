package diff

import "slices"

// maxEdits bounds the search. Lists that differ by more are compared place by place.
const maxEdits = 1000

// common returns the indexes of a longest common subsequence, by Myers's
// algorithm. It returns none if comparing place by place finds no more differences.
func common(a, b []string) (matches [][2]int) {
	// rows[d][i] is how far in a the best path with d edits gets on diagonal 2i-d.
	var rows [][]int
	for d := 0; d <= maxEdits; d++ {
		row := make([]int, d+1)
		rows = append(rows, row)
		for i := range row {
			x, _ := lastEdit(rows, d, i)
			y := x - (2*i - d)
			for x < len(a) && y < len(b) && a[x] == b[y] {
				x, y = x+1, y+1
			}
			row[i] = x
			if x < len(a) || y < len(b) {
				continue
			}
			for ; d >= 0; d-- {
				first, from := lastEdit(rows, d, i)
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

// lastEdit returns where in a the path to rows[d][i] is after its last edit, and which path
// of the row before it continues.
//
//go:noinline
func lastEdit(rows [][]int, d, i int) (x, from int) {
	if d == 0 {
		return 0, 0
	}
	before := rows[d-1]
	if i == 0 || i < d && before[i-1] < before[i] {
		return before[i], i
	}
	return before[i-1] + 1, i - 1
}

// cost counts the differences that the gaps between matches give.
func cost(matches [][2]int, endA, endB int) (n int) {
	i, j := 0, 0
	for _, m := range matches {
		n, i, j = n+max(m[0]-i, m[1]-j), m[0]+1, m[1]+1
	}
	return n + max(endA-i, endB-j)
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
