package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/savetest"
)

func TestTheLandIsStillThereOnTheWayBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saves.db")
	view := func(steps int) []string {
		var out strings.Builder
		if err := run(&out, path, steps); err != nil {
			t.Fatal(err)
		}
		return strings.Split(out.String(), "\n")
	}
	view(100)
	there := view(-50)
	view(500)
	back := view(-500)
	if strings.Join(back[:side], "\n") != strings.Join(there[:side], "\n") {
		t.Errorf("it was\n%s\nand is now\n%s", strings.Join(there, "\n"), strings.Join(back, "\n"))
	}
	if want := "You are at 50, in a world of 35 chunks."; back[side] != want {
		t.Errorf("got %q, want %q", back[side], want)
	}
}

func TestSaves(t *testing.T) { savetest.Check(t, schema, "testdata/releases") }
