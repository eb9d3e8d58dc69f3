package cli

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/internal/disk"
)

// input is one file to migrate, or a folder that cannot be listed.
type input struct {
	path string
	err  error
}

// keptSuffix ends the names of what migrate and recover keep beside a save, which must stay as it is.
var keptSuffix = regexp.MustCompile(`(?i)\.(v\d+(-\d+)?\.orig|damaged(-\d+)?)$`)

// findInputs lists the files named and those under the folders named, each once.
func (a *app) findInputs(ctx context.Context, args []string) []input {
	f := finder{app: a, seen: map[string]bool{}, kept: map[stamp][]fs.FileInfo{}}
	for _, arg := range args {
		if _, isDatabase := a.urls[arg]; isDatabase {
			f.inputs = append(f.inputs, input{path: arg})
			continue
		}
		paths, err := expand(arg)
		if err != nil {
			f.inputs = append(f.inputs, input{arg, err})
		}
		for _, path := range paths {
			f.visit(ctx, path, named)
		}
	}
	return slices.DeleteFunc(f.inputs, f.isHardLinkToKept)
}

type finder struct {
	app    *app
	inputs []input
	seen   map[string]bool // paths, with links resolved
	kept   map[stamp][]fs.FileInfo
}

// stamp is the same for all the names of one file.
type stamp struct{ size, modified int64 }

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

// route is how the finder came to a path.
type route int

const (
	named route = iota
	inFolder
	hidden // by a dot in its name or its folder's; it may well be no save, and is then no fault
)

// visit follows links, and judges a file by the name that it has in the end.
func (f *finder) visit(ctx context.Context, path string, via route) {
	resolved, err := disk.Resolve(path)
	if err != nil {
		resolved = path
	}
	info, err := os.Stat(path)
	isFile := err != nil || !info.IsDir()
	if isFile && err == nil && (keptSuffix.MatchString(resolved) || strings.HasSuffix(resolved, disk.TempSuffix)) {
		f.kept[stampOf(info)] = append(f.kept[stampOf(info)], info)
		if via == named || !isBesideItsSave(path) {
			f.passOver(path)
		}
		return
	}
	if resolved, _ = filepath.Abs(resolved); f.seen[resolved] || ctx.Err() != nil {
		return
	}
	f.seen[resolved] = true
	if isFile {
		if via != hidden || isSave(path) {
			f.inputs = append(f.inputs, input{path: path})
		}
		return
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		f.inputs = append(f.inputs, input{path, err})
	}
	for _, entry := range entries {
		next := max(via, inFolder)
		if isHidden(entry.Name()) {
			next = hidden
		}
		f.visit(ctx, filepath.Join(path, entry.Name()), next)
	}
}

// isBesideItsSave reports whether a kept original is where it is expected, so
// that passing over it is no news. Any other might be a player's only save.
func isBesideItsSave(path string) bool {
	save := keptSuffix.ReplaceAllString(path, "")
	_, err := os.Stat(save)
	return save != path && err == nil || strings.HasSuffix(path, disk.TempSuffix)
}

func (f *finder) isHardLinkToKept(in input) bool {
	if len(f.kept) == 0 {
		return false
	}
	info, err := os.Stat(in.path)
	if err != nil || !slices.ContainsFunc(f.kept[stampOf(info)], func(kept fs.FileInfo) bool { return os.SameFile(info, kept) }) {
		return false
	}
	f.passOver(in.path)
	return true
}

func (f *finder) passOver(path string) {
	f.app.warnf("%s is a kept original, and was passed over; --out migrates a copy", quotePath(path))
}
