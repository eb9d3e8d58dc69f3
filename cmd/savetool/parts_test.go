package main

import (
	"bytes"
	"errors"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/cmd/savetool/cli"
)

func TestCommandsOnAWorldInParts(t *testing.T) {
	type chunk struct{ Trees int }
	type world struct{ Land, Caves carryover.Parts[int, chunk] }
	path := filepath.Join(t.TempDir(), "saves.db")
	saves, err := carryover.Open(carryover.Schema[world]{Version: 1}, &carryover.Options{Path: path})
	if err != nil {
		t.Fatal(err)
	}
	var w world
	for i := range 150 {
		w.Land.Put(i, &chunk{i})
	}
	w.Caves.Put(1, &chunk{77})
	slot := saves.Slot("a")
	err = slot.Save(&w)
	w.Land.Put(3, &chunk{-3})
	w.Land.Delete(4)
	w.Caves.Put(2, &chunk{78})
	if err := errors.Join(err, slot.Save(&w), saves.Close()); err != nil {
		t.Fatal(err)
	}

	for command, want := range map[string]string{
		"show":   `Caves .*77.*78.*\n +Land .* 149 parts\n$`,
		"diff":   `NEW\n +Caves\[2\] +- .*78.*\n +Land\[3\].Trees +3 +-3\n +Land\[4\] .* -\n$`,
		"size":   `\nLand .* variable in 149 parts\nCaves .* variable in 2 parts\n`,
		"export": `"Trees": 149`,
	} {
		var out bytes.Buffer
		cli.Run(nil, []string{command, path, "a"}, nil, &out, &out)
		if !regexp.MustCompile(want).Match(out.Bytes()) {
			t.Errorf("%s: no %q in\n%.2000s", command, want, &out)
		}
	}
}
