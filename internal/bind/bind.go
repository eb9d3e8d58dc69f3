// Package bind is the one binder between Go values and packed bytes. [CompileStruct]
// reads a Go type once, and the [Plan] that it gives has the type's declared
// shape and copies values each way.
package bind

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Plan binds one Go type. It is safe for concurrent use. Its methods take a
// pointer to that type, and panic on anything else.
type Plan struct {
	root  *node
	rules *rules
	nodes int

	callsGame  bool // some type has a marshaler or a stand-in
	hasEmbeds  bool // some struct embeds a pointer
	hasUnsaved bool // some struct has a field that is not saved
}

// CompileStruct binds a struct whose fields are a game's variables, which are the
// members of the plan's shape. Its error has a line for each field that cannot be saved.
func CompileStruct(t reflect.Type, types []Type) (*Plan, error) {
	if t.Kind() != reflect.Struct || isDefinedAs(t, timeType) {
		return nil, errs.Errorf("a game's state must be a struct, and %v is not one; put it in a field of one", t)
	}
	r, err := newRules(types)
	if err != nil {
		return nil, err
	}
	if r.role(t) == replaced {
		return nil, errs.Errorf("carryover.As cannot stand in for the whole of %v; put it in a field of another struct", t)
	}
	c := newCompiler(r)
	if via, _ := r.marshalerOf(t); via == 0 || r.role(t) == byFields {
		return c.finish(c.node(t))
	}
	root := c.plain(t)
	if root.unsaved {
		c.report("%v has its own marshaler and fields that only that could save; "+
			"export them, or put it in a field of another struct, or add carryover.Fields[%[1]v]() to Schema.Types", t)
	}
	return c.finish(root)
}

// For binds any type with no enums or unions, and remembers the plan.
func For(t reflect.Type) (*Plan, error) { return cached(&plans, t, false) }

// ForKind is For with every marshaler ignored, so that named types go by their kind.
func ForKind(t reflect.Type) (*Plan, error) { return cached(&kindPlans, t, true) }

var plans, kindPlans sync.Map // from reflect.Type to *Plan

func cached(cache *sync.Map, t reflect.Type, kindsOnly bool) (*Plan, error) {
	if p, ok := cache.Load(t); ok {
		return p.(*Plan), nil
	}
	c := newCompiler(&rules{tag: "json"})
	c.kindsOnly = kindsOnly
	p, err := c.finish(c.node(t))
	if err == nil {
		cache.Store(t, p)
	}
	return p, err
}

// Shape returns the type's declared shape.
func (p *Plan) Shape() *shape.Shape { return p.root.shape }

func (p *Plan) address(pointer any) address {
	v := reflect.ValueOf(pointer)
	if v.Kind() != reflect.Pointer || reflect.TypeOf(pointer).Elem() != p.root.typ || addressOf(v).isNil() {
		panic(fmt.Sprintf("bind: a plan for %v was given a %T", p.root.typ, pointer))
	}
	return addressOf(v)
}

// Encode returns the value that pointer points to.
func (p *Plan) Encode(pointer any) (value.Value, error) {
	return p.encodeOne(p.root, p.address(pointer), saving)
}

// Decode writes v, which has the plan's shape, over what pointer points to.
// Only fields that are not saved keep what they had.
func (p *Plan) Decode(v value.Value, pointer any) error {
	if v.Shape() != p.root.shape.Stored {
		return errs.Errorf("%s cannot be read as a Go %v", v.Describe(), p.root.typ)
	}
	d := p.newDecoder(v.Objects())
	d.value(p.root, p.address(pointer), v.Packed())
	return d.finish()
}

// Fields returns a struct's fields, in the order of the shape's members.
func (p *Plan) Fields(pointer any) ([]value.Value, error) {
	return p.encode(p.root, p.address(pointer), allFields, saving)
}

// Defaults is Fields for a new game. A nil map comes out empty, so that one
// which an update adds is ready to write to.
func (p *Plan) Defaults(pointer any) ([]value.Value, error) {
	return p.encode(p.root, p.address(pointer), allFields, declaring)
}

// SetFields is Decode for a new game whose fields are given one by one. other is
// nil, or another new game for which [Plan.HasAliases] holds.
func (p *Plan) SetFields(pointer, other any, field func(name string) value.Value) error {
	values := make([]value.Value, len(p.root.fields))
	for i := range values {
		m := &p.root.shape.Members[i]
		v := field(m.Name)
		if v.Shape() != m.Shape.Stored {
			return &Error{paths.Pattern{{Name: m.Name}}, errs.Errorf("%s is not %s", v.Describe(), m.Shape.WithArticle())}
		}
		values[i] = v
	}
	values, objects := value.Relink(values)
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = v.Packed()
	}
	d, a := p.newDecoder(objects), p.address(pointer)
	if other != nil {
		d.fill = p.aliases(p.root, a, p.address(other), nil)
	}
	d.parts(p.root, 0, a, parts)
	return d.finish()
}

// New returns a pointer to a zero value on which SetDefaults has been called,
// at every depth where there is such a method.
func (p *Plan) New() (pointer any, err error) {
	a, err := p.root.fresh()
	return a.pointer(p.root.typ), err
}

// Error is why a type or a value cannot be bound, and where.
type Error struct {
	// Place is empty for the whole.
	Place paths.Pattern
	Err   error
}

func (e *Error) Error() string {
	place := e.Place
	switch {
	case len(place) == 0:
		return e.Err.Error()
	case len(place) > 40: // Show the first 20 segments and the last 4.
		place = make(paths.Pattern, 25)
		copy(place, e.Place[:20])
		place[20].Kind = paths.Deep
		copy(place[21:], e.Place[len(e.Place)-4:])
	}
	return place.String() + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// trouble holds the first error, and builds its path as the calls return.
type trouble struct {
	err error
	trail
}

// trail is a path that is built from its end.
type trail struct {
	steps paths.Pattern // innermost first
}

// path ends the trail, and returns it outermost first.
//
//go:noinline
func (t *trail) path() paths.Pattern {
	slices.Reverse(t.steps)
	return t.steps
}

//go:noinline
func (t *trouble) fail(why string, args ...any) {
	if t.err == nil {
		t.err = errs.Errorf(why, args...)
	}
}

//go:noinline
func (t *trail) in(kind paths.Kind, name string) {
	t.steps = append(t.steps, paths.Segment{Kind: kind, Name: name})
}

// inMember adds field or variant number i of n to the path.
//
//go:noinline
func (t *trail) inMember(n *node, i int) { t.in(paths.One, n.shape.Members[i].Name) }

func (t *trail) inIndex(i int) { t.in(paths.Item, strconv.Itoa(i)) }

// inEntry adds a map's key to the path. data begins with that key.
//
//go:noinline
func (t *trail) inEntry(keys *shape.Shape, data string) {
	key, _ := value.Read(keys, data)
	t.in(paths.Item, key.KeyText())
}

//go:noinline
func (t *trouble) result() error {
	if t.err == nil {
		return nil
	}
	return &Error{t.path(), t.err}
}

// guard runs the game's own code, and returns a panic as an error.
func guard(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errs.Errorf("it panicked: %v", cause)
		}
	}()
	return run()
}
