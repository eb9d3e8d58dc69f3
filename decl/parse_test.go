package decl_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/carryover-go/carryover/decl"
)

const clean = `{
  "game": "lantern",
  "version": 3,
  "variables": [
    {"name": "seed", "type": "int", "default": 1461819000922140955, "description": "http://é /* */"},
    {"name": "Seed", "type": "list<float>", "default": [1, "NaN"]},
    {"name": "bag", "type": "map<int>"}
  ],
  "migrations": [
    {"version": 3, "set": {"seed": "$old * 2"}, "drop": ["old"], "amended": "why"},
    {"version": 2, "rename": {"older": "old"}}
  ]
}`

func describe(s *decl.Set) string {
	text := fmt.Sprintf("%s %d", s.Game(), s.Version())
	for _, v := range s.Variables() {
		text += fmt.Sprintf("|%s %v %v %s", v.Name, v.Type, v.Default, v.Description)
	}
	for _, step := range s.Steps() {
		text += fmt.Sprintf("|%d %v %s", step.Version, step.Drop, step.Amended)
		for _, r := range step.Rename {
			text += r.From + ">" + r.To
		}
		for _, a := range step.Set {
			text += " " + a.Name + "=" + a.Formula.String()
		}
	}
	return text
}

func TestFileAsPeopleTypeIt(t *testing.T) {
	const want = "lantern 3|seed int 1461819000922140955 http://é /* */|Seed list<float> [1.0, NaN] |bag map<int> {} " +
		"|2 [] older>old|3 [old] why seed=$old * 2"
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		return text
	}
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"clean":            clean,
		"byte-order mark":  "\ufeff" + clean,
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
		"CRLF":             edit("\n", "\r\n"),
		"comments":         "// " + strings.Repeat(`["`, 99) + "\n/* " + strings.Repeat("{", 99) + " */" + clean + " // no newline",
		"trailing commas":  edit("}\n", "},\n", "]\n", "],\n"),
		"schema":           edit(`"game"`, `"$schema": "x", "game"`),
		"case and spacing": edit(`"name"`, `" Name "`, `"variables"`, `"VARIABLES"`, "list<float>", "List < Float >"),
		"bare NaN":         edit(`"NaN"`, "NaN"),
		"quoted numbers":   edit(`"version": 3`, `"version": "3"`, "1461819000922140955", `"1461819000922140955"`),
	} {
		if s, err := decl.Parse([]byte(text)); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := describe(s); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestEachFaultHasItsPlace(t *testing.T) {
	variable := func(text string) string { return `{"variables": [` + "\n" + text + `]}` }
	step := func(text string) string {
		return `{"version": 3, "variables": [], "migrations": [` + "\n" + text + `]}`
	}
	for text, want := range map[string]string{
		"":                                    "1:1: the file is empty",
		"[]":                                  "1:1: the declarations file must be an object, not a list",
		"{}":                                  `1:1: the declarations file needs "variables"`,
		`{"é": 1 "b": 2}`:                     "1:9: not valid JSON: invalid character",
		`{"variables": [`:                     "1:16: not valid JSON: the file ends too soon",
		`{"variables": True}`:                 `1:15: not valid JSON: "True" is not true, false, null or a JSON number`,
		`{"game": "C:\saves"}`:                "1:10: not valid JSON: this text has a line break, a tab or a bad backslash",
		`{"variables": [], "version": "1.2"}`: "1:30: a version is a whole number from 1",
		`{"variables": [], "Variables": []}`:  `1:19: duplicate key "Variables"`,
		`{"variables": [], "variables": []}`:  `1:19: duplicate key "variables"`,
		strings.Repeat("[", 1_000_000):        "1:65: the JSON is over the depth limit of 64 levels",

		variable(`{"name": "a", "type": "int", "defualt": 1}`):                  `2:30: unknown key "defualt"; a variable takes name, type, default, description`,
		variable(`{"name": "a"}`):                                               `2:1: a variable needs "type"`,
		variable(`{"name": "a", "type": "integer"}`):                            `2:23: "integer" is not a type`,
		variable(`{"name": "a ", "type": "int"}`):                               `2:10: the name "a " has space around it`,
		variable(`{"name": "a\u001b", "type": "int"}`):                          `2:10: the name "a\x1b" has a control character`,
		variable("{\"name\": \"caf\xe9\", \"type\": \"int\"}"):                  "2:10: this text is not valid Unicode; save the file as UTF-8",
		variable(`{"name": "a", "type": "int", "default": 3.5}`):                "2:41: bad default: a holds an int, and 3.5 is not one",
		variable(`{"name": "a", "type": "int", "default": null}`):               "2:41: bad default: a holds an int, and nothing is not one",
		variable(`{"name": "a", "type": "list<int>", "default": [1, "x"]}`):     `2:47: bad default: a holds a list<int>, and a list is not one (at [1], "x" is not an int)`,
		variable(`{"name": "a", "type": "map<int>", "default": {"k":1,"k":2}}`): `2:53: duplicate key "k"`,
		variable(`{"name": "a", "type": "int"}, {"name": "a", "type": "int"}`):  `2:31: duplicate name "a"; it is already declared on line 2`,

		step(`{"version": 4}`):                                 "2:1: the step of version 4 is above the file's version, 3, so it would run on every load",
		step(`{"version": 1}`):                                 "2:1: a step of version 1 would never run",
		step(`{"version": 2}, {"version": 2}`):                 "2:17: two steps have version 2",
		step(`{"drop": ["a"]}`):                                `2:1: a step needs "version"`,
		step(`{"version": 2, "drop": "a"}`):                    `2:24: "drop" must be a list, not text`,
		step(`{"version": 2, "drop": ["a", "a"]}`):             `2:30: "a" is dropped twice`,
		step(`{"version": 2, "rename": {"a": "a"}}`):           `2:27: "a" is renamed to itself`,
		step(`{"version": 2, "rename": {"a": "c", "b": "c"}}`): `2:37: "a" and "b" are both renamed to "c"`,
		step(`{"version": 2, "set": {"a": "1 + now()"}}`):      `2:29: bad formula for "a", at its character 5`,
		step(`{"version": 2, "amended": " "}`):                 `2:27: "amended" must say why`,
	} {
		_, err := decl.Parse([]byte(text))
		if invalid, ok := errors.AsType[*decl.Error](err); !ok || len(invalid.Problems) != 1 || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.90s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestLoadNamesTheFileAndFindsEveryFault(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cvars.json")
	if _, err := decl.Load(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	text := strings.NewReplacer("map<int>", "map", `"game"`, `"gaem"`, "$old * 2", "$old *").Replace(clean)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := decl.Load(path)
	lines := strings.Split(fmt.Sprint(err), "\n")
	for i, want := range []string{":2:3: unknown key", ":7:29: ", ":10:36: bad formula"} {
		if len(lines) != 3 || !strings.HasPrefix(lines[i], path+want) {
			t.Fatalf("got\n%v", err)
		}
	}
}

func TestSetCannotBeChangedFromOutside(t *testing.T) {
	s, _ := decl.Parse([]byte(clean))
	before := describe(s)
	clear(s.Variables())
	for _, step := range s.Steps() {
		clear(step.Rename)
		clear(step.Set)
		clear(step.Drop)
	}
	if describe(s) != before {
		t.Errorf("it became %s", describe(s))
	}
}
