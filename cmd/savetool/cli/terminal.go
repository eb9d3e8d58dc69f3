package cli

import (
	"os"

	"golang.org/x/term"
)

// descriptor is a stream's file descriptor, or -1 if it is not a file.
func descriptor(stream any) int {
	if f, ok := stream.(*os.File); ok {
		return int(f.Fd())
	}
	return -1
}

func isTerminal(stream any) bool {
	fd := descriptor(stream)
	return fd != -1 && term.IsTerminal(fd)
}

// takeTerminal finds out what standard output can show. The function that it
// returns puts the terminal back as it was.
func (a *app) takeTerminal() (restore func()) {
	if a.terminal = isTerminal(a.stdout); !a.terminal {
		return func() {}
	}
	restore, a.escapes = enableEscapes(descriptor(a.stdout))
	a.color = a.escapes && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return restore
}
