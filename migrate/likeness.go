package migrate

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/shape"
)

const (
	// alike is the least likeness that is worth a suggestion.
	alike = 0.6
	// sure is the least likeness of names that needs no other sign.
	sure = 0.75
	// maxPairs bounds the comparisons. Past it, findings come without guesses.
	maxPairs = 250_000
	// maxCompared bounds the part of a name that is compared.
	maxCompared = 64
)

// heir is the added variable that seems to take the place of one that is gone.
type heir struct {
	decl.Variable
	doubtful bool // the two have little in common
	newUnits bool // both are numbers, and their defaults suggest a factor
}

// findHeirs pairs variables that are gone with added ones, the most alike first.
func findHeirs(gone, added []decl.Variable) map[string]heir {
	if int64(len(gone))*int64(len(added)) > maxPairs {
		return nil
	}
	allGone, allAdded := gone, added
	heirs, taken := map[string]heir{}, map[string]bool{}
	for _, p := range pairsOf(gone, added, likeness, alike) {
		if from, to := gone[p.from], added[p.to]; heirs[from.Name].Name == "" && !taken[to.Name] {
			heirs[from.Name], taken[to.Name] = heir{to, !rescaled(from, to) && !isSure(from, to), rescaled(from, to)}, true
		}
	}
	// One number left on each side, with defaults far apart, is most likely a
	// change of units under a new name.
	gone = slices.DeleteFunc(slices.Clone(gone), func(v decl.Variable) bool { return heirs[v.Name].Name != "" || !isAmount(v) })
	added = slices.DeleteFunc(slices.Clone(added), func(v decl.Variable) bool { return taken[v.Name] || !isAmount(v) })
	if len(gone) == 1 && len(added) == 1 && rescaled(gone[0], added[0]) {
		heirs[gone[0].Name], taken[added[0].Name] = heir{added[0], false, true}, true
	}
	// What is left is paired by its type, as a guess. Gold and Coins have no letters in
	// common, and to offer a drop for Gold would invite the loss of it.
	for _, p := range pairsOf(allGone, allAdded, standIn, 1) {
		if from, to := allGone[p.from], allAdded[p.to]; heirs[from.Name].Name == "" && !taken[to.Name] {
			heirs[from.Name], taken[to.Name] = heir{to, true, false}, true
		}
	}
	return heirs
}

type pair struct {
	from, to int
	score    float64
}

// pairsOf returns the pairs that have at least some score, the highest first.
func pairsOf(gone, added []decl.Variable, score func(a, b decl.Variable) float64, least float64) (pairs []pair) {
	for from := range gone {
		for to := range added {
			if x := score(gone[from], added[to]); x >= least {
				pairs = append(pairs, pair{from, to, x})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.score, a.score) })
	return pairs
}

// standIn is 1 or more if b could hold a's value. The type counts first, and then the name.
func standIn(a, b decl.Variable) float64 {
	from, to := shape.Ref(a.Shape).Shape().Content(), shape.Ref(b.Shape).Shape().Content()
	if from == nil || to == nil || family(from) != family(to) {
		return 0
	}
	score := 1 + nameLikeness(a.Name, b.Name)
	if x, y := string(letters(a.Name)), string(letters(b.Name)); strings.HasPrefix(x, y) || strings.HasPrefix(y, x) {
		score++
	}
	if from == to {
		score += 3
	}
	return score
}

// family is the same for shapes between which values usually convert.
func family(s *shape.Shape) shape.Kind {
	switch {
	case s.Base().IsInt(), s.Kind.IsFloat():
		return shape.Int
	case s.Kind == shape.Array:
		return shape.List
	}
	return s.Kind
}

func hasOwnDefault(v decl.Variable) bool {
	return !v.Default.IsZero() && !v.Default.Equal(v.Default.Shape().Zero())
}

func isAmount(v decl.Variable) bool {
	return (v.Type == coerce.Int || v.Type == coerce.Float) && hasOwnDefault(v)
}

// rescaled reports whether two defaults are further apart than tuning would put them.
func rescaled(from, to decl.Variable) bool {
	const factor = 10
	was, _ := coerce.As[float64](from.Default)
	now, _ := coerce.As[float64](to.Default)
	return isAmount(from) && isAmount(to) && max(now/was, was/now) >= factor
}

