package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/carryover-go/carryover/decl"
)

// checkReportPath fails before the migration does its work. A report replaces an
// earlier page, and so must never be given a save's name by mistake.
func checkReportPath(path string) error {
	if ending := strings.ToLower(filepath.Ext(path)); ending != ".html" && ending != ".htm" || isSave(path) {
		return fmt.Errorf("--report %s must name a page that ends in .html", quotePath(path))
	}
	_, err := os.Stat(filepath.Dir(path))
	return err
}

func (t *tally) writeReport(path string, decls *decl.Set) error {
	var page bytes.Buffer
	title := fmt.Sprintf("What %s does to saves", strings.TrimSpace(fmt.Sprintf("%s version %d", decls.Game(), decls.Version())))
	if err := t.changes.WriteHTML(&page, title, t.failed+t.unreached.slots+t.unreached.files); err != nil {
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
