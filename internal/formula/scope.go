package formula

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Datum is a value as a running formula has it: nil, an int64, a uint64 past
// that, a float64, a bool, a string, a [*Failed], or what [Collect] returns.
type Datum = any

// Failed stands for a value that an earlier formula could not compute. Reading
// it is an error, but a collection that holds it can be passed along.
type Failed struct {
	Reason string
	Old    value.Value // from before that formula; it may be absent
}

func (f *Failed) Error() string { return f.Reason }

// Where says whose field a formula reads.
type Where uint8

// The places.
const (
	Own    Where = iota // $name
	Parent              // parent("name")
	Root                // root("name")
	Old                 // old("name")
)

// placeNamed returns the place that a function with this name reads, or else Own.
func placeNamed(name string) Where {
	switch name {
	case "parent":
		return Parent
	case "root":
		return Root
	case "old":
		return Old
	}
	return Own
}

// Input is a field that a formula names.
type Input struct {
	Where Where
	Name  string
	// Optional is true if every use is under the left of a ??.
	Optional bool
}

// Scope is what the formula of a step sees. Each method returns nil for what is
// not there.
type Scope interface {
	Field(where Where, name string) Datum
	// Key is the key or index of the element, or of one that many levels out.
	Key(level int) Datum
	Element() Datum
}

// Dialect is what a formula may use beyond the variables of the twelve types.
type Dialect uint8

// The dialects.
const (
	flat      Dialect = iota
	PlainStep         // a.b, root
	InnerStep         // those, and parent, key and # for the element
	Assertion         // a.b, old
)

// ParseIn is [Parse] for a formula that runs in a [Scope].
func ParseIn(src string, dialect Dialect) (*Formula, error) {
	b := builder{dialect: dialect}
	return b.parse(src)
}

// Reads returns every field that the formula names, once, in order.
func (f *Formula) Reads() []Input { return f.inputs }

// Literals returns the numbers and texts that are written in the formula.
func (f *Formula) Literals() (all []value.Value) {
	var add func(d Datum)
	add = func(d Datum) {
		if c, ok := d.(*collection); ok {
			for _, item := range append(textList(c.keys).items, c.items...) {
				add(item)
			}
		} else if v, ok := Plain(d); ok {
			all = append(all, v)
		}
	}
	for queue := []*node{f.root}; len(queue) > 0; queue = append(queue[1:], queue[0].args...) {
		if queue[0].op == opLiteral {
			add(queue[0].value)
		}
	}
	return all
}

// ErrTooMuchWork is for the formulas of a whole save, which a [Runner] bounds.
var ErrTooMuchWork = errors.New("over the limit on work for a save of this size")

// Runner evaluates the formulas of one save, under one allowance of work.
type Runner struct {
	// KeepAll makes filter keep every element, so that a sample shows what any could become.
	KeepAll bool

	left int64
	e    evaluation
}

// baseWork is the allowance for an empty save, and workPerByte what each byte adds.
const (
	baseWork    = 2 * maxSteps
	workPerByte = 100
)

// NewRunner returns a runner for a save of size bytes.
func NewRunner(size int) *Runner { return &Runner{left: baseWork + workPerByte*int64(size)} }

// Spend pays for work that is done outside formulas.
func (r *Runner) Spend(steps int) { r.left -= int64(steps) }

// Exhausted reports whether the allowance is used up.
func (r *Runner) Exhausted() bool { return r.left < 0 }

// Run computes a formula. The error is a [*MissingError], an [*Error], a
// [*Failed] that it read, or ErrTooMuchWork.
func (r *Runner) Run(f *Formula, scope Scope) (Datum, error) {
	e, before := &r.e, baseWork-r.left
	if len(e.variables) < len(f.inputs) {
		e.variables = make([]variable, len(f.inputs))
	}
	clear(e.variables[:len(f.inputs)])
	e.scope, e.keepAll, e.discarded = scope, r.KeepAll, nil
	e.steps, e.overtime = 0, before
	result, err := e.result(f)
	r.left -= e.steps + e.overtime - before
	if r.Exhausted() {
		return nil, ErrTooMuchWork
	}
	return result, err
}

// Discarded lists the values that the last formula which ran gave up where two keys became one.
func (r *Runner) Discarded() []Discarded { return r.e.discarded }

// Load returns a stored value as formulas see it, which is much as JSON does.
func Load(v value.Value) Datum { return LoadWith(v, loadLink) }

// LoadWith is Load with another way to read each link.
func LoadWith(v value.Value, linked func(value.Value) Datum) Datum {
	if _, _, ok := v.Link(); ok {
		return linked(v)
	}
	switch k := v.Kind(); {
	case k == 0:
		return nil
	case k == shape.String:
		return v.Text()
	case k == shape.Bool:
		return v.Bool()
	case k == shape.Float:
		return v.Float()
	case k == shape.Float32:
		return value.ShortestFloat32(v.Float())
	case k == shape.Bytes:
		return &blob{v.ScalarText(), v}
	case k == shape.Time, k == shape.Enum && v.Member() != "":
		return v.ScalarText()
	case k.IsScalar() && v.Int() < 0 && !v.Negative():
		return v.Bits()
	case k.IsScalar():
		return v.Int()
	case k == shape.Union && v.Member() != "":
		c := &collection{isMap: true, source: v}
		c.add(v.Member(), LoadWith(v.Inner(), linked))
		return c.measured()
	case k.IsNullable():
		return LoadWith(v.Inner(), linked)
	}
	return loadParts(v, linked)
}

