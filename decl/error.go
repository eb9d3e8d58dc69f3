package decl

import (
	"fmt"
	"strings"
)

// Position is a place in a declarations file. Lines and columns count
// characters from 1. File is empty for declarations that came from [Parse].
// For those from [New] there are no lines, and File is such as "Steps[2]".
type Position struct {
	File   string
	Line   int
	Column int
}

// String returns "file:line:column", or "line:column" if there is no file.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	if p.File == "" {
		return fmt.Sprintf("%d:%d", p.Line, p.Column)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Problem is one fault in a declarations file.
type Problem struct {
	Position Position
	Message  string
}

// Error is every fault found in a declarations file, in the file's order.
type Error struct {
	Problems []Problem
}

// Error returns one line for each problem.
func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = strings.TrimPrefix(p.Position.String()+": "+p.Message, ": ")
	}
	return strings.Join(lines, "\n")
}
