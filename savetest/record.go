package savetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

// record writes this version's folder. If that is there already, it has just passed
// its check, and only gains what may have been added since, such as a new constant.
func (s *suite) record(dir string) error {
	r := &release{dir: filepath.Join(dir, fmt.Sprint("v", s.decls.Version())), version: s.decls.Version(), decls: s.decls, root: s.root}
	files := map[string][]byte{}
	declarations, err := s.decls.MarshalJSON()
	if s.source != nil && err == nil {
		r.types = s.describeTypes()
		files[typesFile], err = indented(r.types)
	}
	latest := s.latest()
	isNew := latest == nil || latest.version != r.version
	if isNew && err == nil {
		err = s.addSaves(r, files)
	}
	if isNew && err == nil {
		files[callsFile], err = s.recordCalls()
	}
	if err == nil {
		files[resultsFile], err = s.recordResults(declarations)
	}
	if err != nil {
		return err
	}
	err = os.MkdirAll(r.dir, 0o777)
	for name, data := range files {
		if data != nil {
			err = errors.Join(err, os.WriteFile(filepath.Join(r.dir, name), data, 0o666))
		}
	}
	if err != nil || !isNew {
		return err
	}
	// The declarations go last, since they are what makes the folder a release.
	return os.WriteFile(filepath.Join(r.dir, declarationsFile), append(bytes.TrimSpace(declarations), '\n'), 0o666)
}

// addSaves adds a new game, the game's own samples and a few generated saves.
func (s *suite) addSaves(r *release, files map[string][]byte) error {
	saves := map[string]snapshot.Snapshot{}
	// A new game need not load: a type may reject its zero value until the player has set it.
	if newGame := store.New(s.decls).Snapshot(); s.try(found{snap: newGame}) == nil {
		saves["new-game.json"] = newGame
	}
	for i, sample := range s.samples {
		saves[fmt.Sprint("sample-", i+1, ".json")] = sample
	}
	generated, err := s.generate(r, 3, unshared)
	if err == nil && s.sharingsOf(r) != nil {
		var graphs []snapshot.Snapshot
		graphs, err = s.generate(r, 20, shared)
		if i := slices.IndexFunc(graphs, sharesObjects); i >= 0 {
			generated = append(generated, graphs[i])
		}
	}
	if err != nil {
		return err
	}
	fails := func(snap snapshot.Snapshot) error { return s.try(found{snap: snap, generated: true}) }
	for i, snap := range generated {
		if fails(snap) != nil {
			return s.shrink(snap, fails)
		}
		saves[fmt.Sprint(generatedPrefix, i+1, ".json")] = snap
	}
	for name, snap := range saves {
		if files[name], err = foreign.Export(snap); err != nil {
			return err
		}
	}
	return nil
}

func indented(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(v)
	return out.Bytes(), err
}
