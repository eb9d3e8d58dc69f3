package carryover

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/parts"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

// Schema describes the saves of a game whose state is the struct T.
type Schema[T any] struct {
	// Game names the folder of the saves, and keeps out another game's.
	Game string
	// Version starts at 1. Raise it with each release that changes T.
	Version int
	// New makes a new game, and so gives each field's default. Nil means a zero T.
	New func() *T
	// Types lists T's enums, unions and tables, and says how to save other packages' types.
	Types []Type
	// Steps bring older saves up to date.
	Steps []Step
	// Oldest is the lowest version whose saves still load, or 0 for all. The steps
	// up to it may be deleted.
	Oldest int

	// Loaded runs on every game before it is returned, a new one too. Use it to
	// rebuild what is not saved. Its error fails the load.
	Loaded func(*T) error
	// Tag names the struct tag that is read after "save". Empty means "json".
	Tag string

	// Name tells a game's schemas apart, such as "settings". Each has its own file.
	Name string
	// Formerly has other names of the game whose saves it takes, such as a demo's.
	Formerly []string
	// Also adds declared variables, which [Slot.Store] holds.
	Also *decl.Set
	// Legacy decodes a save from before Carryover, as the game then did, and says
	// which Version it matches. old is a struct, or else JSON as a json.RawMessage.
	// Decode into a copy of the structs as they were, which later updates leave alone.
	Legacy func(data []byte) (old any, version int, err error)
}

// Declarations returns T's fields and the steps as savetool takes them. They
// marshal to JSON.
func (s Schema[T]) Declarations() (*decl.Set, error) {
	c, err := s.compile()
	if err != nil {
		return nil, err
	}
	decls, err := decl.New(c.spec)
	if err == nil {
		*hook.CodecOf(decls) = c.codec()
	}
	return decls, err
}

// declarations builds the declarations that the library uses for itself.
func declarations(spec *decl.Spec) (*decl.Set, error) {
	set, err := hook.Declare(*spec)
	return set.(*decl.Set), err
}

// Encode returns a game as a snapshot, for bytes that go elsewhere than a slot.
func (s Schema[T]) Encode(game *T) (snapshot.Snapshot, error) {
	c, err := s.compile()
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	// Nothing says where this game came from, so its history starts here, but not as a new game's.
	others := c.newStore().Snapshot()
	record := history.TimelineOf(c.decls).Begin()
	record.Began = false
	history.Set(&others, record)
	return c.encode(game, others)
}

// Decode migrates a snapshot and returns the game in it.
func (s Schema[T]) Decode(snap snapshot.Snapshot) (*T, migrate.Report, error) {
	c, err := s.compile()
	if err != nil {
		return nil, migrate.Report{}, err
	}
	game, _, report, err := c.decode(snap)
	return game, report, err
}

// compiled is a schema that has passed its checks.
type compiled[T any] struct {
	Schema[T]
	plan  *bind.Plan
	parts partsOfGame
	types []bind.Type
	decls *decl.Set // everything
	also  *decl.Set // what the store holds
	spec  decl.Spec // of decls
	other any       // a new game that nobody plays, if New makes aliases; see [bind.Plan.HasAliases]
}

func (s Schema[T]) compile() (c compiled[T], err error) {
	c.Schema = s
	for _, t := range s.Types {
		c.types = append(c.types, t.bound)
	}
	c.types = append(c.types, partsRules(reflect.TypeFor[T]())...)
	if s.Tag != "" {
		c.types = append(c.types, bind.Tag(s.Tag))
	}
	if err = c.declare(); err != nil {
		return compiled[T]{}, errs.Errorf("the schema of %v: %w", reflect.TypeFor[T](), err)
	}
	return c, nil
}

