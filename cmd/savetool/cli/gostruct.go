package cli

import (
	"fmt"
	"go/format"
	"strconv"
	"strings"
	"unicode"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/shape"
)

// goStruct writes inferred declarations as Go types.
func goStruct(decls *decl.Set) ([]byte, error) {
	game := &shape.Shape{Kind: shape.Record, Name: "Game"}
	for _, v := range decls.Variables() {
		s := shape.Ref(v.Definition).Shape()
		if s == nil {
			s = shape.Ref(v.Shape).Shape()
		}
		game.Members = append(game.Members, shape.Member{Name: v.Name, Shape: s})
	}
	w := goWriter{names: map[*shape.Shape]string{}, taken: map[string]bool{}}
	w.typeName(game)
	var out strings.Builder
	for i := 0; i < len(w.records); i++ { // writing one may add more
		fmt.Fprintf(&out, "type %s struct {\n", w.names[w.records[i]])
		fields := map[string]bool{}
		for _, m := range w.records[i].Members {
			if m.Name == "-" || strings.Contains(m.Name, ",") {
				return nil, fmt.Errorf("no struct tag can spell the name %q; leave out --go, or rename it in the saves", m.Name)
			}
			tag := "json:" + strconv.Quote(m.Name)
			if tag = "`" + tag + "`"; strings.Contains(m.Name, "`") {
				tag = strconv.Quote(tag[1 : len(tag)-1])
			}
			fmt.Fprintf(&out, "%s %s %s\n", exported(m.Name, fields), w.typeName(m.Shape), tag)
		}
		out.WriteString("}\n\n")
	}
	return format.Source([]byte(strings.TrimSuffix(out.String(), "\n")))
}

type goWriter struct {
	records []*shape.Shape
	names   map[*shape.Shape]string
	taken   map[string]bool
}

func (w *goWriter) typeName(s *shape.Shape) string {
	switch s.Kind {
	case shape.Record:
		if w.names[s] == "" {
			w.names[s], w.records = exported(s.Name, w.taken), append(w.records, s)
		}
		return w.names[s]
	case shape.List:
		return "[]" + w.typeName(s.Elem)
	case shape.Array:
		return fmt.Sprintf("[%d]%s", s.Len, w.typeName(s.Elem))
	case shape.Map:
		return "map[" + w.typeName(s.Key) + "]" + w.typeName(s.Elem)
	case shape.Optional:
		return "*" + w.typeName(s.Elem)
	case shape.Float:
		return "float64"
	case shape.Bytes:
		return "[]byte"
	case shape.Time:
		return "time.Time"
	case shape.Enum:
		return "string"
	case shape.Union:
		return "any"
	}
	return s.Kind.String()
}

// exported makes a Go name, which it adds to those that are taken.
func exported(name string, taken map[string]bool) string {
	base := ""
	for _, word := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		runes := []rune(word)
		if base += string(unicode.ToUpper(runes[0])) + string(runes[1:]); word == "id" || word == "hp" || word == "xp" {
			base = base[:len(base)-2] + strings.ToUpper(word)
		}
	}
	if base == "" || !unicode.IsUpper([]rune(base)[0]) {
		base = "X" + base
	}
	name = base
	for n := 2; taken[name]; n++ {
		name = base + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}
