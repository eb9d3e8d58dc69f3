package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate/impact"
)

// isPage reports whether a path is that of a web page, and not of a save with such a name.
func isPage(path string) bool {
	ending := strings.ToLower(filepath.Ext(path))
	return (ending == ".html" || ending == ".htm") && !isSave(path)
}

// withoutPages leaves out the reports that earlier runs wrote into a folder of saves.
func withoutPages(inputs []input) []input {
	return slices.DeleteFunc(inputs, func(in input) bool {
		return in.err == nil && isPage(in.path) && bytes.HasPrefix(peek(in.path), []byte("<!doctype html>"))
	})
}

// checkReportPath fails before the migration does its work. A report replaces an
// earlier page, and so must never be given a save's name by mistake.
func checkReportPath(path string) error {
	if !isPage(path) {
		return fmt.Errorf("--report %s must name a page that ends in .html", quotePath(path))
	}
	_, err := os.Stat(filepath.Dir(path))
	return err
}

// newPage returns nil if the flags ask for no report.
func newPage(flags migrateFlags, decls *decl.Set) *impact.Page {
	if flags.report == "" {
		return nil
	}
	update := strings.TrimSpace(fmt.Sprintf("%s version %d", decls.Game(), decls.Version()))
	return &impact.Page{Title: "What " + update + " does to saves"}
}

func (t *tally) writeReport(path string) error {
	var page bytes.Buffer
	t.page.NotReached = t.unreached.slots + t.unreached.files + t.unreached.others
	if err := t.page.WriteHTML(&page); err != nil {
		return err
	}
	if err := os.WriteFile(path, page.Bytes(), 0o666); err != nil {
		return err
	}
	if !t.app.json {
		t.app.printf("Wrote %s.", path)
	}
	return nil
}
