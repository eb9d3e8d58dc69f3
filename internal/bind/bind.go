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

	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Plan binds one Go type. It is safe for concurrent use. Its methods take a
// pointer to that type, and panic on anything else.
type Plan struct {
	root  *node
	nodes int
}

// CompileStruct binds a struct whose fields are a game's variables, which are the
// members of the plan's shape. It says by path what in it cannot be saved.
func CompileStruct(t reflect.Type, types []Type) (*Plan, error) {
	if t.Kind() != reflect.Struct || t.ConvertibleTo(timeType) {
		return nil, fmt.Errorf("a game's state must be a struct, and %v is not one; put it in a field of one", t)
	}
	return compile(types, func(c *compiler) (*node, error) {
		via, _ := marshalerOf(t)
		if via == 0 {
			return c.node(t)
		}
		n, err := c.plain(t)
		if err == nil && n.unsaved {
			err = fmt.Errorf("%v has its own marshaler and fields that only that could save; "+
				"export them, or put it in a field of another struct", t)
		}
		return n, err
	})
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
	p, err := compile(nil, func(c *compiler) (*node, error) {
		c.kindsOnly = kindsOnly
		return c.node(t)
	})
	if err == nil {
		cache.Store(t, p)
	}
	return p, err
}

// Shape returns the type's declared shape.
func (p *Plan) Shape() *shape.Shape { return p.root.shape }

func (p *Plan) address(pointer any) address {
	v := reflect.ValueOf(pointer)
	if v.Kind() != reflect.Pointer || v.Type().Elem() != p.root.typ || v.IsNil() {
		panic(fmt.Sprintf("bind: a plan for %v was given a %T", p.root.typ, pointer))
	}
	return addressOf(v)
}

// Encode returns the value that pointer points to.
func (p *Plan) Encode(pointer any) (value.Value, error) {
	a := p.address(pointer)
	data, err := encode(false, func(e *encoder, b []byte) []byte { return e.value(b, p.root, a, 0) })
	if err != nil {
		return value.Value{}, err
	}
	return value.Packed(p.root.shape, data), nil
}

// Decode writes v, which has the plan's shape, over what pointer points to.
// Only fields that are not saved keep what they had.
func (p *Plan) Decode(v value.Value, pointer any) error {
	if v.Shape() != p.root.shape.Stored {
		return fmt.Errorf("%s cannot be read as a Go %v", v.Describe(), p.root.typ)
	}
	d := decoder{slabs: make([]slab, p.nodes)}
	d.value(p.root, p.address(pointer), v.Packed())
	return d.result()
}

// Fields returns a struct's fields, in the order of the shape's members.
func (p *Plan) Fields(pointer any) ([]value.Value, error) {
	return p.root.split(p.address(pointer), false)
}

// Defaults is Fields for a new game. A nil map comes out empty, so that one
// which an update adds is ready to write to.
func (p *Plan) Defaults(pointer any) ([]value.Value, error) {
	return p.root.split(p.address(pointer), true)
}

// SetFields is Decode for a struct whose fields are given one by one.
func (p *Plan) SetFields(pointer any, field func(name string) value.Value) error {
	parts := make([]string, len(p.root.fields))
	for i, m := range p.root.shape.Members {
		v := field(m.Name)
		if v.Shape() != m.Shape.Stored {
			return &Error{Place: paths.Pattern{}.Field(m.Name), Err: fmt.Errorf("%s is not %s", v.Describe(), m.Shape.WithArticle())}
		}
		parts[i] = v.Packed()
	}
	d := decoder{slabs: make([]slab, p.nodes)}
	d.parts(p.root, p.address(pointer), parts)
	return d.result()
}

// New returns a pointer to a zero value on which SetDefaults has been called,
// at every depth where there is such a method.
func (p *Plan) New() (pointer any, err error) {
	a, err := p.root.fresh()
	return a.pointer(p.root.typ).Interface(), err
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
	case len(place) > 40:
		place = slices.Concat(place[:20], paths.Pattern{{Kind: paths.Deep}}, place[len(place)-4:])
	}
	return place.String() + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// trouble holds the first error, and builds its path as the calls return.
type trouble struct {
	err   error
	steps paths.Pattern // innermost first
}

func (t *trouble) fail(why string, args ...any) {
	if t.err == nil {
		t.err = fmt.Errorf(why, args...)
	}
}

func (t *trouble) in(kind paths.Kind, name string) {
	t.steps = append(t.steps, paths.Segment{Kind: kind, Name: name})
}

func (t *trouble) inField(name string) { t.in(paths.One, name) }

func (t *trouble) inIndex(i int) { t.in(paths.Item, strconv.Itoa(i)) }

func (t *trouble) inItem(key value.Value) { t.in(paths.Item, key.KeyText()) }

func (t *trouble) result() error {
	if t.err == nil {
		return nil
	}
	slices.Reverse(t.steps)
	return &Error{t.steps, t.err}
}

// guard runs the game's own code, and returns a panic as an error.
func guard(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it panicked: %v", cause)
		}
	}()
	return run()
}
