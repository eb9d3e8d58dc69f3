package savetest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pasted"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

// The files of a release's folder. Any other is a save.
const (
	declarationsFile = "declarations.json"
	callsFile        = "go-steps.json"
	generatedPrefix  = "generated-"
)

// release is one folder, such as v3.
type release struct {
	dir       string
	version   int
	decls     *decl.Set // nil for a release from before Carryover, which has only saves
	saves     []found
	generated []snapshot.Snapshot
}

// found is a save in a release's folder.
type found struct {
	legacy bool // Schema.Legacy read it
	name   string
	snap   snapshot.Snapshot
	notes  []foreign.Note
}

func (s *suite) readReleases(dir string) (releases []*release, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if isNotes(entry.Name()) {
			continue
		}
		r := &release{dir: filepath.Join(dir, entry.Name())}
		if r.version, err = strconv.Atoi(strings.TrimPrefix(entry.Name(), "v")); err != nil || r.version < 1 {
			return nil, fmt.Errorf("%s is not a release; put each save in the folder of its version, such as v1", r.dir)
		}
		if err := s.read(r); err != nil {
			return nil, err
		}
		releases = append(releases, r)
	}
	slices.SortFunc(releases, func(a, b *release) int { return a.version - b.version })
	return releases, nil
}

func isNotes(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(strings.ToUpper(name), "README")
}

func (s *suite) read(r *release) (err error) {
	if r.decls, err = decl.Load(filepath.Join(r.dir, declarationsFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if r.decls != nil && r.decls.Version() != r.version {
		return fmt.Errorf("%s holds the declarations of version %d", r.dir, r.decls.Version())
	}
	err = filepath.WalkDir(r.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || isNotes(entry.Name()) || entry.Name() == declarationsFile || entry.Name() == callsFile {
			return err
		}
		saves, err := s.readSaves(path, r.version)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		// A bound that is added later says that no player had such a save.
		if !strings.HasPrefix(entry.Name(), generatedPrefix) || s.withinBounds(saves[0].snap) {
			r.saves = append(r.saves, saves...)
		}
		return nil
	})
	if err == nil && r.decls == nil && r.saves == nil {
		return fmt.Errorf("%s has neither declarations nor saves", r.dir)
	}
	return err
}

// readSaves reads a save file, a snapshot, an export, or a save from before Carryover.
func (s *suite) readSaves(path string, version int) ([]found, error) {
	saves, err := persist.Open(path, &persist.Options{ReadOnly: true})
	if err == nil {
		defer saves.Close()
		return readSlots(path, saves)
	} else if !errors.Is(err, persist.ErrNotSaveFile) {
		return nil, err
	}
	data, err := limit.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := found{name: path}
	if err = f.snap.UnmarshalBinary(data); errors.Is(err, snapshot.ErrNotSnapshot) {
		_, isText := pasted.Snapshot(data)
		if _, isExport, _ := foreign.ReadExport(data); s.legacy == nil || isExport || isText {
			f.snap, f.notes, err = foreign.Import(data, s.decls, &foreign.Options{Version: map[bool]int{false: version}[isExport || isText]})
		} else {
			f.snap, f.notes, err = s.legacy(data)
			f.legacy = true
		}
	}
	return []found{f}, err
}

func readSlots(path string, saves *persist.File) (all []found, _ error) {
	slots, err := saves.Slots()
	if err == nil && len(slots) == 0 {
		err = errors.New("it has no slots")
	}
	for _, slot := range slots {
		snap, err := saves.Load(slot)
		if err != nil {
			return nil, err
		}
		all = append(all, found{name: fmt.Sprintf("%s, slot %q", path, slot), snap: snap})
	}
	return all, err
}

// record writes this version's folder, unless it is there.
func (s *suite) record(dir string) error {
	r := &release{dir: filepath.Join(dir, fmt.Sprint("v", s.decls.Version())), version: s.decls.Version(), decls: s.decls}
	if slices.ContainsFunc(s.releases, func(old *release) bool { return old.version == r.version && old.decls != nil }) {
		return nil // it has just passed its check, so nothing that matters has changed
	}
	generated, err := s.generate(r, 3)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	if files["new-game.json"], err = foreign.Export(store.New(s.decls).Snapshot()); err != nil {
		return err
	}
	for i, g := range generated {
		if err := s.try(g, nil); err != nil {
			return s.shrink(g, func(snap snapshot.Snapshot) error { return s.try(snap, nil) })
		}
		if files[fmt.Sprint(generatedPrefix, i+1, ".json")], err = foreign.Export(g); err != nil {
			return err
		}
	}
	if calls, err := s.recordCalls(); err != nil {
		return err
	} else if calls != nil {
		files[callsFile] = calls
	}
	err = os.MkdirAll(r.dir, 0o777)
	for name, data := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(r.dir, name), data, 0o666))
	}
	// The declarations go last, since they are what makes the folder a release.
	text, marshalErr := s.decls.MarshalJSON()
	if err = errors.Join(err, marshalErr); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.dir, declarationsFile), append(bytes.TrimSpace(text), '\n'), 0o666)
}
