//go:build unix

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMigrateHeedsPermissions(t *testing.T) {
	dir, decls := t.TempDir(), must(filepath.Abs(repository+"/testdata/saves/v3.json"))
	must(0, os.WriteFile(filepath.Join(dir, "s.snap"), must(os.ReadFile(repository+"/testdata/saves/v1.snap")), 0o400))
	savetool(t, dir, 0, "migrate", "s.snap", "--decl", decls, "--out", "copy.snap")
	if mode := must(os.Stat(filepath.Join(dir, "copy.snap"))).Mode(); mode != fs.FileMode(0o600) {
		t.Errorf("the copy of a private file has mode %v", mode)
	}

	if os.Geteuid() == 0 {
		t.Skip("root may write a read-only file")
	}
	before := treeSum(dir)
	if out := savetool(t, dir, 2, "migrate", "s.snap", "--decl", decls); !strings.Contains(out, "s.snap: permission denied") || treeSum(dir) != before {
		t.Errorf("a file was created or changed, or the cause is not named: %s", out)
	}
}
