package carryover

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/parts"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// partsOfGame is what a schema knows of its struct's Parts fields.
type partsOfGame interface {
	// migrate decides how each of a save's trees comes through an update.
	migrate(old engine.Stored, decls *decl.Set) (parts.Migration, error)
	// attach readies the Parts of a game that the schema has made.
	attach(game any, trees map[string]parts.Carried)
	// lock keeps other encodings of the game out until unlock is called. If apart is
	// true, its Parts are meanwhile encoded as empty maps.
	lock(game any, apart bool) (unlock func(), err error)
	// drafts returns the game's Parts as a save is to store them, or nil if it has none.
	// The caller has locked them apart, and releases the drafts.
	drafts(game any) (engine.Drafts, error)
}

// noParts is the partsOfGame of a struct that has no Parts field.
type noParts struct{}

// migrate joins each tree into one map.
func (*noParts) migrate(old engine.Stored, decls *decl.Set) (m parts.Migration, err error) {
	m.Snapshot = old.Snapshot
	if len(old.Trees) > 0 && !parts.IsRefused(old.Snapshot, decls) {
		m.Snapshot, err = old.Whole()
	}
	return m, err
}

func (*noParts) attach(any, map[string]parts.Carried) {}
func (*noParts) lock(any, bool) (func(), error)       { return func() {}, nil }
func (*noParts) drafts(any) (engine.Drafts, error)    { return nil, nil }

// partsFields is the partsOfGame of a struct that has some.
type partsFields struct {
	plan   *bind.Plan
	names  []string
	codecs []fieldCodec
	// together binds a game beside the parts that it has in memory, to find what they
	// share. It is nil if their types cannot share anything.
	together     *bind.Plan
	togetherType reflect.Type
}

var partsFieldType = reflect.TypeFor[partsField]()

// isParts reports whether t is a Parts, and not a struct that only embeds one.
func isParts(t reflect.Type) bool {
	return t != nil && reflect.PointerTo(t).Implements(partsFieldType) && t.PkgPath() == partsFieldType.PkgPath()
}

// partsRules returns the binder's rule for each type of Parts among a struct's fields.
func partsRules(game reflect.Type) []bind.Type {
	found := partsIn(game, map[reflect.Type]bool{}, nil)
	rules := make([]bind.Type, len(found))
	for i, field := range found {
		rules[i] = field.rule()
	}
	return rules
}

// partsIn appends to found a value of each type of Parts among the fields of t, and of
// the structs that it embeds.
func partsIn(t reflect.Type, seen map[reflect.Type]bool, found []partsField) []partsField {
	if t.Kind() != reflect.Struct || seen[t] {
		return found
	}
	seen[t] = true
	for i := range t.NumField() {
		switch f := t.Field(i); {
		case isParts(f.Type) && !seen[f.Type]:
			seen[f.Type] = true
			found = append(found, reflect.New(f.Type).Interface().(partsField))
		case f.Anonymous && f.Type.Kind() == reflect.Pointer && !isParts(f.Type.Elem()):
			found = partsIn(f.Type.Elem(), seen, found)
		case f.Anonymous:
			found = partsIn(f.Type, seen, found)
		}
	}
	return found
}

func standsForParts(s *shape.Shape) bool {
	return s.GoType != nil && (isParts(s.GoType) || s.GoType.Implements(reflect.TypeFor[interface{ standsForParts() }]()))
}

// compileParts finds the Parts fields of a game. game is a pointer to any one.
func compileParts(plan *bind.Plan, game any, types []bind.Type) (partsOfGame, error) {
	gameType := reflect.TypeOf(game).Elem()
	for _, m := range plan.Shape().Members {
		for s := range m.Shape.All() {
			if s != m.Shape && standsForParts(s) {
				return nil, fmt.Errorf("%s holds a Parts; make that a field of %v itself", m.Name, gameType)
			}
		}
	}
	found := partsIn(gameType, map[reflect.Type]bool{}, nil)
	if len(found) == 0 {
		return &noParts{}, nil
	}
	return found[0].compileGame(plan, game, types)
}

