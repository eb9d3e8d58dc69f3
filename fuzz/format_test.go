package fuzz_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"pgregory.net/rapid"

	"github.com/carryover-go/carryover"
)

// pageReader reads a tree by docs/format.md alone, with another msgpack library,
// into the JSON that docs/structs.md describes.
type pageReader struct{ shapes []any }

// pairs is a msgpack map, in its order.
type pairs [][2]any

func (p pairs) get(key string) any {
	for _, pair := range p {
		if pair[0] == key {
			return pair[1]
		}
	}
	return nil
}

func readPairs(d *msgpack.Decoder) (any, error) {
	n, err := d.DecodeMapLen()
	p := pairs{}
	for ; err == nil && n > 0; n-- {
		p = append(p, [2]any{must(d.DecodeInterface()), must(d.DecodeInterface())})
	}
	return p, err
}

func asInt(v any) int64 { return must(strconv.ParseInt(fmt.Sprint(v), 10, 64)) }

func (r pageReader) read(ref, v any) any {
	if name, ok := ref.(string); ok {
		return r.leaf(name, v)
	}
	entry := r.shapes[asInt(ref)].([]any)
	switch entry[0] {
	case "list", "array":
		items := []any{}
		for _, item := range v.([]any) {
			items = append(items, r.read(entry[1], item))
		}
		return items
	case "map":
		object, list := map[string]any{}, []any{}
		for _, pair := range v.(pairs) {
			key, item := r.read(entry[1], pair[0]), r.read(entry[2], pair[1])
			object[fmt.Sprint(key)], list = item, append(list, []any{key, item})
		}
		if r.kind(entry[1]) == "record" {
			return list
		}
		return object
	case "optional":
		if inner := r.kind(entry[1]); v != nil && (inner == "optional" || inner == "union" || inner == "any") {
			return r.read(entry[1], v.([]any)[0])
		} else if v != nil {
			return r.read(entry[1], v)
		}
	case "record":
		object := map[string]any{}
		for i, field := range entry[1].(pairs) {
			object[field[0].(string)] = r.read(field[1], v.([]any)[i])
		}
		return object
	case "enum":
		for _, member := range entry[2].(pairs) {
			if asInt(member[1]) == asInt(v) {
				return member[0]
			}
		}
	case "union":
		if held, ok := v.([]any); ok {
			variant := entry[1].(pairs)[asInt(held[0])]
			return map[string]any{variant[0].(string): r.read(variant[1], held[1])}
		}
	}
	return nil
}

func (r pageReader) kind(ref any) any {
	if name, ok := ref.(string); ok {
		return name
	}
	return r.shapes[asInt(ref)].([]any)[0]
}

func (r pageReader) leaf(name string, v any) any {
	switch x := v.(type) {
	case pairs:
		object := map[string]any{}
		for _, pair := range x {
			object[pair[0].(string)] = r.leaf(name, pair[1])
		}
		return object
	case []any:
		if name == "time" && asInt(x[0]) < -62167219200 {
			return fmt.Sprint("unix ", x[0], " ", x[1], " ", x[2])
		} else if name == "time" {
			return time.Unix(asInt(x[0]), asInt(x[1])).In(time.FixedZone("", int(asInt(x[2]))))
		}
	case float32, float64:
		if math.IsInf(reflect.ValueOf(x).Float(), 1) {
			return "Infinity"
		}
	}
	return v
}

func TestAnotherLibraryReadsNestedSavesByTheFormatPage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		snap := drawNestedSnapshot(t)
		data := must(snap.MarshalBinary())
		d := msgpack.NewDecoder(bytes.NewReader(data[32+binary.BigEndian.Uint32(data[12:]):]))
		d.SetMapDecoder(readPairs)
		body := must(d.DecodeInterface()).(pairs)
		read := pageReader{body.get("shapes").([]any)}.read(body.get("types").(pairs).get("V"), body.get("variables").(pairs).get("V"))
		v, _ := snap.Get("V")
		var got, want any
		if json.Unmarshal(must(json.Marshal(read)), &got) != nil || json.Unmarshal(must(v.MarshalJSON()), &want) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("\n got %v\nwant %v", got, want)
		}
	})
}

// pageLink is a link as docs/format.md describes it.
type pageLink struct{ number uint32 }

func (l *pageLink) MarshalMsgpack() ([]byte, error) { return nil, errors.ErrUnsupported }

func (l *pageLink) UnmarshalMsgpack(data []byte) error {
	l.number = binary.BigEndian.Uint32(data)
	return nil
}

func TestAnotherLibraryFollowsLinksByTheFormatPage(t *testing.T) {
	const pointer, home = 1, 2
	type homeLink struct{ pageLink }
	msgpack.RegisterExt(pointer, (*pageLink)(nil))
	msgpack.RegisterExt(home, (*homeLink)(nil))
	type unit struct {
		Name   string
		Target *unit
	}
	type game struct{ Units []unit }
	g := &game{[]unit{{Name: "Wren"}, {Name: "Ash"}}}
	g.Units[0].Target, g.Units[1].Target = &g.Units[1], &g.Units[0]
	data := must(must(carryover.Schema[game]{Version: 1}.Encode(g)).MarshalBinary())

	d := msgpack.NewDecoder(bytes.NewReader(data[32+binary.BigEndian.Uint32(data[12:]):]))
	d.SetMapDecoder(readPairs)
	body := must(d.DecodeInterface()).(pairs)
	fields := func(l pageLink) []any { return body.get("objects").([]any)[l.number].([]any)[1].([]any) }
	first := body.get("variables").(pairs).get("Units").([]any)[0].(*homeLink).pageLink
	second := *fields(first)[1].(*pageLink)
	if fields(first)[0] != "Wren" || fields(second)[0] != "Ash" || *fields(second)[1].(*pageLink) != first {
		t.Errorf("it reads %v", body)
	}
}
