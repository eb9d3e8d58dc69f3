package fuzz_test

import (
	"encoding/json"
	"math"
	"strconv"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/persist/snapshot"
)

var (
	anyType = rapid.Map(rapid.IntRange(int(coerce.Int), int(coerce.StringMap)), func(i int) coerce.Type { return coerce.Type(i) })

	edgeInts = rapid.OneOf(rapid.Int64(), rapid.Custom(func(t *rapid.T) int64 {
		edge := rapid.SampledFrom([]int64{0, 1 << 53, -1 << 53, 1 << 62, math.MaxInt64, math.MinInt64, 127, -32, 1 << 32}).Draw(t, "edge")
		return edge + rapid.Int64Range(-2, 2).Draw(t, "off") // wrapping lands on the other edge
	}))
	edgeFloats = rapid.OneOf(
		rapid.Float64(),
		rapid.Map(rapid.Uint64(), math.Float64frombits),
		rapid.Map(edgeInts, func(i int64) float64 { return float64(i) }),
		rapid.SampledFrom([]float64{
			math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), math.SmallestNonzeroFloat64, 0x1p-1023, math.MaxFloat64,
			0x1p63, -0x1p63, math.Nextafter(0x1p63, 0), math.Nextafter(-0x1p63, math.Inf(-1)), 1e21, 1e20, 1e-6, 1e-7, 0.55, 3.5,
		}))
	numberTexts = rapid.OneOf(
		rapid.StringMatching(` ?[-+]?[0-9]{0,21}(\.0{0,20}[0-9]{0,2})?([eE][-+]?[0-9]{1,3})? ?`),
		rapid.Custom(func(t *rapid.T) string {
			tail := rapid.SampledFrom([]string{"", ".0", ".", "e0", "0e-1", ".0000000000000000001"}).Draw(t, "tail")
			return strconv.FormatInt(edgeInts.Draw(t, "int"), 10) + tail
		}),
		rapid.Custom(func(t *rapid.T) string {
			return strconv.FormatFloat(edgeFloats.Draw(t, "float"), rapid.SampledFrom([]byte("efg")).Draw(t, "form"), -1, 64)
		}))
	edgeTexts = rapid.OneOf(rapid.String(), numberTexts, rapid.SampledFrom([]string{
		"", "true", " false ", "True", "NaN", "nan", "Infinity", "-Infinity", "inf", "0x10", "1_000", "0,55", "1/2", "٣", "\x00", "\u202e", "🕯️",
	}))

	// Few names, so that declarations, steps and saves meet on them.
	fewNames = rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "hp", "party.0.hp", "名 前"})
	anyName  = rapid.OneOf(fewNames, rapid.StringMatching(`[\pL\pN$<"\\]([\pL\pN\pP ]{0,40}[\pL\pN])?`))
)

func nativeOf[E any](t *rapid.T, typ coerce.Type, elem *rapid.Generator[E]) any {
	switch {
	case typ.IsList():
		return rapid.SliceOfN(elem, 0, 20).Draw(t, "list")
	case typ.IsMap():
		return rapid.MapOfN(rapid.String(), elem, 0, 20).Draw(t, "map")
	}
	return elem.Draw(t, "scalar")
}

// drawNative returns a Go value of exactly that type.
func drawNative(t *rapid.T, typ coerce.Type) any {
	switch typ.Elem() {
	case coerce.Int:
		return nativeOf(t, typ, edgeInts)
	case coerce.Float:
		return nativeOf(t, typ, edgeFloats)
	case coerce.Bool:
		return nativeOf(t, typ, rapid.Bool())
	}
	return nativeOf(t, typ, edgeTexts)
}

func drawValue(t *rapid.T, typ coerce.Type) coerce.Value {
	return must(coerce.To(typ, drawNative(t, typ)))
}

func drawSnapshot(t *rapid.T, names *rapid.Generator[string], game string, version int) snapshot.Snapshot {
	snap := must(snapshot.New(game, version, nil))
	for _, name := range rapid.SliceOfN(names, 0, 10).Draw(t, "names") {
		snap = snap.WithVariables(snapshot.Variable{
			Name: name, Value: drawValue(t, anyType.Draw(t, "type")), Undeclared: rapid.IntRange(0, 3).Draw(t, "undeclared") == 3,
		})
	}
	for name, text := range rapid.MapOfN(names, rapid.String(), 0, 2).Draw(t, "labels") {
		snap = snap.WithLabel(name, text)
	}
	for name, data := range rapid.MapOfN(names, rapid.SliceOf(rapid.Byte()), 0, 2).Draw(t, "attachments") {
		snap = snap.WithAttachment(name, data)
	}
	return snap
}

func drawAnySnapshot(t *rapid.T) snapshot.Snapshot {
	return drawSnapshot(t, anyName, rapid.SampledFrom([]string{"", "lantern"}).Draw(t, "game"), rapid.IntRange(1, math.MaxInt32).Draw(t, "version"))
}

// declFile is a declarations file being made up.
type declFile struct {
	Version    int        `json:"version"`
	Variables  []declVar  `json:"variables"`
	Migrations []declStep `json:"migrations,omitempty"`
}

type declVar struct {
	Name    string       `json:"name"`
	Type    string       `json:"type"`
	Default coerce.Value `json:"default,omitzero"`
}

type declStep struct {
	Version int               `json:"version"`
	Rename  map[string]string `json:"rename,omitempty"`
	Set     map[string]string `json:"set,omitempty"`
	Drop    []string          `json:"drop,omitempty"`
}

func (f declFile) parse() *decl.Set {
	f.Variables = append([]declVar{}, f.Variables...)
	return must(decl.Parse(must(json.Marshal(f))))
}

func drawDeclVar(t *rapid.T, name string) declVar {
	typ := anyType.Draw(t, "type")
	return declVar{name, typ.String(), drawValue(t, typ)}
}

func drawDeclFile(t *rapid.T, version int) declFile {
	f := declFile{Version: version}
	for _, name := range rapid.SliceOfDistinct(fewNames, rapid.ID).Draw(t, "declared") {
		f.Variables = append(f.Variables, drawDeclVar(t, name))
	}
	return f
}

// drawStep makes a step of renames and drops.
func drawStep(t *rapid.T, version int) declStep {
	step := declStep{Version: version, Rename: map[string]string{}, Drop: rapid.SliceOfNDistinct(fewNames, 0, 2, rapid.ID).Draw(t, "drop")}
	targets := rapid.SliceOfNDistinct(fewNames, 0, 2, rapid.ID).Draw(t, "targets")
	for _, to := range targets {
		if from := fewNames.Draw(t, "from"); from != to {
			step.Rename[from] = to
		}
	}
	return step
}

// drawSave returns what a game with those declarations could have saved.
func drawSave(t *rapid.T, decls *decl.Set) snapshot.Snapshot {
	values := map[string]coerce.Value{}
	for _, v := range decls.Variables() {
		values[v.Name] = drawValue(t, v.Type)
	}
	return must(snapshot.New(decls.Game(), decls.Version(), values))
}