// likeness is that of the names, from 0 to 1, plus what else the two share.
func likeness(a, b decl.Variable) float64 {
	score := nameLikeness(a.Name, b.Name)
	if !sameKind(a, b) {
		score -= 0.2
	}
	if sameDescription(a, b) {
		score += alike
	}
	if sameDefault(a, b) {
		score += alike
	}
	return score
}

func isSure(a, b decl.Variable) bool {
	score := nameLikeness(a.Name, b.Name)
	return score >= sure || sameDescription(a, b) || sameDefault(a, b) && (score >= alike || !isAmount(a))
}

// sameKind takes two records as alike whatever their fields, which may change too.
func sameKind(a, b decl.Variable) bool { return a.Shape.String() == b.Shape.String() }

func sameDescription(a, b decl.Variable) bool {
	return a.Description != "" && a.Description == b.Description
}

func sameDefault(a, b decl.Variable) bool {
	if a.Default != b.Default || !hasOwnDefault(a) {
		return false
	}
	text := a.Default.String()
	return text != "true" && text != "1" // sharing one of those says little
}

// closest returns the name, other than itself, that name may be a slip for, or "".
func closest(name string, others []string) (best string) {
	least := alike
	for _, other := range others {
		if score := nameLikeness(name, other); score >= least && other != name {
			best, least = other, score
		}
	}
	return best
}

// nameLikeness leaves out the words that both names start or end with, since
// Stats.Classic is no more like Stats.Losses than Classic is like Losses.
func nameLikeness(a, b string) float64 {
	x, y := letters(a), letters(b)
	if slices.Equal(x, y) {
		return 1
	}
	p, q := words(a), words(b)
	for len(p) > 1 && len(q) > 1 && p[0] == q[0] {
		p, q = p[1:], q[1:]
	}
	for len(p) > 1 && len(q) > 1 && p[len(p)-1] == q[len(q)-1] {
		p, q = p[:len(p)-1], q[:len(q)-1]
	}
	x, y = letters(strings.Join(p, "")), letters(strings.Join(q, ""))
	score := 1 - float64(editDistance(x, y))/float64(max(len(x), len(y), 1))
	if areInitials(x, q) || areInitials(y, p) ||
		min(len(x), len(y)) >= 4 && (strings.Contains(string(x), string(y)) || strings.Contains(string(y), string(x))) {
		return max(score, 0.7)
	}
	return score
}

// areInitials reports whether short stands for some words, as HP does for HitPoints.
func areInitials(short []rune, words []string) bool {
	return len(words) > 1 && slices.EqualFunc(short, words, func(letter rune, word string) bool { return strings.HasPrefix(word, string(letter)) })
}

// words splits a name at punctuation, before a capital and around digits.
func words(name string) (all []string) {
	previous := ' '
	for _, r := range name {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			r = ' '
		case previous == ' ' || unicode.IsUpper(r) && unicode.IsLower(previous) || unicode.IsDigit(r) != unicode.IsDigit(previous):
			all = append(all, "")
			fallthrough
		default:
			all[len(all)-1] += string(unicode.ToLower(r))
		}
		previous = r
	}
	return all
}

// letters drops what differs between playerName and player_name.
func letters(name string) []rune {
	runes := slices.DeleteFunc([]rune(strings.ToLower(name)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return runes[max(0, len(runes)-maxCompared):]
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b []rune) int {
	var rows [3][maxCompared + 1]uint8
	for i := 0; i <= len(a); i++ {
		row, above, twoAbove := &rows[i%3], &rows[(i+2)%3], &rows[(i+1)%3]
		for j := 0; j <= len(b); j++ {
			switch {
			case i == 0 || j == 0:
				row[j] = uint8(i + j)
			case a[i-1] == b[j-1]:
				row[j] = above[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(above[j], row[j-1], twoAbove[j-2])
			default:
				row[j] = 1 + min(above[j], row[j-1], above[j-1])
			}
		}
	}
	return int(rows[len(a)%3][len(b)])
}