func (c *compiled[T]) declare() (err error) {
	if c.Version < 1 {
		return errors.New("Version must be 1 or more") //nolint:staticcheck // it names the field
	}
	if c.plan, err = bind.CompileStruct(reflect.TypeFor[T](), c.types); err != nil {
		return err
	}
	fresh, err := c.callNew()
	if err != nil {
		return err
	}
	c.parts, err = compileParts(c.plan, fresh, c.types)
	if err != nil {
		return err
	}
	defaults, err := c.plan.Defaults(fresh)
	if err != nil {
		return errs.Errorf("a new game cannot be saved: %w", err)
	}
	spec := decl.Spec{Game: c.Game, Formerly: c.Formerly, Version: c.Version, Oldest: c.Oldest}
	if c.Also != nil {
		spec.Variables = c.Also.Variables()
		spec.Oldest = max(c.Oldest, c.Also.Oldest())
	}
	// The store gets the steps too, since it carries a save's history from a load to a save.
	if spec.Steps, err = declareSteps(c.Steps, c.types, c.Also, c.Version); err != nil {
		return err
	}
	if c.also, err = declarations(&spec); err != nil {
		return err
	}
	for i, m := range c.plan.Shape().Members {
		spec.Variables = append(spec.Variables, decl.Variable{Name: m.Name, Default: coerce.Value(defaults[i]),
			Definition: decl.Definition(m.Shape.Ref()), Merge: m.Merge})
	}
	c.decls, err = declarations(&spec)
	c.spec = spec
	if err != nil || !c.plan.MayHaveAliases() {
		return err
	}
	other, err := c.callNew()
	if err == nil && c.plan.HasAliases(fresh, other) {
		c.other = other
	}
	return err
}

// newGame returns a game that is ready to be played.
func (c *compiled[T]) newGame() (*T, error) {
	game, err := c.callNew()
	if err != nil {
		return nil, err
	}
	return c.loaded(game, nil)
}

// loaded readies a game, whose Parts go on the given trees.
func (c *compiled[T]) loaded(game *T, trees map[string]parts.Carried) (*T, error) {
	c.parts.attach(game, trees)
	if c.Loaded == nil {
		return game, nil
	}
	if err := c.Loaded(game); err != nil {
		return nil, errs.Errorf("the schema's Loaded: %w", err)
	}
	return game, nil
}

func (c *compiled[T]) callNew() (*T, error) {
	if c.New == nil {
		game, err := c.plan.New()
		return game.(*T), err
	}
	if game := c.New(); game != nil {
		return game, nil
	}
	return nil, errors.New("the schema's New returned nil")
}

// encode adds the game's fields to the store's variables.
func (c *compiled[T]) encode(game *T, others snapshot.Snapshot) (snapshot.Snapshot, error) {
	encoded, err := c.encodeAs(game, others, false)
	return encoded.Snapshot, err
}

// encodeAs is encode, but if apart is true it gives each of the game's Parts as a draft,
// which the caller releases, and leaves it empty in the snapshot.
func (c *compiled[T]) encodeAs(game *T, others snapshot.Snapshot, apart bool) (encoded engine.Changed, err error) {
	if game == nil {
		return encoded, errors.New("a nil game cannot be saved; check the error of the call that returned it")
	}
	unlock, err := c.parts.lock(game, apart)
	if err != nil {
		return encoded, err
	}
	defer unlock()
	encoded.Snapshot, err = c.encodeFields(game, others)
	if err == nil && apart {
		encoded.Drafts, err = c.parts.drafts(game)
	}
	return encoded, err
}

func (c *compiled[T]) encodeFields(game *T, others snapshot.Snapshot) (snapshot.Snapshot, error) {
	values, err := c.plan.Fields(game)
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	fields := variables(c.plan, values)
	if i := slices.IndexFunc(fields, func(v snapshot.Variable) bool { return others.Undeclared(v.Name) }); i >= 0 {
		return snapshot.Snapshot{}, errs.Errorf("a script has set %s in the store, but that is a field of %T; rename one of them", fields[i].Name, *game)
	}
	return others.WithVariables(fields...), nil
}

//go:noinline
func variables(plan *bind.Plan, values []value.Value) []snapshot.Variable {
	vars := make([]snapshot.Variable, len(plan.Shape().Members))
	for i, m := range plan.Shape().Members {
		if vars[i].Name = m.Name; values != nil {
			vars[i].Value = coerce.Value(values[i])
		}
	}
	return vars
}

// decode also returns what is left of the snapshot without the game's fields.
func (c *compiled[T]) decode(old snapshot.Snapshot) (*T, snapshot.Snapshot, migrate.Report, error) {
	return c.decodeStored(engine.Stored{Snapshot: old})
}

