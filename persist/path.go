package persist

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/carryover-go/carryover/internal/limit"
)

// DefaultPath returns the usual place for a game's save file, and creates its
// folder. The file is saves.db, in a folder named game under
//
//	Windows  %AppData%
//	macOS    ~/Library/Application Support
//	others   $XDG_DATA_HOME, or ~/.local/share
//
// The name must be fit for a folder on every one of them.
func DefaultPath(game string) (string, error) {
	// Windows has the strictest rules, with names that it keeps for devices.
	unfit := regexp.MustCompile(`(?i)[/\\:*?"<>|]|\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
	if limit.CheckName(game) != nil || unfit.MatchString(game) {
		return "", fmt.Errorf("%.80q cannot name a folder; use letters, digits, spaces and dashes", game)
	}
	base, err := dataFolder()
	if err == nil {
		err = os.MkdirAll(filepath.Join(base, game), 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("no folder for saves: %w; choose a path of your own", err)
	}
	return filepath.Join(base, game, "saves.db"), nil
}

func dataFolder() (string, error) {
	switch runtime.GOOS {
	case "windows", "darwin", "ios":
		return os.UserConfigDir()
	}
	if folder := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(folder) {
		return folder, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}
