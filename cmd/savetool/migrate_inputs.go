package main

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/carryover-go/carryover/internal/disk"
)

// input is one file to migrate.
type input struct {
	path string
	// hidden marks a dot file found in a folder, which may well be no save.
	hidden bool
	err    error
}

// findInputs lists the files named and those under the folders named, each once.
func findInputs(ctx context.Context, paths []string) []input {
	// What migrate and recover keep beside a save must stay as it is.
	keptOriginal := regexp.MustCompile(`\.(v\d+(-\d+)?\.orig|damaged(-\d+)?)$|` + regexp.QuoteMeta(disk.TempSuffix) + "$")
	var inputs []input
	seen := map[string]bool{}
	add := func(in input) {
		resolved, err := filepath.EvalSymlinks(in.path)
		if err != nil {
			resolved = in.path
		}
		if resolved, _ = filepath.Abs(resolved); !seen[resolved] {
			seen[resolved], inputs = true, append(inputs, in)
		}
	}
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			add(input{path: root})
			continue
		}
		// The separator makes the walk enter a root that is a link.
		prefix := strings.TrimSuffix(root, string(filepath.Separator)) + string(filepath.Separator)
		_ = filepath.WalkDir(prefix, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() && !keptOriginal.MatchString(entry.Name()) {
				below, _ := filepath.Rel(root, path)
				add(input{path, strings.Contains("/"+filepath.ToSlash(below), "/."), err})
			}
			return ctx.Err() // which the caller reports
		})
	}
	return inputs
}
