package ancestry

import (
	"fmt"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/limit"
)

// CopyName is the nth choice of a name, from 1, for the other side of a slot that has diverged.
func CopyName(slot string, n int) string {
	suffix := " (conflicted copy)"
	if n > 1 {
		suffix = fmt.Sprintf(" (conflicted copy %d)", n)
	}
	end := min(len(slot), limit.Name-len(suffix))
	for end < len(slot) && end > 0 && !utf8.RuneStart(slot[end]) {
		end-- // A character is not cut in half.
	}
	return slot[:end] + suffix
}