func loadParts(v value.Value, linked func(value.Value) Datum) Datum {
	s, n := v.Shape(), v.Len()
	c := &collection{source: v, elem: coerce.Type(s.Type).Elem(), items: make([]any, 0, n)}
	c.isMap = s.Kind == shape.Record || s.Kind == shape.Map && s.Key.Kind.IsScalar()
	if c.isMap {
		c.keys = make([]string, 0, n)
	}
	for key, item := range v.Items() {
		var name string
		loaded := LoadWith(item, linked)
		if c.isMap {
			name = key.ScalarText()
		} else if s.Kind == shape.Map {
			loaded = newList([]any{LoadWith(key, linked), loaded}, 0)
		}
		c.add(name, loaded)
	}
	if c.isMap && s.Kind == shape.Map && s.Key.Kind != shape.String {
		c.keys, c.items, _ = Parts(Collect(c.keys, c.items, true))
	}
	return c.measured()
}

// Collect makes a list, or a map if isMap is set. The keys are distinct.
func Collect(keys []string, items []Datum, isMap bool) Datum {
	if !isMap {
		return newList(items, 0)
	}
	m, _ := newMap(textList(keys).items, items, 0, "first")
	return m
}

// Parts takes apart a datum for which [Plain] reports false and that is not a
// [*Failed].
func Parts(d Datum) (keys []string, items []Datum, isMap bool) {
	c := d.(*collection)
	return c.keys, c.items, c.isMap
}

// Plain returns d as one value, if it is null, a scalar, a stored value that
// the formula has not changed, or a collection of scalars of one type.
func Plain(d Datum) (v value.Value, ok bool) {
	switch d := d.(type) {
	case nil:
		return value.Packed(shape.Any.Shape(), "\xc0"), true
	case int64:
		return value.Int(d), true
	case uint64:
		return value.OfBits(shape.Uint64.Shape(), d), true
	case float64:
		return value.Float(d), true
	case bool:
		return value.Bool(d), true
	case string:
		return value.String(d), true
	case *blob:
		return d.source, true
	case *collection:
		if !d.source.IsZero() {
			return d.source, true
		}
		if d.kinds().isOneScalar() {
			return Infer(d)
		}
	}
	return v, false
}

// Infer returns a collection of scalars as one of the twelve types, if it can be.
func Infer(d Datum) (value.Value, bool) {
	if c, ok := d.(*collection); !ok || c.kinds()&^(numberKind|boolKind|textKind) != 0 {
		return value.Value{}, false
	}
	v, err := coerce.Of(export(d))
	return value.Value(v), err == nil
}

// Size is the work that walking d takes.
func Size(d Datum) int { return int(min(sizeOf(d), 1<<30)) }

//go:noinline
func (c *collection) kinds() (k kind) {
	for _, item := range c.items {
		k |= kindOf(item)
		if _, isBlob := item.(*blob); isBlob {
			k |= nilKind // it is not plain text
		}
	}
	return k
}

// usable refuses a value that an earlier formula failed to compute, and opens an object.
// Every value that a formula works on passes through it.
func usable(d Datum) (Datum, error) {
	switch d := d.(type) {
	case *Failed:
		return nil, d
	case *collection:
		d.opened()
	}
	return d, nil
}

func (e *evaluation) key(n *node) (any, error) {
	if key := e.scope.Key(int(n.args[0].value.(int64))); key != nil {
		return key, nil
	}
	return nil, &absence{at: n.at, variable: "a key"}
}

// self reads # outside any body.
func (e *evaluation) self(n *node) (any, error) {
	if element := e.scope.Element(); element != nil {
		return usable(element)
	}
	return nil, &absence{at: n.at, variable: "a value"}
}

// Source is where a field of a Go function's argument comes from.
type Source struct {
	Input
	// Level is that of a key, if Name is empty.
	Level int
	// IsElement means the element itself.
	IsElement bool
}

// ParseSource reads such a field's tag: "", "element", "key", "key.1", "parent" or "root",
// or one of the last two with ".Name".
func ParseSource(field, from string) (Source, error) {
	word, name, _ := strings.Cut(from, ".")
	level, err := strconv.ParseUint(cmp.Or(name, "0"), 10, 8)
	switch where := placeNamed(word); {
	case from == "", where == Parent, where == Root:
		return Source{Input: Input{Where: where, Name: cmp.Or(name, field)}}, nil
	case from == "element":
		return Source{IsElement: true}, nil
	case word == "key" && err == nil:
		return Source{Level: int(level)}, nil
	}
	return Source{}, fmt.Errorf(`%s cannot come from %q; use "element", "key", "key.1", "parent", "parent.Name", "root" or "root.Name"`, field, from)
}
