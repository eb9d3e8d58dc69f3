package decl

import (
	"strconv"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/typedef"
)

// Parse reads declarations. Comments, trailing commas, a byte-order mark,
// UTF-16, and other letter case or spacing in keys and types make no
// difference. The error is an [*Error] with every fault that was found.
func Parse(data []byte) (*Set, error) { return parse("", data) }

// Load is [Parse] for a file, whose path then shows in every position.
func Load(path string) (*Set, error) {
	data, err := limit.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, data)
}

func parse(file string, data []byte) (*Set, error) {
	r := reader{file: file}
	b := builder{write: write}
	var s *Set
	root, faults := jsonfile.Parse(data)
	r.Faults = faults
	if fields := r.Object(root, "the declarations file", "game", "version", "variables", "migrations", "$schema", "types", "formerly", "oldest"); fields != nil {
		s = b.set(r.spec(root, fields))
	}
	for _, fault := range r.Faults {
		b.fail(r.position(fault.Pos), "%s", fault.Message)
	}
	return b.result(s)
}

// reader takes a [Spec] out of JSON. It checks only that each part is the right
// kind of JSON value, and leaves out those that are not.
type reader struct {
	jsonfile.Reader
	file  string
	types *typedef.Types
}

func (r *reader) position(p jsonfile.Position) *Position { return &Position{r.file, p.Line, p.Column} }

// object is the fields of a JSON object, and where those that have been read lie.
type object struct {
	*reader
	*source
	fields map[string]*jsonfile.Node
}

func (r *reader) open(n *jsonfile.Node, fields map[string]*jsonfile.Node) object {
	o := object{r, &source{*r.position(n.Pos), map[string]*Position{}, map[string]*Position{}}, fields}
	for field, n := range fields {
		o.keys[field] = r.position(n.KeyPos)
	}
	return o
}

func (o object) note(part string, n *jsonfile.Node) {
	o.keys[part], o.values[part] = o.position(n.KeyPos), o.position(n.Pos)
}

// items returns what is in a field that must be a list or an object.
func (o object) items(field string, kind jsonfile.Kind) []jsonfile.Node {
	n := o.fields[field]
	if !o.Is(n, kind, strconv.Quote(field)) {
		return nil
	}
	o.note(field, n)
	return n.Items
}

// isText also takes a bare number or bool as a formula, which is the one that it spells.
func (o object) isText(n *jsonfile.Node, what string) bool {
	bare := n != nil && (n.Kind == jsonfile.Number || n.Kind == jsonfile.Bool)
	return bare && what == aFormula || o.Is(n, jsonfile.String, what)
}

const aFormula = "a formula"

func (o object) text(field, what string) string {
	n := o.fields[field]
	if !o.isText(n, what) {
		return ""
	}
	o.note(field, n)
	return n.Text
}

// number returns 0 for what is no int, which the builder then refuses.
func (o object) number(field string, absent int) int {
	n := o.fields[field]
	if n == nil {
		return absent
	}
	o.note(field, n)
	number, _ := n.Int()
	return number
}

func (o object) names(field string) (names []string) {
	for _, item := range o.items(field, jsonfile.Array) {
		if o.isText(&item, "a name") {
			o.note(indexed(field, len(names)), &item)
			names = append(names, item.Text)
		}
	}
	return names
}

func (o object) pairs(field, what string) map[string]string {
	pairs := map[string]string{}
	for _, item := range o.items(field, jsonfile.Object) {
		if o.isText(&item, what) {
			o.note(inside(field, item.Key), &item)
			pairs[item.Key] = item.Text
		}
	}
	return pairs
}

func (r *reader) spec(root *jsonfile.Node, fields map[string]*jsonfile.Node) (spec *Spec, file *source, steps []*source) {
	o := r.open(root, fields)
	spec = &Spec{Game: o.text("game", "a name"), Formerly: o.names("formerly"), Version: o.number("version", 1), Oldest: o.number("oldest", 0)}
	r.types = typedef.Read(&r.Reader, fields["types"])
	r.Require(root, fields, "the declarations file", "variables")
	items := o.items("variables", jsonfile.Array)
	spec.Variables = make([]Variable, len(items))
	for i := range items {
		m, preset := r.types.Variable(&items[i])
		spec.Variables[i] = Variable{Name: m.Name, Definition: Definition(m.Shape.Ref()), Default: coerce.Value(preset),
			Description: m.Description, Merge: m.Merge, Position: *r.position(items[i].Pos)}
	}
	for _, item := range o.items("migrations", jsonfile.Array) {
		step, at := r.step(&item)
		spec.Steps, steps = append(spec.Steps, step), append(steps, at)
	}
	return spec, o.source, steps
}

func (r *reader) step(n *jsonfile.Node) (StepSpec, *source) {
	o := r.open(n, r.Object(n, "a step", "version", "rename", "set", "drop", "amended", "in", "move", "keep", "func", "repairs"))
	if o.fields != nil {
		r.Require(n, o.fields, "a step", "version")
	}
	return StepSpec{
		Version: o.number("version", 0),
		In:      o.text("in", `"in"`),
		Rename:  o.pairs("rename", "a name"),
		Move:    o.pairs("move", "a name"),
		Set:     o.pairs("set", aFormula),
		Func:    r.function(o.fields["func"]),
		Keep:    o.text("keep", aFormula),
		Drop:    o.names("drop"),
		Amended: o.text("amended", `"amended"`),
		Repairs: o.number("repairs", 0),
	}, o.source
}

// function reads a Go function's name and shapes, which is all that JSON has of it.
func (r *reader) function(n *jsonfile.Node) *Func {
	fields := r.Object(n, `"func"`, "name", "takes", "gives", "from")
	if fields == nil {
		return nil
	}
	for _, key := range []string{"name", "takes", "gives"} {
		if !r.Require(n, fields, `"func"`, key) {
			return nil
		}
	}
	takes, gives := r.types.Shape(fields["takes"]), r.types.Shape(fields["gives"])
	if !r.Is(fields["name"], jsonfile.String, "a name") || takes == nil || gives == nil {
		return nil
	}
	from := r.open(n, fields).pairs("from", "a source")
	return &Func{Name: fields["name"].Text, Takes: Definition(takes.Ref()), Gives: Definition(gives.Ref()), From: from}
}
