package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/bytedance/sonic"
	"github.com/fxamacker/cbor/v2"
	goccy "github.com/goccy/go-json"
	"github.com/tinylib/msgp/msgp"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/bench/games"
)

// codec is a peer for structs. It keeps one in a file, written durably.
type codec struct {
	name      string
	marshal   func(any) ([]byte, error)
	unmarshal func([]byte, any) error
}

// The contenders' places in a result. Only the last needs generated code.
const (
	ours = iota
	atJSON
	atGob
	atMsgp = 7
)

var codecs = []codec{
	{"encoding/json", json.Marshal, json.Unmarshal},
	{"gob", gobMarshal, gobUnmarshal},
	{"goccy/go-json", goccy.Marshal, goccy.Unmarshal},
	{"sonic", sonic.Marshal, sonic.Unmarshal},
	{"cbor", cbor.Marshal, func(data []byte, v any) error { return roomyCBOR.Unmarshal(data, v) }},
	{"msgpack/v5", msgpack.Marshal, msgpack.Unmarshal},
	{"msgp, generated",
		func(v any) ([]byte, error) { return v.(msgp.Marshaler).MarshalMsg(nil) },
		func(data []byte, v any) error { _, err := v.(msgp.Unmarshaler).UnmarshalMsg(data); return err }},
}

var roomyCBOR = must(cbor.DecOptions{MaxMapPairs: 1 << 30}.DecMode())

func contenderNames() []string {
	names := []string{"Carryover"}
	for _, c := range codecs {
		names = append(names, c.name)
	}
	return names
}

// outcome is one save's results, by contender.
type outcome struct {
	name          string
	save, load    []time.Duration
	bytes, allocs []string
}

func (r *run) structs() {
	var all []outcome
	for _, scale := range []float64{1, 10} {
		size, times := scale/float64(r.shrink), map[bool]string{true: " ×10"}[scale > 1]
		all = append(all,
			compete(r, "units"+times, games.NewArmy(size)),
			compete(r, "profile"+times, games.NewProfile(size)),
			compete(r, "string keys"+times, games.NewNamed(size)),
			compete(r, "int keys"+times, games.NewNumbered(size)),
			compete(r, "tiles"+times, games.NewWorld(size)))
	}
	table := func(title string, cells func(o outcome) []string) {
		heading(append([]string{title}, contenderNames()...)...)
		for _, o := range all {
			fmt.Println(line(append([]string{o.name}, cells(o)...)...))
		}
	}
	table("Save", func(o outcome) []string { return durations(o.save) })
	table("Load", func(o outcome) []string { return durations(o.load) })
	table("Size", func(o outcome) []string { return o.bytes })
	table("Allocations, save / load", func(o outcome) []string { return o.allocs })

	heading("Times as fast, save / load", "encoding/json", "gob", "the best with no generated code", "msgp", "*Time at ×10*")
	for i, o := range all {
		both := func(save, load time.Duration) string {
			return ratio(save, o.save[ours]) + " / " + ratio(load, o.load[ours])
		}
		growth := ""
		if large := i + len(all)/2; large < len(all) {
			growth = both(all[large].save[ours], all[large].load[ours])
		}
		fmt.Println(line(o.name, both(o.save[atJSON], o.load[atJSON]), both(o.save[atGob], o.load[atGob]),
			both(slices.Min(o.save[atJSON:atMsgp]), slices.Min(o.load[atJSON:atMsgp])), both(o.save[atMsgp], o.load[atMsgp]), growth))
	}
	if r.chart != "" {
		check(os.WriteFile(r.chart, chart(all[0]), 0o644))
	}
}

func openStruct[T any](path string, schema carryover.Schema[T]) *carryover.Saves[T] {
	return must(carryover.Open(schema, &carryover.Options{Path: path}))
}

func mustLoad[T any](slot *carryover.Slot[T]) *T {
	game, _, err := slot.Load()
	check(err)
	return game
}

func saveWith(c codec, path string, game any) { writeDurably(path, must(c.marshal(game))) }

func loadWith[T any](c codec, path string) *T {
	game := new(T)
	check(c.unmarshal(must(os.ReadFile(path)), game))
	return game
}

func compete[T any](r *run, name string, game *T) outcome {
	dir, schema := r.newDir(), carryover.Schema[T]{Version: 1}
	defer os.RemoveAll(dir)
	file := openStruct(filepath.Join(dir, "saves.db"), schema)
	defer file.Close()
	slot := file.Slot("slot")
	saves, loads := []func(){func() { check(slot.Save(game)) }}, []func() *T{func() *T { return mustLoad(slot) }}
	o := outcome{name: name, bytes: []string{kilobytes(len(must(must(schema.Encode(game)).MarshalBinary())))}}
	for i, c := range codecs {
		path := filepath.Join(dir, fmt.Sprint(i))
		saves, loads = append(saves, func() { saveWith(c, path, game) }), append(loads, func() *T { return loadWith[T](c, path) })
		o.bytes = append(o.bytes, kilobytes(len(must(c.marshal(game)))))
	}

	var saving, loading []contender
	for i, save := range saves {
		saving, loading = append(saving, after(games.Ticker(game), timed(save))), append(loading, timed(func() { loads[i]() }))
		o.allocs = append(o.allocs, fmt.Sprintf("%.0f / %.0f",
			testing.AllocsPerRun(1, func() { saving[i]() }), testing.AllocsPerRun(1, func() { loading[i]() })))
		if !reflect.DeepEqual(loads[i](), game) {
			log.Panicf("%s did not load the %s that it saved", contenderNames()[i], name)
		}
	}
	o.save, o.load = r.race(saving...), r.race(loading...)
	o.bytes[ours] += fmt.Sprintf(" (file %s)", kilobytes(int(must(os.Stat(filepath.Join(dir, "saves.db"))).Size())))
	return o
}
