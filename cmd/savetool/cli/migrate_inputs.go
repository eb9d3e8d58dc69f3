package cli

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/carryover-go/carryover/internal/disk"
)

// input is one file to migrate, or a folder that cannot be listed.
type input struct {
	path string
	err  error
}

// keptOriginal matches what migrate and recover keep beside a save, which must stay as it is.
var keptOriginal = regexp.MustCompile(`\.(v\d+(-\d+)?\.orig|damaged(-\d+)?)$|` + regexp.QuoteMeta(disk.TempSuffix) + "$")

// findInputs lists the files named and those under the folders named, each once.
func (a *app) findInputs(ctx context.Context, paths []string) []input {
	f := finder{seen: map[string]bool{}}
	for _, path := range paths {
		if keptOriginal.MatchString(path) {
			a.warnf("%q is a kept original, and was passed over; --out migrates a copy", path)
		} else {
			f.visit(ctx, path, false)
		}
	}
	return f.inputs
}

type finder struct {
	inputs []input
	seen   map[string]bool // paths, with links resolved
}

// visit follows links. What is hidden, by a dot in its name or its folder's, may
// well be no save, and is then no fault.
func (f *finder) visit(ctx context.Context, path string, hidden bool) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		resolved = path
	}
	if resolved, _ = filepath.Abs(resolved); f.seen[resolved] || ctx.Err() != nil {
		return
	}
	f.seen[resolved] = true
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		if !hidden || isSave(path) {
			f.inputs = append(f.inputs, input{path: path})
		}
		return
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		f.inputs = append(f.inputs, input{path, err})
	}
	for _, entry := range entries {
		if name := entry.Name(); !keptOriginal.MatchString(name) {
			f.visit(ctx, filepath.Join(path, name), hidden || strings.HasPrefix(name, "."))
		}
	}
}
