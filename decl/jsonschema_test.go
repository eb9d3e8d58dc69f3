package decl_test

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tailscale/hujson"

	"github.com/carryover-go/carryover/decl"
)

func compileSchema(t *testing.T, part string) *jsonschema.Schema {
	schema, err := jsonschema.NewCompiler().Compile("../docs/declarations.schema.json#" + part)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// The parser lists the keys that it takes when it meets an unknown one.
func TestJSONSchemaHasTheParsersKeys(t *testing.T) {
	for part, text := range map[string]string{
		"":                      `{"?": 1}`,
		"/definitions/variable": `{"variables": [{"?": 1}]}`,
		"/definitions/type":     `{"types": {"T": {"?": 1}}}`,
		"/definitions/step":     `{"migrations": [{"?": 1}]}`,
		"/definitions/func":     `{"migrations": [{"func": {"?": 1}}]}`,
	} {
		_, err := decl.Parse([]byte(text))
		_, list, _ := strings.Cut(regexp.MustCompile(`unknown key.*`).FindString(err.Error()), " takes ")
		want := slices.Sorted(strings.SplitSeq(list, ", "))
		if got := slices.Sorted(maps.Keys(compileSchema(t, part).Properties)); !slices.Equal(got, want) {
			t.Errorf("%q has %q, and the parser takes %q", part, got, want)
		}
	}
}

func TestJSONSchemaAgreesWithTheParser(t *testing.T) {
	texts := []string{
		`{}`, `{"variables": [{"name": "a"}]}`, `{"variables": [], "version": 0}`, `{"variables": [], "types": {"T": {}}}`,
		`{"variables": [{"name": "a", "type": "int", "merge": "sum"}]}`, `{"variables": [], "migrations": [{}]}`,
		`{"variables": [{"name": "a", "type": "T", "description": null}], "types": {"T": "list<int>"}, "formerly": ["demo"]}`,
	}
	for _, example := range compileSchema(t, "/definitions/typeText").Examples {
		texts = append(texts, `{"variables": [{"name": "a", "type": "`+example.(string)+`"}]}`)
	}
	for _, pattern := range []string{"../docs/*.md", "../testdata/saves/v?.json", "../examples/saga/testdata/releases/*/declarations.json"} {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			} else if filepath.Ext(path) == ".json" {
				texts = append(texts, string(data))
			}
			for _, block := range regexp.MustCompile("(?s)```json[^\n]*\n(.*?)```").FindAllSubmatch(data, -1) {
				texts = append(texts, string(block[1]))
			}
		}
	}
	schema := compileSchema(t, "")
	for _, text := range texts {
		standard, err := hujson.Standardize([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		doc, _ := jsonschema.UnmarshalJSON(bytes.NewReader(standard))
		if _, err := decl.Parse([]byte(text)); (err == nil) != (schema.Validate(doc) == nil) {
			t.Errorf("%s\nthe parser says %v, and the schema %v", text, err, schema.Validate(doc))
		}
	}
}
