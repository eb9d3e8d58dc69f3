package foreign_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fixture(name string) string { return string(must(os.ReadFile("../../testdata/foreign/" + name))) }

// declare takes "name:type" with spaces between, at version 2.
func declare(variables, step string) *decl.Set {
	var items []string
	for _, field := range strings.Fields(variables) {
		name, typeName, _ := strings.Cut(field, ":")
		items = append(items, fmt.Sprintf(`{"name": %q, "type": %q}`, name, typeName))
	}
	return must(decl.Parse(fmt.Appendf(nil, `{"version": 2, "variables": [%s], "migrations": [%s]}`, strings.Join(items, ","), step)))
}

func TestImport(t *testing.T) {
	const inkState = "-flows -currentFlowName -evalStack -visitCounts -turnIndices -turnIdx -storySeed -previousRandom -inkFormatVersion"
	for _, c := range []struct {
		name, save, declared, step string
		want                       string
		notes                      string // -name if left out, ~name if changed
	}{
		{name: "plain", save: fixture("plain.json"), declared: "bag:map<int>", notes: "-mount",
			want: `bag={"oil": 3, "rope": 1} hero="Wren" luck=2.0 party.0.hp=7 party.0.name="Ash" party.1.hp=4.5 party.1.name="Moth" ` +
				`seed=1461819000922140955 tags=["wanted", "lamplighter"]`},
		{name: "an array at the top", save: `[{"a": 1}, [1, 2], [1, null], {}]`, want: "0.a=1 1=[1, 2] 2.0=1", notes: "-2.1 -3"},
		{name: "scalars at the top", save: `[1, 2.5]`, want: "items=[1.0, 2.5]"},
		{name: "keys that are no names", save: `{"": 1, "a": {" b": 2, "\n": 3}}`, want: `""=1 a." b"=2 a."\n"=3`},
		{name: "what a map cannot hold", save: `{"m": {"a": 1, "b": null, "c": {"d": 2}}}`, declared: "m:map<int>", want: `m={"a": 1} m.c.d=2`, notes: "-m.b"},
		{name: "numbers take the declared type", save: `{"f": 3, "i": 3.0, "e": [], "s": 3, "t": "3"}`, declared: "f:float i:int e:list<bool> s:string t:int",
			want: `e=[] f=3.0 i=3 s=3 t="3"`},
		{name: "digits are never lost", save: `{"big": 18446744073709551617, "i": 3.0000000000000000001, "s": 0.10, "mix": [1, "a"]}`, declared: "i:int s:string",
			want: `big="18446744073709551617" i="3.0000000000000000001" mix=["1", "a"] s="0.10"`, notes: "~big ~i ~s ~mix"},
		{name: "a map under its old name", save: `{"inv": {"oil": 1}, "raw": {"a": 2}}`, declared: "bag:map<float> n:int",
			step: `{"version": 2, "rename": {"inv": "bag"}, "set": {"n": "len($raw)"}}`, want: `inv={"oil": 1.0} raw={"a": 2}`},
		{name: "ink", save: fixture("ink/marsh.json"), declared: "depth:float", notes: "~exit " + inkState,
			want: `carried={"Kit.chalk": 3, "Kit.rope": 1} coins=12 depth=2.0 exit="cave" hero="^Ash" wet=true`},
		{name: "ink into a list", save: fixture("ink/marsh.json"), declared: "carried:list<string>", notes: "~carried ~exit " + inkState,
			want: `carried=["Kit.rope", "Kit.chalk"] coins=12 depth=2 exit="cave" hero="^Ash" wet=true`},
		{name: "old ink", save: `{"inkSaveVersion": 8, "variablesState": {"b": 1, "n": 1, "nl": "\n", "p": {"^var": "n"}}}`, declared: "b:bool n:int",
			want: `b=true n=1 nl="\n"`, notes: "~b -p"},
		{name: "yarn", save: fixture("yarn.json"), want: `coins=12.0 depth=0.10000000149011612 hero="Wren" wet=true`, notes: "-Yarn.Internal.Visiting.Marsh"},
		{name: "yarn with more", save: `{"floatKeys": ["$a", "$Yarn.Internal.V"], "floatValues": [1, 2], "scene": "x"}`, declared: "Yarn.Internal.V:int",
			want: `Yarn.Internal.V=2 a=1.0 scene="x"`},
		{name: "yarn's arrays give the type", save: `{"floatKeys": ["$a", "$b"], "floatValues": ["12", NaN], "boolKeys": ["$c"], "boolValues": [null]}`,
			want: "a=12.0 b=NaN", notes: "-c"},
		{name: "floats as Python writes them", save: `{"NaN": [NaN, Infinity, -Infinity, 1], "s": "NaN"}`, want: `NaN=[NaN, Infinity, -Infinity, 1.0] s="NaN"`},
		{name: "Lua's empty tables and Go's nil", save: `{"belt": {}, "bag": [], "nil": null}`, declared: "belt:list<string> bag:map<int> nil:list<int>",
			want: "bag={} belt=[] nil=[]"},
		{name: "the same value twice", save: `{"p": [{"wilted": true, "wilted": true}], "m": {"a": 1, "b": 2}, "m": {"b": 2, "a": 1}, "m.a": 1}`,
			want: "m.a=1 m.b=2 p.0.wilted=true", notes: "-p.0.wilted -m -m.a"},
		{name: "an export edited by hand", save: `{"carryover_export": 1, "version": 1, "variables": {"a": 2, "b": 2}, "types": {"a": "float"}}`, want: "a=2.0 b=2"},
	} {
		snap, notes, err := foreign.Import([]byte(c.save), declare(c.declared, c.step), &foreign.Options{Version: 1})
		var got, gotNotes []string
		for name, v := range snap.All() {
			got = append(got, name+"="+v.String())
		}
		for _, n := range notes {
			gotNotes = append(gotNotes, map[bool]string{true: "-", false: "~"}[n.Value.IsZero()]+n.Name)
		}
		if err != nil || strings.Join(got, " ") != c.want || strings.Join(gotNotes, " ") != c.notes || snap.Version() != 1 {
			t.Errorf("%s: %v\n got %s, %s\nwant [%s], [%s]", c.name, err, got, gotNotes, c.want, c.notes)
		}
	}
}