// decodeStored is decode for a revision whose parts have not been read.
func (c *compiled[T]) decodeStored(old engine.Stored) (*T, snapshot.Snapshot, migrate.Report, error) {
	m, err := c.parts.migrate(old, c.decls)
	if err != nil {
		return nil, snapshot.Snapshot{}, migrate.Report{}, err
	}
	game, snap, report, err := c.fill(m.Snapshot, reconcileTrustingIDs)
	if errors.Is(err, bind.ErrUnknownID) {
		game, snap, report, err = c.fill(m.Snapshot, migrate.Reconcile)
	}
	if err == nil {
		report = m.Complete(report)
		game, err = c.loaded(game, m.Trees)
	}
	if err != nil {
		return nil, snapshot.Snapshot{}, migrate.Report{}, err
	}
	return game, snap.WithVariables(variables(c.plan, nil)...), report, nil
}

type reconciler func(snapshot.Snapshot, *decl.Set) (snapshot.Snapshot, migrate.Report, error)

func reconcileTrustingIDs(old snapshot.Snapshot, decls *decl.Set) (snapshot.Snapshot, migrate.Report, error) {
	snap, report, err := hook.ReconcileTrustingIDs(old, decls)
	return snap, report.(migrate.Report), err
}

// fill migrates a snapshot, and writes it over a new game.
func (c *compiled[T]) fill(old snapshot.Snapshot, reconcile reconciler) (game *T, snap snapshot.Snapshot, report migrate.Report, err error) {
	snap, report, err = reconcile(old, c.decls)
	if err != nil {
		return nil, snap, report, err
	}
	game, err = c.callNew()
	if err != nil {
		return nil, snap, report, err
	}
	own, err := c.ownDefaults(game, report)
	if own != nil {
		snap, report, err = reconcile(old, own)
	}
	if err != nil {
		return nil, snap, report, err
	}
	return game, snap, report, c.plan.SetFields(game, c.other, func(name string) value.Value {
		v, _ := snap.Get(name)
		return value.Value(v)
	})
}

// ownDefaults returns declarations whose defaults are those of this new game, or nil if
// the migration has used none that differs. New may roll a seed, which no two saves
// should share.
func (c *compiled[T]) ownDefaults(game *T, report migrate.Report) (*decl.Set, error) {
	used := map[string]bool{}
	for _, change := range report.Changes {
		if change.Kind == migrate.Added || change.Kind == migrate.FellBack {
			used[change.Name] = true
		}
	}
	if len(used) == 0 {
		return nil, nil
	}
	defaults, err := c.plan.Defaults(game)
	if err != nil {
		return nil, errs.Errorf("a new game cannot be saved: %w", err)
	}
	spec, differs := c.spec, false
	spec.Variables = slices.Clone(spec.Variables)
	fields := spec.Variables[len(spec.Variables)-len(defaults):]
	for i, v := range fields {
		differs = differs || used[v.Name] && !v.Default.Equal(coerce.Value(defaults[i]))
		fields[i].Default = coerce.Value(defaults[i])
	}
	if !differs {
		return nil, nil
	}
	return declarations(&spec)
}

// encodeLegacy returns the fields of a struct that [Schema.Legacy] has decoded from data.
func (c *compiled[T]) encodeLegacy(held reflect.Value, data []byte) ([]snapshot.Variable, error) {
	plan, err := bind.CompileStruct(held.Type(), c.types)
	if err != nil {
		return nil, err
	}
	if !held.CanAddr() {
		copied := reflect.New(held.Type()).Elem()
		copied.Set(held)
		held = copied
	}
	old := held.Addr().Interface()
	if c.Tag == "" && !json.Valid(data) {
		fresh, _ := c.callNew() // Without one, every value counts as the player's.
		if place := plan.Hidden(old, fresh); place != nil {
			return nil, errs.Errorf("%v has a value that its tag `json:\"-\"` would lose; if the old saves were not JSON, "+
				"set Tag: \"save\" in the schema to keep it, or else tag the field `save:\"-\"` too", place)
		}
	}
	values, err := plan.Fields(old)
	if err != nil {
		return nil, err
	}
	return variables(plan, values), nil
}

func (c *compiled[T]) newStore() *store.Store { return store.New(c.also) }
