package driver

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// The oracle shares no code with savetest. It knows a value by the `means` tag of its
// field, which no edit changes, and a number by what its constant means. A field with
// `is:"Tile"` holds the untyped constants of that block, and one with `by:"Stat"` is
// indexed by those constants.

const seeds = 12

// harm says how b harms the saves of the earlier builds, or "". What the last of those
// makes of a save is taken as right.
func (b Build) harm(earlier []string) string {
	shipped := builds[earlier[len(earlier)-1]]
	for seed := range seeds {
		for _, name := range earlier {
			snap, err := builds[name].save(seed)
			if err != nil {
				panic(err)
			}
			right, err := shipped.load(snap)
			if err != nil {
				panic(err)
			}
			got, err := b.load(snap)
			if err != nil {
				return err.Error()
			}
			if harm := differ(shipped.tell(right), b.tell(got), b.facts.Dropped); harm != "" {
				return harm
			}
		}
		// A game gets rolled back, too. The shipped build must refuse a save, or save all of it again.
		snap, err := b.save(seed)
		if err != nil {
			return err.Error()
		}
		got, err := shipped.load(snap)
		if errors.Is(err, carryover.ErrNewer) {
			continue
		}
		var again snapshot.Snapshot
		if err == nil {
			again, err = shipped.store(got)
		}
		if err == nil {
			got, err = b.load(again)
		}
		right, err2 := b.load(snap)
		if err = errors.Join(err, err2); err != nil {
			return "after a rollback, " + err.Error()
		}
		if harm := differ(b.tell(right), b.tell(got), nil); harm != "" {
			return "after a rollback, " + harm
		}
	}
	return ""
}

func differ(right, got map[string]string, dropped []string) string {
	for _, meaning := range slices.Sorted(maps.Keys(right)) {
		isDropped := slices.ContainsFunc(dropped, func(name string) bool { return strings.Contains(meaning+"/", "/"+name+"/") })
		if got[meaning] != right[meaning] && !isDropped {
			return fmt.Sprintf("%s is %q, and should be %q", meaning, got[meaning], right[meaning])
		}
	}
	return ""
}

func open(v reflect.Value) reflect.Value {
	if !v.CanAddr() {
		copied := reflect.New(v.Type()).Elem()
		copied.Set(v)
		return copied
	}
	return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
}

// tell returns each value of a game by its meaning.
func (b Build) tell(game any) map[string]string {
	told := map[string]string{}
	var visit func(meaning string, v reflect.Value, tag reflect.StructTag)
	visit = func(meaning string, v reflect.Value, tag reflect.StructTag) {
		switch v = open(v); v.Kind() {
		case reflect.Pointer, reflect.Interface:
			if !v.IsNil() {
				visit(meaning, v.Elem(), tag)
			}
		case reflect.Struct:
			for f, field := range v.Fields() {
				visit(strings.TrimSuffix(meaning+"/"+f.Tag.Get("means"), "/"), field, f.Tag)
			}
		case reflect.Slice, reflect.Array:
			for i := range v.Len() {
				if by := tag.Get("by"); by == "" || b.facts.Constants[by][int64(i)] != "" {
					visit(meaning+"/"+b.number(int64(i), by), v.Index(i), tag)
				}
			}
		case reflect.Map:
			for key, item := range v.Seq2() {
				visit(meaning+"/"+b.scalar(key, ""), item, tag)
			}
		default:
			told[meaning] = b.scalar(v, tag)
		}
	}
	visit("", reflect.ValueOf(game), "")
	return told
}

func (b Build) number(n int64, constants string) string {
	if meaning, ok := b.facts.Constants[constants][n]; ok {
		return meaning
	}
	return fmt.Sprint(n)
}

// scalar writes 3, 3.0 and "3" alike, and a duration in seconds.
func (b Build) scalar(v reflect.Value, tag reflect.StructTag) string {
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		return fmt.Sprint(time.Duration(v.Int()).Seconds())
	case v.Kind() == reflect.Struct: // a map's key, known by its values that are not zero
		var parts []string
		for f, field := range v.Fields() {
			if !field.IsZero() && field.Kind() == reflect.Struct {
				parts = append(parts, b.scalar(field, f.Tag))
			} else if !field.IsZero() {
				parts = append(parts, f.Tag.Get("means")+b.scalar(reflect.Indirect(field), f.Tag))
			}
		}
		slices.Sort(parts)
		return strings.Join(parts, " ")
	case v.CanInt():
		return b.number(v.Int(), family(v, tag))
	case v.CanUint():
		return b.number(int64(v.Uint()), family(v, tag))
	case v.CanFloat() && v.Float() == float64(int64(v.Float())):
		return fmt.Sprint(int64(v.Float()))
	case v.CanFloat():
		return fmt.Sprint(v.Float())
	}
	return fmt.Sprint(v.Interface())
}

func family(v reflect.Value, tag reflect.StructTag) string {
	if name := tag.Get("is"); name != "" {
		return name
	}
	return v.Type().Name()
}

// player makes up the state of a game. Its numbers are such as a game has: none is
// above a million.
type player struct {
	facts      Facts
	seed, next int
}

func (p *player) fill(v reflect.Value, tag reflect.StructTag, depth int) {
	p.next++
	v = open(v)
	switch t := v.Type(); {
	case v.CanInt() || v.CanUint():
		n := int64(1 + p.next*[]int{1, 7, 1009}[p.seed%3]%900_000)
		if numbers := slices.Sorted(maps.Keys(p.facts.Constants[family(v, tag)])); numbers != nil {
			n = numbers[(p.next/7+p.seed)%len(numbers)]
		}
		if t == reflect.TypeFor[time.Duration]() {
			n *= int64(time.Second)
		}
		v.Set(reflect.ValueOf(n).Convert(t))
	case v.CanFloat():
		v.SetFloat(float64(p.next) + 0.1)
	case v.Kind() == reflect.Bool:
		v.SetBool((p.next/3+p.seed)%2 == 0)
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint("name", p.next))
	case v.Kind() == reflect.Struct:
		for f, field := range v.Fields() {
			p.fill(field, f.Tag, depth)
		}
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			// An element that no constant indexes is never used.
			if constants := p.facts.Constants[tag.Get("by")]; constants == nil || constants[int64(i)] != "" {
				p.fill(v.Index(i), tag, depth)
			}
		}
	case depth > 3:
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(t, 3, 3))
		for i := range v.Len() {
			p.fill(v.Index(i), tag, depth+1)
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		p.fill(v.Elem(), tag, depth+1)
	case v.Kind() == reflect.Interface:
		variant := reflect.New(reflect.TypeOf(p.facts.Variants[p.seed%len(p.facts.Variants)])).Elem()
		p.fill(variant, tag, depth+1)
		v.Set(variant)
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(t))
		for range 3 {
			key, item := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			p.fill(key, "", depth+1)
			p.fill(item, tag, depth+1)
			v.SetMapIndex(key, item)
		}
	}
}