func TestImportNamesWhatIsWrong(t *testing.T) {
	export := func(more string) string {
		return `{"carryover_export": 1, "version": 1, "variables": {"a": 1}` + more + "}"
	}
	for _, c := range []struct {
		format     foreign.Format
		save, want string
	}{
		{"", `5`, "must be a JSON object or list, not a number"},
		{"", `{"a": 1, "a": 2}`, `line 1, column 10: duplicate key "a"`},
		{"", `{"a": [1, 2], "a": [2, 1]}`, `duplicate key "a"`},
		{"", `{"a": 1, "a": "1"}`, `duplicate key "a"`},
		{"", `{"a.b": 1, "a": {"b": 2}}`, `line 1, column 23: this value and the one at line 1, column 9 would both be named "a.b"`},
		{"", `{"` + strings.Repeat("k", 1025) + `": null}`, "1,024 bytes"},
		{"", strings.Repeat("[", 65) + strings.Repeat("]", 65), "64 levels"},
		{"", `[-NaN]`, `"-NaN" is not true, false, null or a JSON number`},
		{"", `[NaNa]`, `"NaNa" is not true, false, null or a JSON number`},
		{"", `{"floatKeys": ["$a"], "floatValues": ["n/a"]}`, `"$a" in "floatValues": "n/a" is not a float`},
		{"xml", `{}`, `"xml" is not a format`},
		{foreign.Ink, `{"a": 1}`, "not an ink save"},
		{foreign.Yarn, `{"a": 1}`, "not a Yarn Spinner save"},
		{"", `{"floatKeys": ["$a", "$b"], "floatValues": [1]}`, `"floatKeys" has 2 entries but "floatValues" has 1`},
		{"", `{"floatKeys": ["$a"], "floatValues": [1], "boolKeys": ["$a"], "boolValues": [true]}`, `would both be named "a"`},
		{"", `{"floatKeys": [], "floatValues": [], "boolKeys": ["$a"]}`, `"boolKeys" and "boolValues" must both be lists`},
		{"", export(`, "types": {"a": "bool"}`), `the variable "a": 1 is not a bool`},
		{"", export(`, "lables": {}`), `unknown key "lables"`},
		{"", export(`, "labels": {"a": 1}`), `everything in "labels" must be text`},
		{"", export(`, "attachments": {"a": "!"}`), "is not base64"},
		{"", `{"carryover_export": 1, "variables": {}}`, `needs a "version"`},
	} {
		if _, _, err := foreign.Import([]byte(c.save), declare("", ""), &foreign.Options{Format: c.format}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60s: got %v, want %s", c.save, err, c.want)
		}
	}
	if _, _, err := foreign.Import([]byte(`{"carryover_export": 4}`), declare("", ""), nil); !errors.Is(err, snapshot.ErrNewerFormat) {
		t.Errorf("a newer export gave %v", err)
	}
	if _, _, err := foreign.Import([]byte(export("")), declare("", ""), &foreign.Options{Version: 2}); err == nil {
		t.Error("an export's version was overridden")
	}
}

