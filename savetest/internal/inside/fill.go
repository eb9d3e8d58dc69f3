package inside

import (
	"reflect"
	"strconv"
	"time"

	"github.com/carryover-go/carryover/savetest/internal/constants"
)

// mostRounds bounds the samples of one type.
const mostRounds = 64

// Samples returns pointers to values of type t. In the first, every part has a value
// that no other has, so a part that is lost or swapped shows. Further ones go through
// the constants of each named int. A type may reject all of those, so the last have
// only one field set.
//
// Unexported fields are set only in the game's own types. Those of a library have
// rules that a made-up value would break.
func Samples(t reflect.Type, source *constants.Source) (whole, partial []any) {
	f := &filler{source: source, rounds: 1}
	for ; f.round < min(f.rounds, mostRounds); f.round++ {
		pointer := reflect.New(t)
		f.next = 0
		f.fill(pointer.Elem(), 0)
		whole = append(whole, pointer.Interface())
	}
	if t.Kind() != reflect.Struct {
		return whole, nil
	}
	for i := range t.NumField() {
		pointer := reflect.New(t)
		open(pointer.Elem().Field(i)).Set(open(reflect.ValueOf(whole[0]).Elem().Field(i)))
		partial = append(partial, pointer.Interface())
	}
	return whole, partial
}

type filler struct {
	source        *constants.Source
	round, rounds int
	next          int
}

// number counts from 11, and starts again before an int8 would overflow.
func (f *filler) number() int {
	f.next++
	return 10 + f.next%110
}

func (f *filler) integer(t reflect.Type) int64 {
	list := f.source.OfType(t)
	if list == nil {
		return int64(f.number())
	}
	f.rounds = max(f.rounds, len(list.Members))
	f.next++
	return list.Members[(f.round+f.next)%len(list.Members)].Number
}

// fill ends a recursive type at the fourth pointer, slice or map, and a wide one sooner.
func (f *filler) fill(v reflect.Value, depth int) {
	t := v.Type()
	switch k := v.Kind(); {
	case v.CanInt():
		v.SetInt(f.integer(t))
	case v.CanUint() && k != reflect.Uintptr:
		v.SetUint(uint64(f.integer(t)))
	case v.CanFloat():
		v.SetFloat(float64(f.number()) + 0.5)
	case k == reflect.Bool:
		// Each round sets other bools, so that two are not always alike.
		f.rounds = max(f.rounds, 3)
		v.SetBool(f.round == 0 || (f.number()+f.round)%2 == 0)
	case k == reflect.String:
		v.SetString("text" + strconv.Itoa(f.number()))
	case k == reflect.Struct:
		f.fields(v, depth)
	case k == reflect.Array:
		for i := range min(v.Len(), 16) {
			f.fill(v.Index(i), depth)
		}
	case depth > 3 || f.next > mostVisits/4:
	case k == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		f.fill(v.Elem(), depth+1)
	case k == reflect.Slice:
		v.Set(reflect.MakeSlice(t, 2, 2))
		f.fill(v.Index(0), depth+1)
		f.fill(v.Index(1), depth+1)
	case k == reflect.Map:
		v.Set(reflect.MakeMap(t))
		for range 2 {
			key, item := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			f.fill(key, depth+1)
			f.fill(item, depth+1)
			v.SetMapIndex(key, item)
		}
	}
}

func (f *filler) fields(v reflect.Value, depth int) {
	t := v.Type()
	if t.ConvertibleTo(timeType) {
		v.Set(reflect.ValueOf(time.Date(2001, 2, 3, 4, 5, f.number(), 0, time.UTC)).Convert(t))
		return
	}
	for field, part := range v.Fields() {
		if isOpen(t, field, f.source) {
			f.fill(open(part), depth)
		}
	}
}
