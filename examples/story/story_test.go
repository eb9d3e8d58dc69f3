package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist"
)

// play plays with the given answers, and wants each text to show, in order.
func play(t *testing.T, release int, path, answers string, want ...string) {
	t.Helper()
	var out strings.Builder
	if err := run(release, path, strings.NewReader(strings.ReplaceAll(answers, "|", "\n")), &out); err != nil {
		t.Fatal(err)
	}
	rest := out.String()
	for _, text := range want {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("%q is missing from:\n%s", text, &out)
		}
	}
}

func TestPlaySaveUpdateResume(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saves.db")
	play(t, 1, path, "1|Ash|1|x|2|1|q", "[Ash | 3 gold | 1 oil]", "[Ash | 2 gold | 2 oil]", "It flares", "[Ash | 7 gold | 0 oil]")
	play(t, 2, path, "1|2|1|1|2|1", "Journey 1, at the marsh [Ash | 7 gold | 0 oil]",
		"renamed hero", "computed copper: nothing -> 700", "added beacons", "[Ash | 700 copper | 0 oil | 0 lit]", "[Ash | 1040 copper | 0 oil | 1 lit]")
	play(t, 1, path, "1|2|{set($gold, 999)}|q", "A newer release made that save", "[{set($gold, 999)} | 3 gold | 1 oil]")
	play(t, 2, path, "1|q", "Journey 2", "[Ash | 1040 copper | 0 oil | 1 lit]\nFog")
}

func TestDamagedFile(t *testing.T) {
	for name, c := range map[string]struct {
		damage func([]byte) []byte
		want   []string
	}{
		"the last save": {
			func(data []byte) []byte {
				return bytes.ReplaceAll(data, []byte("2 gold | 2 oil"), []byte("9 gold | 2 oil"))
			},
			[]string{"has been repaired", "may have lost its latest progress", "[Ash | 3 gold | 1 oil]"},
		},
		"emptied": {func([]byte) []byte { return nil }, []string{"has been repaired", "may be missing", "1. New journey"}},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "saves.db")
			play(t, 1, path, "1|Ash|1|q", "[Ash | 2 gold | 2 oil]")
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, c.damage(data), 0o600); err != nil {
				t.Fatal(err)
			}
			play(t, 1, path, "q", c.want...)
		})
	}
}

func TestEditedSave(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saves.db")
	edit := func(name, text string) {
		saves, err := persist.Open(path, nil)
		if err != nil {
			t.Fatal(err)
		}
		snap, loadErr := saves.Load("Journey 1")
		value, valueErr := coerce.From(text)
		if err := errors.Join(loadErr, valueErr, saves.Save("Journey 1", snap.With(name, value)), saves.Close()); err != nil {
			t.Fatal(err)
		}
	}
	play(t, 2, path, "1|Ash|q", "[Ash |")
	edit("hero", "A\x1bsh")
	play(t, 2, path, "1|q", "quit: \n[Ash |")
	edit("scene", "attic")
	if err := run(2, path, strings.NewReader("1"), io.Discard); err == nil || !strings.Contains(err.Error(), `no scene "attic"`) {
		t.Errorf("got %v", err)
	}
}

func TestUpdateLosesNothing(t *testing.T) {
	released, err := decl.Load("v1/cvars.json")
	if err != nil {
		t.Fatal(err)
	}
	current, err := decl.Load("v2/cvars.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range migrate.Check(current, released) {
		t.Error(finding.Position, finding.Message)
	}
}
