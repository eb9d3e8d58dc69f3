// Package typedef reads and writes shapes as JSON: the "types" and "variables"
// of declarations, and the types of an export.
package typedef

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Types is the named types of one file.
type Types struct {
	r        *jsonfile.Reader
	named    map[string]*shape.Shape
	byText   map[string]*shape.Shape
	where    map[*shape.Shape]jsonfile.Position
	defaults []func() string
	broken   bool // the named types have a fault, so nothing may use them
	size     int64
}

// Read reads the object under "types", which may be nil. Faults go to r.
func Read(r *jsonfile.Reader, n *jsonfile.Node) *Types {
	t := &Types{r: r, named: map[string]*shape.Shape{}, byText: map[string]*shape.Shape{}, where: map[*shape.Shape]jsonfile.Position{}}
	if !r.Is(n, jsonfile.Object, `"types"`) {
		return t
	}
	faults := len(r.Faults)
	var all []*shape.Shape
	for _, item := range n.Items {
		if !shape.IsTypeName(item.Key) {
			r.Fail(item.KeyPos, "%q cannot name a type; use letters, digits, _ and dots, and none of the built-in names", item.Key)
		}
		s := &shape.Shape{Name: item.Key}
		t.named[item.Key], t.where[s], all = s, item.KeyPos, append(all, s)
	}
	aliases, presets := map[*shape.Shape]*shape.Shape{}, map[*shape.Shape]*jsonfile.Node{}
	for i, s := range all {
		aliases[s], presets[s] = t.define(s, &n.Items[i])
	}
	for _, s := range all {
		t.copyAlias(s, aliases)
	}
	if len(r.Faults) == faults {
		if fault, ok := errors.AsType[*shape.Fault](shape.Resolve(all...)); ok {
			at, named := t.where[fault.Shape]
			if !named {
				at = n.Pos
			}
			r.Fail(at, "in %v, %v", fault.Shape, fault)
		}
	}
	if t.broken = len(r.Faults) > faults; t.broken {
		return t
	}
	for _, s := range all {
		if presets[s] != nil {
			s.Preset = t.packedDefault(s.Name, s, presets[s])
		}
	}
	for _, read := range t.defaults {
		read()
	}
	return t
}

// define fills in s, or returns the shape that it is another name for.
func (t *Types) define(s *shape.Shape, n *jsonfile.Node) (alias *shape.Shape, preset *jsonfile.Node) {
	if n.Kind == jsonfile.String {
		return t.parse(n), nil
	}
	parts := t.r.Object(n, "a type", "fields", "enum", "union", "type", "base", "default", "description")
	kinds := slices.DeleteFunc([]string{"fields", "enum", "union", "type"}, func(key string) bool { return parts[key] == nil })
	switch {
	case parts == nil:
	case len(kinds) != 1:
		t.r.Fail(n.Pos, `a type needs one of "fields", "enum", "union" and "type"`)
	case parts["base"] != nil && kinds[0] != "enum":
		t.r.Fail(parts["base"].KeyPos, `only an enum has a "base"`)
	case kinds[0] == "type":
		alias = t.parse(parts["type"])
	case kinds[0] == "fields":
		t.record(s, parts["fields"])
	case kinds[0] == "enum":
		t.enum(s, parts["enum"], parts["base"])
	case t.r.Is(parts["union"], jsonfile.Object, `"union"`):
		s.Kind = shape.Union
		for i, item := range parts["union"].Items {
			s.Members = append(s.Members, shape.Member{Name: t.r.CheckName(item.KeyPos, item.Key), Shape: t.parse(&parts["union"].Items[i])})
		}
	}
	return alias, parts["default"]
}

func (t *Types) copyAlias(s *shape.Shape, aliases map[*shape.Shape]*shape.Shape) {
	of := s
	for hops := 0; aliases[of] != nil; hops++ {
		if of = aliases[of]; hops == limit.Depth {
			t.r.Fail(t.where[s], "%s is only another name for itself", s.Name)
			return
		}
	}
	s.Kind, s.Via, s.Len, s.Key, s.Elem, s.Members = of.Kind, of.Via, of.Len, of.Key, of.Elem, of.Members
	s.Table, s.Keeper = of.Table, of.Keeper
}

func (t *Types) record(s *shape.Shape, n *jsonfile.Node) {
	s.Kind = shape.Record
	if !t.r.Is(n, jsonfile.Array, `"fields"`) {
		return
	}
	for i := range n.Items {
		m, preset := t.member(&n.Items[i], "a field", t.parse)
		if preset != nil {
			m.Default = t.lazyDefault(m, preset)
			t.defaults = append(t.defaults, m.Default)
		}
		s.Members = append(s.Members, m)
	}
}

// lazyDefault reads a default when it is first needed, since it may leave out
// fields that have defaults of their own.
func (t *Types) lazyDefault(m shape.Member, n *jsonfile.Node) func() string {
	var packed string
	var reading bool
	return func() string {
		if packed == "" && reading {
			t.r.Fail(n.Pos, "bad default: that of %s holds a record that needs it again, without end", m.Name)
			packed = m.Shape.Stored.Default()
		} else if packed == "" {
			reading = true
			packed = t.packedDefault(m.Name, m.Shape, n)
		}
		return packed
	}
}

