package ancestry

import (
	"fmt"
	"strings"

	"github.com/carryover-go/carryover/internal/limit"
)

// CopyName is the nth choice of a name, from 1, for the other side of a slot that has diverged.
func CopyName(slot string, n int) string {
	suffix := " (conflicted copy)"
	if n > 1 {
		suffix = fmt.Sprintf(" (conflicted copy %d)", n)
	}
	return strings.ToValidUTF8(slot[:min(len(slot), limit.Name-len(suffix))], "") + suffix
}
