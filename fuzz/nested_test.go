package fuzz_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/big"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func (r goRelease) decode(t *rapid.T, snap snapshot.Snapshot) reflect.Value {
	var loaded snapshot.Snapshot
	if err := loaded.UnmarshalBinary(must(snap.MarshalBinary())); err != nil {
		t.Fatal(err)
	}
	game := reflect.New(r.typ)
	v, _ := loaded.Get("V")
	if err := r.plan.Decode(value.Value(v), game.Interface()); err != nil {
		t.Fatal(err)
	}
	return game
}

func TestAnyGoValueLoadsEqualAndGivesTheSameBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newGoRelease(drawStruct(t, 0), 1)
		game, snap := r.draw(t)
		loaded := r.decode(t, snap)
		if !reflect.DeepEqual(loaded.Interface(), game.Interface()) {
			t.Fatalf("\n got %#v\nwant %#v", loaded.Interface(), game.Interface())
		}
		if v, _ := snap.Get("V"); must(r.plan.Encode(loaded.Interface())) != value.Value(v) {
			t.Fatal("an equal value gives other bytes")
		}
		imported, _, err := foreign.ReadExport(must(foreign.Export(snap)))
		if err != nil || !bytes.Equal(must(imported.MarshalBinary()), must(snap.MarshalBinary())) {
			t.Fatalf("its export does not import exactly: %v\n%s", err, must(foreign.Export(snap)))
		}
		parsed := must(decl.Parse(must(r.decls.MarshalJSON())))
		if _, report := reconcile(t, snap, parsed); len(report.Changes) > 0 {
			t.Fatalf("its declarations differ as JSON: %v", report.Changes)
		}
	})
}

// leaves is the oracle. It lists each scalar of a Go value by its path, with every
// spelling under which a player would call it the same.
func leaves(path string, v reflect.Value, found map[string][]string) {
	if !v.IsValid() {
		return
	}
	number := func(text string) string {
		if exact, ok := new(big.Rat).SetString(text); ok {
			return exact.String()
		}
		return strings.Replace(text, "+Inf", "Infinity", 1)
	}
	switch x := v.Interface().(type) {
	case time.Time:
		text, err := x.MarshalText()
		if err != nil {
			text = fmt.Appendf(nil, "unix %d %d 0", x.Unix(), x.Nanosecond())
		}
		found[path] = []string{string(text)}
		return
	case weapon:
		found[path] = []string{nameOf(weapons, x), number(fmt.Sprint(x))}
		return
	case newWeapon:
		found[path] = []string{nameOf(newWeapons, x), number(fmt.Sprint(x))}
		return
	case []byte:
		if v.Kind() == reflect.Slice && len(x) > 0 {
			found[path] = []string{number(string(x)), base64.StdEncoding.EncodeToString(x), number(base64.StdEncoding.EncodeToString(x))}
		}
		return
	}
	switch k := v.Kind(); {
	case k == reflect.Interface && v.Type() != reflect.TypeFor[any]() && !v.IsNil():
		leaves(path+"/"+map[bool]string{true: "stun", false: "poison"}[v.Elem().CanInt()], v.Elem(), found)
	case k == reflect.Interface, k == reflect.Pointer:
		leaves(path, v.Elem(), found)
	case k == reflect.Struct:
		for f, field := range v.Fields() {
			leaves(path+"/"+f.Name, field, found)
		}
	case k == reflect.Slice, k == reflect.Array:
		for i := range v.Len() {
			leaves(fmt.Sprint(path, "/", i), v.Index(i), found)
		}
	case k == reflect.Map:
		for key, item := range v.Seq2() {
			leaves(path+"/"+keyText(key.Interface()), item, found)
		}
	case v.CanFloat():
		found[path] = []string{number(strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())), number(strconv.FormatFloat(v.Float(), 'g', -1, 64)),
			number(strconv.FormatFloat(v.Float(), 'f', 200, 64))}
	case v.Kind() != reflect.String || v.Len() > 0:
		found[path] = []string{number(fmt.Sprint(v))}
	}
}

