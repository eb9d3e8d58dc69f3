package cli

import (
	"fmt"
	"go/format"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/limit"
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
	w := goWriter{names: map[*shape.Shape]string{}, taken: map[string]bool{}, imports: map[string]bool{}}
	w.typeName(game)
	for i := 0; i < len(w.records); i++ { // writing one may add more
		w.record(w.records[i])
	}
	var text strings.Builder
	for _, path := range slices.Sorted(maps.Keys(w.imports)) {
		fmt.Fprintf(&text, "import %q\n", path)
	}
	text.WriteString(w.out.String())
	return format.Source([]byte(strings.TrimSpace(text.String()) + "\n"))
}

type goWriter struct {
	records []*shape.Shape
	names   map[*shape.Shape]string
	taken   map[string]bool
	imports map[string]bool
	out     strings.Builder
}

// record writes one struct. A key that no json tag can spell, such as one with a
// comma, gets a save tag in quotes, and an UnmarshalJSON method for encoding/json.
func (w *goWriter) record(s *shape.Shape) {
	var reads strings.Builder
	fields := map[string]bool{"UnmarshalJSON": true}
	fmt.Fprintf(&w.out, "\ntype %s struct {\n", w.names[s])
	for _, m := range s.Members {
		field := exported(m.Name, fields)
		tag := "json:" + strconv.Quote(m.Name)
		if !fitsJSONTag(m.Name) {
			tag = "save:" + strconv.Quote("'"+m.Name+"'") + ` json:"-"`
			fmt.Fprintf(&reads, "%q: &v.%s,\n", jsonKey(m.Name), field)
		}
		literal := "`" + tag + "`"
		if !strconv.CanBackquote(tag) {
			literal = strconv.Quote(tag)
		}
		fmt.Fprintf(&w.out, "%s %s %s\n", field, w.typeName(m.Shape), literal)
	}
	w.out.WriteString("}\n")
	if reads.Len() > 0 {
		w.imports["encoding/json"] = true
		fmt.Fprintf(&w.out, unmarshalMethod, w.names[s], reads.String())
	}
}

const unmarshalMethod = `
// UnmarshalJSON also reads the keys that a json tag cannot spell.
func (v *%[1]s) UnmarshalJSON(data []byte) error {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return err
	}
	fields := map[string]any{
		%[2]s}
	for key, field := range fields {
		if member, ok := members[key]; ok {
			if err := json.Unmarshal(member, field); err != nil {
				return err
			}
		}
	}
	type withoutMethods %[1]s
	return json.Unmarshal(data, (*withoutMethods)(v))
}
`

// fitsJSONTag follows the documentation of encoding/json's Marshal.
func fitsJSONTag(name string) bool {
	return name != "-" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
	})
}

// jsonKey undoes the quotes that an import puts around a key that cannot be a name.
func jsonKey(name string) string {
	if key, err := strconv.Unquote(name); err == nil && limit.CheckName(key) != nil {
		return key
	}
	return name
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
		w.imports["time"] = true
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