func (t *Types) enum(s *shape.Shape, n, base *jsonfile.Node) {
	s.Kind, s.Elem = shape.Enum, shape.Int.Shape()
	if base != nil {
		if s.Elem = shape.Primitive(strings.ToLower(strings.TrimSpace(base.Text))); s.Elem == nil || !s.Elem.Kind.IsInt() {
			t.r.Fail(base.Pos, "an enum's base is a kind of int, such as uint8")
			return
		}
	}
	if !t.r.Is(n, jsonfile.Object, `"enum"`) {
		return
	}
	for _, item := range n.Items {
		number, err := convert.Exact(item.Input(), s.Elem, "")
		if err != nil {
			t.r.Fail(item.Pos, "the number of %q: %v", item.Key, err)
		}
		s.Members = append(s.Members, shape.Member{Name: t.r.CheckName(item.KeyPos, item.Key), Number: number.Int()})
	}
}

// parse reads a type's text, and returns nil after a fault.
func (t *Types) parse(n *jsonfile.Node) *shape.Shape {
	if !t.r.Is(n, jsonfile.String, "a type") {
		return nil
	}
	if t.byText[n.Text] == nil {
		s, err := shape.Parse(n.Text, func(name string) *shape.Shape { return t.named[name] })
		if err != nil {
			t.r.Fail(n.Pos, "%v", err)
		}
		if s == shape.Unknown.Shape() {
			s = convert.DeclareUnknown(new(shape.Shape))
		}
		t.byText[n.Text] = s
	}
	return t.byText[n.Text]
}

// Shape reads a type's text. It returns nil after a fault, here or in the types.
func (t *Types) Shape(n *jsonfile.Node) *shape.Shape {
	s := t.parse(n)
	if s == nil || t.broken {
		return nil
	}
	if s.Stored == nil {
		if err := shape.Resolve(s); err != nil {
			t.r.Fail(n.Pos, "%v", err)
			return nil
		}
	}
	return s
}

// Variable reads what has the form of a field. Its shape is nil after a fault.
func (t *Types) Variable(n *jsonfile.Node) (m shape.Member, preset value.Value) {
	m, given := t.member(n, "a variable", t.Shape)
	if m.Shape != nil {
		preset = value.Packed(m.Shape, t.packedDefault(m.Name, m.Shape, given))
	}
	return m, preset
}

func (t *Types) member(n *jsonfile.Node, what string, read func(*jsonfile.Node) *shape.Shape) (m shape.Member, preset *jsonfile.Node) {
	parts := t.r.Object(n, what, "name", "type", "default", "description", "merge")
	if parts == nil {
		return m, nil
	}
	if t.r.Require(n, parts, what, "name") {
		m.Name = t.r.Name(parts["name"])
	}
	if n := parts["description"]; n != nil && n.Kind != jsonfile.Null && t.r.Is(n, jsonfile.String, "a description") {
		m.Description = n.Text
	}
	if n := parts["merge"]; t.r.Is(n, jsonfile.String, "a merge rule") {
		m.Merge = strings.ToLower(strings.TrimSpace(n.Text))
		if err := shape.CheckMerge(m.Merge); err != nil {
			t.r.Fail(n.Pos, "%v", err)
		}
	}
	if t.r.Require(n, parts, what, "type") {
		m.Shape = read(parts["type"])
	}
	return m, parts["default"]
}

// packedDefault reads the default n, which may be nil. After a fault it returns
// some other value of the shape.
func (t *Types) packedDefault(name string, s *shape.Shape, n *jsonfile.Node) string {
	if t.size > limit.Bytes {
		return smallest(s)
	}
	var packed string
	if n == nil {
		packed = s.Default()
	} else if v, err := Value(name, s, n); err == nil {
		packed = v.Packed()
	} else {
		t.r.Fail(n.Pos, "bad default: %s", Explain(err))
		packed = s.Stored.Default()
	}
	if t.size += int64(len(packed)); t.size > limit.Bytes {
		t.r.Fail(jsonfile.Position{Line: 1, Column: 1}, "with that of %s, the defaults are %v", name, limit.CheckSize(t.size))
		return smallest(s)
	}
	return packed
}

// smallest stands in for defaults once they have become too large to make.
func smallest(s *shape.Shape) string {
	if s.Kind.IsScalar() {
		return s.Stored.Default()
	}
	return "\x90"
}

// Value reads JSON as a shape, without loss. name is for the refusal.
func Value(name string, s *shape.Shape, n *jsonfile.Node) (value.Value, error) {
	if s.Type != shape.Other && (n.Kind != jsonfile.Null || s.Elem == nil) {
		return Coerce(name, s, n.Any())
	}
	return Coerce(name, s, coerce.Value(n.Input()))
}

// Explain is a refusal with the part that caused it.
func Explain(err error) string {
	if refusal, ok := errors.AsType[*coerce.Error](err); ok && refusal.Name != "" && refusal.Detail != "" {
		return fmt.Sprintf("%v (%s)", err, refusal.Detail)
	}
	return err.Error()
}