// compileFields is compileParts for a game that has some.
func compileFields(plan *bind.Plan, game any, types []bind.Type) (partsOfGame, error) {
	g := &partsFields{plan: plan}
	pointedTo := map[reflect.Type]bool{}
	for _, m := range plan.Shape().Members {
		for s := range m.Shape.All() {
			if s.Kind == shape.Optional {
				pointedTo[s.Elem.GoType] = true
			}
			for _, variant := range s.Members {
				if s.Kind == shape.Union {
					pointedTo[variant.Shape.GoType] = true
				}
			}
		}
		if !standsForParts(m.Shape) {
			continue
		}
		codec, err := plan.FieldAt(game, m.Name).(partsField).compile(m.Name, m.Shape, types)
		if err != nil {
			return g, err
		}
		g.names = append(g.names, m.Name)
		g.codecs = append(g.codecs, codec)
	}
	if !slices.ContainsFunc(g.codecs, func(c fieldCodec) bool { return c.mayShare(pointedTo) }) {
		return g, nil
	}
	fields := []reflect.StructField{{Name: "Game", Type: reflect.TypeOf(game), Tag: `save:"game"`}}
	for i, c := range g.codecs {
		held := reflect.TypeOf(c.inMemory(g.field(game, i)))
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("Parts", i), Type: held, Tag: reflect.StructTag(fmt.Sprintf(`save:"%d"`, i))})
	}
	g.togetherType = reflect.StructOf(fields)
	var err error
	g.together, err = bind.CompileStruct(g.togetherType, types)
	return g, err
}

func (g *partsFields) field(game any, i int) any { return g.plan.FieldAt(game, g.names[i]) }

func (g *partsFields) migrate(old engine.Stored, decls *decl.Set) (parts.Migration, error) {
	return parts.Migrate(old.Snapshot, old.Trees, decls, func(name string) bool { return slices.Contains(g.names, name) })
}

func (g *partsFields) attach(game any, trees map[string]parts.Carried) {
	for i, c := range g.codecs {
		c.attach(g.field(game, i), trees[g.names[i]])
	}
}

func (g *partsFields) lock(game any, apart bool) (unlock func(), err error) {
	var unlocks []func()
	unlock = func() {
		for _, one := range unlocks {
			one()
		}
	}
	states := map[uintptr]string{}
	for i, c := range g.codecs {
		field := g.field(game, i)
		state := reflect.ValueOf(field).Elem().Field(0).Pointer()
		if other, twice := states[state]; twice && state != 0 {
			unlock()
			return nil, sharedError(other, g.names[i])
		}
		states[state] = g.names[i]
		unlocks = append(unlocks, c.lock(field, apart))
	}
	return unlock, nil
}

func (g *partsFields) drafts(game any) (engine.Drafts, error) {
	if err := g.checkApart(game); err != nil {
		return nil, err
	}
	drafts := parts.Drafts{}
	for i, c := range g.codecs {
		draft, err := c.draft(g.field(game, i))
		if err != nil {
			drafts.ReleaseBases()
			return nil, err
		}
		drafts[g.names[i]] = draft
	}
	return drafts, nil
}

// checkApart refuses a game in which an object is shared between two parts, or between
// a part and the rest. Each part is stored alone, so that object would load as two.
func (g *partsFields) checkApart(game any) error {
	for i, c := range g.codecs {
		if err := c.checkDistinct(g.field(game, i)); err != nil {
			return err
		}
	}
	if g.together == nil {
		return nil
	}
	all := reflect.New(g.togetherType)
	all.Elem().Field(0).Set(reflect.ValueOf(game))
	for i, c := range g.codecs {
		all.Elem().Field(1 + i).Set(reflect.ValueOf(c.inMemory(g.field(game, i))))
	}
	values, err := g.together.Fields(all.Interface())
	if err != nil {
		return nil //nolint:nilerr // Encoding the part alone reports it, with the path that the game knows.
	}
	variables := make([]value.Variable, len(values))
	for i, m := range g.together.Shape().Members {
		variables[i] = value.Variable{Name: m.Name, Value: values[i]}
	}
	if err := g.findShared(variables); err != nil {
		return err
	}
	for i, c := range g.codecs {
		c.checked(g.field(game, i))
	}
	return nil
}

// findShared gives each shared object to the first part, or the rest of the game, that
// leads to it, and fails when another does too.
func (g *partsFields) findShared(variables []value.Variable) (err error) {
	type visit struct {
		owner int
		path  string
	}
	first := map[int]visit{}
	owner := 0
	walk := func(start paths.Path, v value.Value) {
		owner++
		value.Walk(start, v, func(path paths.Path, v value.Value) bool {
			if v.Objects() == nil || err != nil {
				return false
			}
			_, object, isLink := v.Link()
			if seen, known := first[object]; isLink && known && seen.owner != owner {
				err = sharedError(seen.path, path.String())
			} else if isLink && !known {
				first[object] = visit{owner, path.String()}
			}
			return true
		})
	}
	for _, v := range variables {
		i, notNumber := strconv.Atoi(v.Name)
		if notNumber != nil {
			walk(nil, v.Value)
			continue
		}
		for _, layer := range v.Value.Parts() {
			for _, part := range layer.Value.Parts() {
				walk(slices.Concat(paths.Of(g.names[i]), part.Step), part.Value)
			}
		}
	}
	return err
}

func sharedError(one, other string) error {
	return fmt.Errorf("%s and %s are one object, but each part is saved alone and they would load as two; "+
		"refer to it by a key or an id, and Put the part again if it was released", one, other)
}
