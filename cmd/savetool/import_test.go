package main

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/cmd/savetool/cli"
)

func TestImportRefusesAnotherSchemasExport(t *testing.T) {
	type state struct{ Level int }
	schema := carryover.Schema[state]{Game: "lantern", Version: 1}
	// saveAs saves under a schema of that name, and returns the file and an export.
	saveAs := func(name string) (path, code string) {
		named := schema
		named.Name = name
		path = filepath.Join(t.TempDir(), "saves.db")
		saves := must(carryover.Open(named, &carryover.Options{Path: path}))
		slot := saves.Slot("a")
		saveErr := slot.Save(&state{Level: len(name)})
		code, exportErr := slot.ExportText()
		if err := errors.Join(saveErr, exportErr, saves.Close()); err != nil {
			t.Fatal(err)
		}
		return path, code
	}
	path, ownCode := saveAs("")
	_, settingsCode := saveAs("settings")

	var out bytes.Buffer
	status := cli.Run(schema, []string{"import", path, "a", "-"}, strings.NewReader(settingsCode), &out, &out)
	if status != 2 || !strings.Contains(out.String(), `named "settings"`) {
		t.Errorf("the settings' export: status %d\n%s", status, &out)
	}
	out.Reset()
	cli.Run(schema, []string{"export", path, "a", "--format", "text"}, nil, &out, &out)
	if strings.TrimSpace(out.String()) != ownCode {
		t.Errorf("the refusal changed the slot to %s", &out)
	}
	if status := cli.Run(schema, []string{"import", path, "a", "-"}, strings.NewReader(ownCode), &out, &out); status != 0 {
		t.Errorf("its own export: status %d\n%s", status, &out)
	}
}
