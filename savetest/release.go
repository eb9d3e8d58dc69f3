package savetest

import (
	"encoding/json"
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
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// The files of a release's folder. Any other is a save.
const (
	declarationsFile = "declarations.json"
	callsFile        = "go-steps.json"
	typesFile        = "go-types.json"
	resultsFile      = "results.json"
	acceptedFile     = "accepted.txt"
	generatedPrefix  = "generated-"
)

// release is one folder, such as v3.
type release struct {
	dir       string
	version   int
	decls     *decl.Set // nil for a release from before Carryover, which has only saves
	root      place     // of decls
	types     *goTypes  // nil if they were not recorded
	accepted  []string  // the changes that the developer has reviewed
	saves     []found
	generated []snapshot.Snapshot
}

// found is a save in a release's folder.
type found struct {
	generated bool // savetest made it up
	cyclic    bool // and its pointers may form a cycle
	legacy    bool // Schema.Legacy read it
	name      string
	snap      snapshot.Snapshot
	notes     []foreign.Note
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
		if r.version < s.decls.Oldest() { // its saves are refused on purpose
			s.hasTooOld = true
			continue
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
	if r.decls != nil {
		r.root = rootOf(r.decls, nil)
	}
	r.accepted, err = readAccepted(r.dir)
	if err = errors.Join(err, readFile(filepath.Join(r.dir, typesFile), &r.types)); err != nil {
		return err
	}
	records := []string{declarationsFile, callsFile, typesFile, resultsFile, acceptedFile}
	err = filepath.WalkDir(r.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || isNotes(entry.Name()) || slices.Contains(records, entry.Name()) {
			return err
		}
		saves, err := s.readSaves(path, r.version)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		// A bound that is added later says that no player had such a save.
		saves[0].generated = strings.HasPrefix(entry.Name(), generatedPrefix)
		if !saves[0].generated || s.withinBounds(saves[0].snap) {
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
		if _, isExport, _ := foreign.ReadExport(data); s.legacy == nil || isExport {
			f.snap, f.notes, err = foreign.Import(data, s.decls, &foreign.Options{Version: map[bool]int{false: version}[isExport]})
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

// readFile reads one of a release's JSON files, and leaves into alone if there is none.
func readFile(path string, into any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// allSaves returns the saves in the folder, and then the generated ones.
func (r *release) allSaves() (saves []snapshot.Snapshot) {
	for _, save := range r.saves {
		saves = append(saves, save.snap)
	}
	return append(saves, r.generated...)
}

// latest returns the highest release that has declarations, or nil.
func (s *suite) latest() *release {
	for _, r := range slices.Backward(s.releases) {
		if r.decls != nil {
			return r
		}
	}
	return nil
}
