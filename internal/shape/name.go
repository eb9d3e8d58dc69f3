package shape

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/limit"
)

var kindNames = [...]string{
	Int: "int", Float: "float", Bool: "bool", String: "string", Int8: "int8", Int16: "int16", Int32: "int32",
	Uint8: "uint8", Uint16: "uint16", Uint32: "uint32", Uint64: "uint64", Float32: "float32",
	Bytes: "bytes", Time: "time", Any: "any", Input: "JSON", Number: "number",
	List: "list", Array: "array", Map: "map", Optional: "optional", Record: "record", Enum: "enum", Union: "union",
}

var marshalerNames = [...]string{Binary: "bytes<binary>", Gob: "bytes<gob>", Text: "string<text>", JSON: "string<json>", Unknown: "bytes<unknown>"}

func (k Kind) String() string { return kindNames[k] }

// Primitive returns the shape with no parts that has exactly this name, or nil.
func Primitive(name string) *Shape {
	for k := Int; k <= Any; k++ {
		if kindNames[k] == name {
			return k.Shape()
		}
	}
	for via := Binary; via <= Unknown; via++ {
		if marshalerNames[via] == name {
			return via.Shape()
		}
	}
	if rest, ok := strings.CutPrefix(name, "table<"); ok {
		if table, ok := strings.CutSuffix(rest, ">"); ok && !strings.ContainsFunc(table, notInName) && IsTypeName(table) {
			return IDOf(table)
		}
	}
	return nil
}

// String names the shape for a message: "list<Hero>", or "list<record>" where
// the type has no name.
//
//go:noinline
func (s *Shape) String() string { return s.abridged(6) }

func (s *Shape) abridged(depth int) string {
	switch {
	case s == nil:
		return "nothing"
	case s.Name != "":
		return s.Name
	case depth == 0:
		return "…"
	}
	return s.Spell(func(part *Shape) string { return part.abridged(depth - 1) })
}

// Spell writes s as declarations do, with its parts by name. A record, an enum
// and a union are just those words.
func (s *Shape) Spell(name func(part *Shape) string) string {
	switch {
	case s.Via != 0:
		return marshalerNames[s.Via]
	case s.Table != "":
		return "table<" + s.Table + ">"
	case s.Kind == Array:
		return "array<" + name(s.Elem) + "," + strconv.Itoa(s.Len) + ">"
	case s.Kind == Map && s.Key.Stored != String.Shape():
		return "map<" + name(s.Key) + "," + name(s.Elem) + ">"
	case s.Kind == List, s.Kind == Map, s.Kind == Optional:
		return s.Kind.String() + "<" + name(s.Elem) + ">"
	}
	return s.Kind.String()
}

// WithArticle gives "an int" or "a list<Hero>".
func (s *Shape) WithArticle() string {
	name := s.String()
	if strings.ContainsRune("aeioAEIO", rune(name[0])) {
		return "an " + name
	}
	return "a " + name
}

// IsTypeName reports whether declarations can give a type this name: letters,
// digits, '_' and '.', and none of the names that the format has taken.
func IsTypeName(name string) bool {
	return name != "" && len(name) <= limit.Name && Primitive(name) == nil && !strings.ContainsFunc(name, notInName)
}

func notInName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.'
}

// Parse reads a type such as "map<int,list<Hero>>", to be given to [Resolve].
// named returns a declared type or nil. Spaces do not matter, nor does the
// letter case of the format's own words.
func Parse(text string, named func(name string) *Shape) (*Shape, error) {
	p := parser{rest: strings.Join(strings.Fields(text), ""), named: named}
	if s := p.shape(0); s != nil && p.rest == "" {
		return s, nil
	}
	if p.unknown == "" || p.unknown == text {
		return nil, errs.Errorf("%q is not a type; %s", text, typeHelp)
	}
	return nil, errs.Errorf("%q is not a type, since %q is none; %s", text, p.unknown, typeHelp)
}

const typeHelp = `use int, float, bool, string, a sized number, bytes, time, any, ` +
	`list<T>, array<T,N>, map<T>, map<K,T>, optional<T> or a name from "types"`

type parser struct {
	rest    string
	named   func(string) *Shape
	unknown string
}

//go:noinline
func (p *parser) word() (word string) {
	end := strings.IndexFunc(p.rest+">", notInName)
	word, p.rest = p.rest[:end], p.rest[end:]
	return word
}

//go:noinline
func (p *parser) take(mark string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, mark)
	return ok
}

// shape returns nil for what is no type.
func (p *parser) shape(depth int) (s *Shape) {
	word := p.word()
	lower := strings.ToLower(word)
	if !p.take("<") {
		if s = p.named(word); s == nil {
			s = Primitive(lower)
		}
		if s == nil {
			p.unknown = word
		}
		return s
	}
	switch {
	case depth == limit.Depth:
		return nil
	case lower == "bytes", lower == "string":
		s = Primitive(lower + "<" + strings.ToLower(p.word()) + ">")
	case lower == "table":
		s = Primitive("table<" + p.word() + ">")
	default:
		s = p.container(lower, depth+1)
	}
	if !p.take(">") {
		return nil
	}
	return s
}

func (p *parser) container(word string, depth int) *Shape {
	s := &Shape{Elem: p.shape(depth)}
	switch {
	case s.Elem == nil:
	case word == "list":
		s.Kind = List
	case word == "optional":
		s.Kind = Optional
	case word == "array" && p.take(","):
		if n, err := strconv.ParseUint(p.word(), 10, 31); err == nil {
			s.Kind, s.Len = Array, int(n)
		}
	case word == "map":
		s.Kind, s.Key = Map, String.Shape()
		if p.take(",") {
			s.Key = s.Elem
			s.Elem = p.shape(depth)
		}
	}
	if s.Kind == 0 || s.Elem == nil {
		return nil
	}
	return s
}
