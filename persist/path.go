package persist

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/internal/limit"
)

// DefaultPath returns the usual place for a game's save file, and creates its
// folder. The file is saves.db, in a folder named game under
//
//	Windows  %AppData%
//	macOS    ~/Library/Application Support
//	Android  the app's private files folder
//	others   $XDG_DATA_HOME, or ~/.local/share
//
// In a browser it is the name of a database. The name must be fit for a folder on every one of them.
func DefaultPath(game string) (string, error) { return NamedPath(game, "saves") }

// NamedPath is [DefaultPath] for another of a game's files, such as "settings".
func NamedPath(game, name string) (string, error) {
	if limit.CheckName(name) != nil || !fitsWindows(name) {
		return "", fmt.Errorf("%.80q cannot name a file; use letters, digits, spaces and dashes", name)
	}
	if limit.CheckName(game) != nil || !fitsWindows(game) {
		return "", fmt.Errorf("%.80q cannot name a folder; use letters, digits, spaces and dashes", game)
	}
	if runtime.GOOS == "js" {
		return game + "/" + name + ".db", nil
	}
	base, err := dataFolder()
	if err == nil {
		err = os.MkdirAll(filepath.Join(base, game), 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("no folder for saves: %w; choose a path of your own", err)
	}
	return filepath.Join(base, game, name+".db"), nil
}

// fitsWindows applies the strictest rules, with names that are kept for devices.
func fitsWindows(name string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	numbered := len(stem) == 4 && (stem[:3] == "com" || stem[:3] == "lpt") && '0' <= stem[3] && stem[3] <= '9'
	return !strings.ContainsAny(name, `/\:*?"<>|`) && !strings.HasSuffix(name, ".") &&
		!numbered && !slices.Contains([]string{"con", "prn", "aux", "nul"}, stem)
}

// androidFolder goes by TMPDIR, which gomobile sets to the app's cache folder.
func androidFolder() (string, error) {
	if app, last := filepath.Split(filepath.Clean(os.Getenv("TMPDIR"))); last == "cache" && filepath.IsAbs(app) {
		return filepath.Join(app, "files"), nil
	}
	return "", errors.New("on Android only the app knows its private folder, which is Context.getFilesDir()")
}

func dataFolder() (string, error) {
	switch runtime.GOOS {
	case "windows", "darwin", "ios":
		return os.UserConfigDir()
	case "android":
		return androidFolder()
	}
	if folder := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(folder) {
		return folder, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}