func TestInfer(t *testing.T) {
	for want, saves := range map[string][]string{
		"hero:string coins:int depth:float wet:bool carried:map<int> exit:string": {fixture("ink/marsh.json"), fixture("ink/cave.json")},
		"coins:float depth:float hero:string wet:bool":                            {fixture("yarn.json")},
		"a:string b:string c:list<float>":                                         {`{"a": 1, "b": 9007199254740993, "c": []}`, `{"a": "007", "b": 0.5, "c": [1, 0.5]}`},
		"x:any":                                                                   {`{"x": 5}`, `{"x": [1, 2]}`, `{"x": []}`},
		"p:list<P> e:list<string> m:map<string>":                                  {`{"p": [], "e": [], "m": {}, "n": null}`, `{"p": [{"hp": 1}]}`},
		"a:map<int> b:map<int> c:map<int> d:map<int> e.x1:int e.y1:int n:optional<int>": {
			`{"a": {"(0, 1)": 1}, "b": {"Vector2i(0, -1)": 1}, "c": {"3x4": 1}, "d": {"0|1": 1}, "e": {"x1": 1, "y1": 2}, "n": 1}`, `{"n": null}`},
		"l:list<int> m:map<float>": {`{"carryover_export": 1, "version": 1, "variables": {"l": [], "m": {"a": "NaN"}},
			"types": {"l": "list<int>", "m": "map<float>"}}`},
	} {
		named := map[string][]byte{}
		for i, save := range saves {
			named[fmt.Sprint(i)] = []byte(save)
		}
		var got []string
		for _, v := range must(decl.Parse(must(foreign.Infer(named)))).Variables() {
			got = append(got, v.Name+":"+v.Definition.String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf(" got %s\nwant [%s]", got, want)
		}
	}
}

func TestInferTakesGameAndVersionFromExports(t *testing.T) {
	export := func(game string, version int) []byte {
		return must(foreign.Export(must(snapshot.New(game, version, nil))))
	}
	decls := must(decl.Parse(must(foreign.Infer(map[string][]byte{"a": export("lantern", 3), "b": export("", 2)}))))
	if decls.Game() != "lantern" || decls.Version() != 3 {
		t.Errorf("got %q at version %d", decls.Game(), decls.Version())
	}
	if _, err := foreign.Infer(map[string][]byte{"a": export("lantern", 1), "b": export("moth", 1)}); err == nil {
		t.Error("two games were taken for one")
	}
}

func TestYarnNumberDeclaredAsIntKeepsItsDigits(t *testing.T) {
	decls := must(decl.Parse([]byte(`{"variables": [{"name": "id", "type": "int"}]}`)))
	snap, _, err := foreign.Import([]byte(`{"floatKeys": ["$id"], "floatValues": [1234567890123456800]}`), decls, nil)
	if id, _ := snap.Get("id"); err != nil || id.String() != "1234567890123456800" {
		t.Errorf("got %v, %v", id, err)
	}
}
