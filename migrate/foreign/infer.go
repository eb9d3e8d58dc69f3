package foreign

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/typedef"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Infer returns the text of a declarations file, for decl.Parse or for a person
// to edit, under which [Import] reads every one of saves without loss. The
// map's keys name the saves in errors.
//
// The members of an object get dotted names. What those cannot keep is one variable
// with a nested type: a list of objects, a map by ids, or a value that may be null.
//
// Variables are in the order first met, with no defaults: a save shows where a
// player got to, not where the game starts.
func Infer(saves map[string][]byte) ([]byte, error) {
	roots, err := parseAll(saves)
	if err != nil {
		return nil, err
	}
	return inferFlat(roots)
}

func parseAll(saves map[string][]byte) (roots map[string]source, err error) {
	roots = map[string]source{}
	for _, name := range slices.Sorted(maps.Keys(saves)) {
		if roots[name], err = parse(saves[name], ""); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	// Beside a file with an object on each line, a lone object is such a file too.
	hasLines := slices.ContainsFunc(jsonRoots(roots), func(root *jsonfile.Node) bool { return root.IsLines })
	for name, src := range roots {
		if hasLines && src.root != nil && isObject(src.root) {
			roots[name] = source{root: asLines(src.root)}
		}
	}
	return roots, nil
}

// jsonRoots returns the saves that are another system's JSON, in the order of their names.
func jsonRoots(sources map[string]source) (roots []*jsonfile.Node) {
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		if root := sources[name].root; root != nil {
			roots = append(roots, root)
		}
	}
	return roots
}

func inferFlat(roots map[string]source) ([]byte, error) {
	s := survey{version: 1, byName: map[string]*sighting{}, whole: findWhole(jsonRoots(roots))}
	for _, name := range slices.Sorted(maps.Keys(roots)) {
		if err := s.add(roots[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	vars, err := s.variables()
	if err != nil {
		return nil, err
	}
	return declarations(s.game, s.version, s.oldest, vars), nil
}

// sighting is all that the saves hold under one name.
type sighting struct {
	name                  string
	scalar, list, mapping bool
	scalars               []any
	whole                 []*jsonfile.Node // its values, if it is one of the whole paths
	hollow                jsonfile.Kind    // Array or Object, if it was seen empty
	shape                 *shape.Shape     // if an export has it as none of the twelve types
}

type survey struct {
	game    string // that the exports among the saves name
	version int    // their highest
	oldest  int    // the last version whose steps they have run, which the result lacks
	order   []*sighting
	byName  map[string]*sighting
	whole   wholePaths
}

func (s *survey) sighting(name string) *sighting {
	if s.byName[name] == nil {
		s.byName[name] = &sighting{name: name}
		s.order = append(s.order, s.byName[name])
	}
	return s.byName[name]
}

func (s *survey) add(src source) error {
	if src.root == nil {
		return s.addExport(src.own)
	}
	r := newReader(s.whole)
	if err := r.read(src.root, ""); err != nil {
		return err
	}
	for _, e := range r.entries {
		seen := s.sighting(e.name)
		if s.whole[e.name] {
			seen.whole = append(seen.whole, e.node)
			continue
		}
		if isScalar(e.node) {
			seen.scalar, seen.scalars = true, append(seen.scalars, e.node.Any())
			continue
		}
		seen.list = seen.list || e.node.Kind == jsonfile.Array
		seen.mapping = seen.mapping || e.node.Kind == jsonfile.Object
		if r.holdsInts[e.name] {
			seen.scalars = append(seen.scalars, 0)
		}
		for i := range e.node.Items {
			seen.scalars = append(seen.scalars, e.node.Items[i].Any())
		}
	}
	for _, e := range r.hollow {
		s.sighting(e.name).hollow = e.node.Kind
	}
	return nil
}

func (s *survey) addExport(snap snapshot.Snapshot) error {
	if s.game = cmp.Or(s.game, snap.Game()); snap.Game() != "" && snap.Game() != s.game {
		return fmt.Errorf("it is a save of the game %q, and another is of %q", snap.Game(), s.game)
	}
	s.version = max(s.version, snap.Version())
	if past := history.Of(snap); past != nil && len(past.Digests) > 0 {
		s.oldest = max(s.oldest, past.Digests[len(past.Digests)-1].Version)
	}
	for name, v := range snap.All() {
		seen, t := s.sighting(name), v.Type()
		if held := value.Value(v).Shape(); t == coerce.Other {
			if seen.shape = cmp.Or(seen.shape, held); seen.shape != held {
				return fmt.Errorf("%q has another shape than in another save; infer from saves of one version", name)
			}
			continue
		}
		seen.scalar, seen.list, seen.mapping = seen.scalar || t == t.Elem(), seen.list || t.IsList(), seen.mapping || t.IsMap()
		if t == t.Elem() {
			seen.scalars = append(seen.scalars, v)
		} else {
			seen.scalars = append(seen.scalars, t.Elem().Zero()) // an empty one has a type too
		}
		for _, e := range v.Elements() {
			seen.scalars = append(seen.scalars, e)
		}
	}
	return nil
}

func (s *survey) variables() ([]shape.Member, error) {
	if err := limit.CheckCount(len(s.order)); err != nil {
		return nil, fmt.Errorf("the saves are %w", err)
	}
	names := slices.Sorted(maps.Keys(s.byName))
	var vars []shape.Member
	for _, seen := range s.order {
		if len(seen.whole) > 0 && seen.shape == nil {
			var err error
			seen.shape, err = wholeShape(seen.whole)
			if err != nil {
				return nil, err
			}
		}
		v, kind := shape.Member{Name: seen.name, Shape: seen.shape}, seen.hollow
		switch {
		case seen.scalar && (seen.list || seen.mapping), seen.list && seen.mapping, seen.shape != nil && (seen.scalar || seen.list || seen.mapping):
			return nil, fmt.Errorf("no one type holds %q in all the saves; infer from saves of one format and version", seen.name)
		case seen.shape != nil:
			vars = append(vars, v)
			continue
		case seen.scalar:
			kind = jsonfile.String
		case seen.list:
			kind = jsonfile.Array
		case seen.mapping:
			kind = jsonfile.Object
		case hasChildren(seen.name, len(names), func(i int) string { return names[i] }):
			continue // empty here, and nested elsewhere
		}
		elem := coerce.String // which holds any scalar
		if all, err := coerce.Of(seen.scalars); err == nil {
			elem = all.Type().Elem()
		}
		if len(seen.scalars) == 0 {
			v.Description = guessed
		}
		v.Shape = shape.Ref(shaped(kind, elem).Shape()).Shape()
		vars = append(vars, v)
	}
	return vars, nil
}

const guessed = "Empty in every save, so its type is a guess."

// declarations lays the file out as a person would, a variable to a line.
func declarations(game string, version, oldest int, vars []shape.Member) []byte {
	var w typedef.Writer
	lines := make([]string, len(vars))
	for i, v := range vars {
		lines[i] = "\n    " + w.Field(&v, value.Value{})
	}
	if game != "" {
		game = `  "game": ` + jsonfile.Quote(game) + ",\n"
	}
	types := w.Types()
	if types != "" {
		types = `  "types": ` + types + ",\n"
	}
	if oldest > 0 {
		types = fmt.Sprintf("  \"oldest\": %d,\n%s", oldest, types)
	}
	return fmt.Appendf(nil, "{\n%s  \"version\": %d,\n%s  \"variables\": [%s\n  ],\n  \"migrations\": []\n}\n", game, version, types, strings.Join(lines, ","))
}
