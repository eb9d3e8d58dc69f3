// Package words puts what the game has to say into sentences for a player.
package words

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Explain says why a save or a load failed, and what the player can do about it.
func Explain(err error) string {
	switch {
	case errors.Is(err, carryover.ErrNewer), errors.Is(err, snapshot.ErrNewerFormat):
		return "The save is from a newer version of Glade, so update the game or reload the page."
	case errors.Is(err, carryover.ErrOtherGame):
		return "The save is from another game."
	case errors.Is(err, syscall.ENOSPC):
		return "There is no room left, so delete a save or free some space."
	case errors.Is(err, fs.ErrPermission):
		return "Glade is not allowed to store anything here. In a browser, allow site data for this page."
	case errors.Is(err, persist.ErrLocked):
		return "Glade is already running, so close its other window."
	case errors.Is(err, persist.ErrDamaged), errors.Is(err, carryover.ErrLost), errors.Is(err, persist.ErrNotSaveFile):
		return "What was stored is damaged."
	}
	return "Something went wrong with this device's storage, so please try again."
}

// ExplainImport is Explain for a file or a code that the player has brought in.
func ExplainImport(err error) string {
	switch {
	case errors.Is(err, carryover.ErrNotExport):
		return "That is not a backup of Glade."
	case errors.Is(err, persist.ErrDamaged):
		return "That backup is cut short or damaged, so copy all of it again."
	}
	return Explain(err)
}

// Wrap breaks text into lines of at most so many letters, between words if it can.
func Wrap(text string, letters int) []string {
	var lines []string
	for paragraph := range strings.SplitSeq(text, "\n") {
		rest := []rune(paragraph)
		for len(rest) > letters {
			end := letters
			for end > 0 && rest[end] != ' ' {
				end--
			}
			if end == 0 {
				lines, rest = append(lines, string(rest[:letters])), rest[letters:]
			} else {
				lines, rest = append(lines, string(rest[:end])), rest[end+1:]
			}
		}
		lines = append(lines, string(rest))
	}
	return lines
}
