package persist

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/errs"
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
		return "", errs.Errorf("%.80q cannot name a file; use letters, digits, spaces and dashes", name)
	}
	if limit.CheckName(game) != nil || !fitsWindows(game) {
		return "", errs.Errorf("%.80q cannot name a folder; use letters, digits, spaces and dashes", game)
	}
	if runtime.GOOS == "js" {
		return game + "/" + name + ".db", nil
	}
	base, err := dataFolder()
	if err == nil {
		err = os.MkdirAll(filepath.Join(base, game), 0o700)
	}
	if err != nil {
		return "", errs.Errorf("no folder for saves: %w; choose a path of your own", err)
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

// androidFolder finds what Context.getFilesDir returns, without calling Java. root
// is the file system, and uid is the process's.
//
// An app that gomobile builds has its cache folder in TMPDIR. A library that is bound
// into an app, as by ebitenmobile, starts with no environment at all. It goes by
// Android's layout instead, VOLUME/user/USER/PACKAGE, since a process is named after
// its package.
func androidFolder(root fs.FS, uid int) (string, error) {
	if app, last := path.Split(path.Clean(os.Getenv("TMPDIR"))); last == "cache" && path.IsAbs(app) {
		return path.Join(app, "files"), nil
	}

	command, err := fs.ReadFile(root, "proc/self/cmdline")
	if err != nil {
		return "", err
	}
	process, _, _ := strings.Cut(string(command), "\x00")
	app, _, _ := strings.Cut(process, ":") // an app's other processes are PACKAGE:NAME

	// An app that was moved to an SD card has its code and its data on that volume.
	volume := "data"
	mapped, _ := fs.ReadFile(root, "proc/self/maps")
	if _, rest, moved := strings.Cut(string(mapped), " /mnt/expand/"); moved {
		card, _, _ := strings.Cut(rest, "/")
		volume = path.Join("mnt/expand", card)
	}

	const uidsPerUser = 100_000
	folder := path.Join(volume, "user", strconv.Itoa(uid/uidsPerUser), app)
	if _, err := fs.Stat(root, folder); err != nil || app == "" {
		return "", errs.Errorf("the process %q is not named after an Android app, so only Context.getFilesDir() knows its folder", process)
	}
	return path.Join("/", folder, "files"), nil
}

func dataFolder() (string, error) {
	switch runtime.GOOS {
	case "windows", "darwin", "ios":
		return os.UserConfigDir()
	case "android":
		return androidFolder(os.DirFS("/"), os.Getuid())
	}
	if folder := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(folder) {
		return folder, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}