func nameOf[K comparable](members map[string]K, k K) string {
	for name, member := range members {
		if member == k {
			return name
		}
	}
	return fmt.Sprint("unnamed ", k)
}

func keyText(key any) string {
	switch k := key.(type) {
	case weapon:
		return nameOf(weapons, k)
	case cell:
		return fmt.Sprintf(`{"X":%d,"Y":%d}`, k.X, k.Y)
	}
	return fmt.Sprint(key)
}

// outrunsOracle reports whether the oracle's paths cannot follow an update, which
// respells keys that are enums or structs, or turns bytes into a list or back.
func outrunsOracle(old, now reflect.Type) bool {
	return slices.ContainsFunc([]string{"map[fuzz_test.", "[]uint8"}, func(text string) bool {
		return strings.Count(old.String(), text) != strings.Count(now.String(), text)
	})
}

func TestANestedConversionIsLosslessOrReported(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old := newGoRelease(drawStruct(t, 0), 1)
		now := newGoRelease(drawEdit(t, old.typ, 0), 2)
		game, snap := old.draw(t)
		migrated, report := reconcile(t, snap, now.decls)
		checkSettled(t, migrated, now.decls)
		t.Logf("%v\n%v\n%s%s%v", old.typ, now.typ, contents(snap), contents(migrated), report.Changes)

		if report.Lossy() && !slices.ContainsFunc(migrate.Check(now.decls, old.decls), func(f migrate.Finding) bool { return f.Level == migrate.LevelError }) {
			t.Fatal("the release check passes, and the save loses a value")
		}

		var excused []string
		for _, c := range must(report.Itemized()) {
			var names []string
			for _, segment := range must(paths.ParsePath(c.Where())) {
				names = append(names, segment.Name)
			}
			if c.Lossy {
				if _, err := strconv.Atoi(names[len(names)-1]); err == nil && c.Kind == migrate.Dropped {
					names = names[:len(names)-1] // the later elements move up
				}
				excused = append(excused, strings.Join(names, "/")+"/")
			}
		}
		before, after := map[string][]string{}, map[string][]string{}
		leaves("V", game, before)
		leaves("V", now.decode(t, migrated), after)
		for path, spellings := range before {
			kept := slices.ContainsFunc(spellings, func(text string) bool { return slices.Contains(after[path], text) })
			if !kept && !slices.ContainsFunc(excused, func(prefix string) bool { return strings.HasPrefix(path+"/", prefix) }) && !outrunsOracle(old.typ, now.typ) {
				t.Fatalf("%s went from %q to %q with no report", path, spellings, after[path])
			}
		}
	})
}

func TestAShortSnapshotCannotClaimMuch(t *testing.T) {
	header := must(snapshot.Snapshot{}.WithVersion(1).MarshalBinary())
	header = header[32 : 32+header[15]]
	body := func(shapes, v string) []byte {
		return []byte("\x86\xa6shapes" + shapes + "\xa5types\x81\xa1V\x00\xa5empty\x80\xaaundeclared\x90\xa9variables\x81\xa1V" + v + "\xabattachments\x80")
	}
	const listOfRecords = "\x92\x92\xa4list\x01\x92\xa6record\x80"
	for name, data := range map[string][]byte{
		"empty records": body(listOfRecords, "\xdd\x7f\xff\xff\xff"),
		"bytes":         body("\x91\x92\xa4list\xa5bytes", "\x91\xc6\x7f\xff\xff\xff"),
		"a long array":  body("\x91\x93\xa5array\xa3int\xce\x0f\xff\xff\xff", "\xdd\x0f\xff\xff\xff"),
		"shapes":        body("\xdd\x7f\xff\xff\xff", "\x90"),
		"depth":         body("\x91\x92\xa4list\xa3any", strings.Repeat("\x91", 100_000)+"\x90"),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := new(snapshot.Snapshot).UnmarshalBinary(framed(2, header, data))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || strings.Contains(err.Error(), "fingerprint") || used > 1<<20 {
			t.Errorf("%s: got %v, with %d bytes allocated", name, err, used)
		}
	}
}
