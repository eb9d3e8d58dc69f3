// Package inside looks into Go values by reflection. A marshaler turns a value into
// bytes that no declaration describes, so this is the only way to learn whether a
// later build reads the same value back from them.
package inside

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/carryover-go/carryover/savetest/internal/constants"
)

// Leaves has each number, text and bool in a value, by its Go path.
type Leaves map[string]Leaf

// Leaf is one of those.
type Leaf struct {
	Text string `json:"value"`
	// Constant is the name of the number, if it has one.
	Constant string `json:"constant,omitempty"`
	// IsZero is true for a zero with no name, which shows nothing.
	IsZero bool `json:"-"`

	list *constants.List // of its type, if it was just read
}

// matches reports whether today's leaf is a recorded one. A constant goes by its
// name, unless it has been renamed.
func (l Leaf) matches(old Leaf) bool {
	if l.list != nil && old.Constant != "" {
		if number, exists := l.list.Number(old.Constant); exists {
			return l.list.Name(number) == l.Constant
		}
	}
	return l.Text == old.Text
}

// FirstLost describes the first recorded leaf that is not among today's, or returns
// "". A leaf whose path is gone may be at any path that is new.
func (old Leaves) FirstLost(now Leaves) string {
	for _, path := range slices.Sorted(maps.Keys(old)) {
		was, name := old[path], "its "+cmp.Or(path, "value")
		leaf, found := now[path]
		if found && !leaf.matches(was) {
			return fmt.Sprintf("%s was saved as %v and loads as %v", name, was, leaf)
		}
		for other, leaf := range now {
			_, isOld := old[other]
			found = found || !isOld && leaf.matches(was)
		}
		if !found {
			return fmt.Sprintf("%s was saved as %v, and no field gets that value", name, was)
		}
	}
	return ""
}

func (l Leaf) String() string {
	if l.Constant != "" {
		return l.Constant + " (" + l.Text + ")"
	}
	return l.Text
}

// mostVisits bounds the work on a value that leads to much more, such as a texture.
const mostVisits = 2000

var timeType = reflect.TypeFor[time.Time]()

// Read returns the leaves of what pointer points to. Unexported fields count in the
// game's own types, but not in a library's, whose insides may change freely.
func Read(pointer any, source *constants.Source) Leaves {
	r := reader{source: source, leaves: Leaves{}, seen: map[uintptr]bool{}}
	r.visit("", reflect.ValueOf(pointer).Elem())
	return r.leaves
}

// isOpen reports whether a field of t is read, and set in a sample.
func isOpen(t reflect.Type, f reflect.StructField, source *constants.Source) bool {
	return f.IsExported() || t.Name() == "" || source.Owns(t)
}

type reader struct {
	source *constants.Source
	leaves Leaves
	seen   map[uintptr]bool // the pointers that lead to what is being visited
	visits int
}

func (r *reader) visit(path string, v reflect.Value) {
	r.visits++
	if !v.IsValid() || r.visits > mostVisits {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !r.seen[v.Pointer()] {
			r.seen[v.Pointer()] = true
			r.visit(path, v.Elem())
			delete(r.seen, v.Pointer())
		}
	case reflect.Interface:
		r.visit(path, v.Elem())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			r.visit(fmt.Sprintf("%s[%d]", path, i), v.Index(i))
		}
	case reflect.Map:
		r.entries(path, v)
	case reflect.Struct:
		r.fields(path, v)
	case reflect.Func, reflect.Chan, reflect.UnsafePointer, reflect.Uintptr:
	default:
		r.add(path, r.leaf(v), v.IsZero())
	}
}

func (r *reader) add(path string, leaf Leaf, isZero bool) {
	leaf.IsZero = isZero && leaf.Constant == ""
	r.leaves[strings.TrimPrefix(path, ".")] = leaf
}

func (r *reader) fields(path string, v reflect.Value) {
	v = open(v)
	if v.Type().ConvertibleTo(timeType) && v.CanInterface() {
		t := v.Convert(timeType).Interface().(time.Time)
		r.add(path, Leaf{Text: t.UTC().Format(time.RFC3339Nano)}, t.IsZero())
		return
	}
	for f, field := range v.Fields() {
		if isOpen(v.Type(), f, r.source) {
			r.visit(path+"."+f.Name, open(field))
		}
	}
}

// entries names each entry by its key, and so takes no account of their order.
func (r *reader) entries(path string, v reflect.Value) {
	if v.Len() > mostVisits/10 { // which of them fit the bound would be left to chance
		r.add(path+".len", Leaf{Text: strconv.Itoa(v.Len())}, false)
		return
	}
	for key, item := range v.Seq2() {
		if key.Kind() == reflect.Pointer { // an address is different each time
			return
		}
		name := r.leaf(key)
		entry := path + "[" + cmp.Or(name.Constant, name.Text) + "]"
		r.add(entry+".key", name, false)
		r.visit(entry, item)
	}
}

// leaf calls none of the value's methods, and writes 3 and 3.0 alike.
func (r *reader) leaf(v reflect.Value) Leaf {
	switch list := r.source.OfType(v.Type()); {
	case v.CanInt():
		return Leaf{Text: strconv.FormatInt(v.Int(), 10), Constant: list.Name(v.Int()), list: list}
	case v.CanUint():
		return Leaf{Text: strconv.FormatUint(v.Uint(), 10), Constant: list.Name(int64(v.Uint())), list: list}
	case v.CanFloat():
		return Leaf{Text: strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())}
	case v.Kind() == reflect.String:
		return Leaf{Text: strconv.Quote(v.String())}
	case v.Kind() == reflect.Bool:
		return Leaf{Text: strconv.FormatBool(v.Bool())}
	}
	var parts []string // of a struct or an array that is a map's key
	if v.Kind() == reflect.Struct {
		for _, field := range v.Fields() {
			parts = append(parts, r.leaf(field).Text)
		}
	} else if v.Kind() == reflect.Array {
		for _, item := range v.Seq2() {
			parts = append(parts, r.leaf(item).Text)
		}
	}
	return Leaf{Text: strings.Join(parts, ", ")}
}

// open lifts reflection's ban on an unexported field, where that has an address.
func open(v reflect.Value) reflect.Value {
	if !v.CanAddr() {
		return v
	}
	return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
}
