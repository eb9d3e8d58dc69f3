package value

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/carryover-go/carryover/internal/shape"
)

// PathToField extends a path by a name: Party, Party.HP or Party["odd.name"].
func PathToField(path, name string) string {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
	switch {
	case name == "" || strings.ContainsFunc(name, odd):
		return path + "[" + strconv.Quote(name) + "]"
	case path == "":
		return name
	}
	return path + "." + name
}

// PathToItem extends a path by a key that [Value.Items] yields. A number goes
// in brackets, and any other key is a name: its text, or else its JSON.
func PathToItem(path string, key Value) string {
	if key.shape.Base().IsInt() && key.Member() == "" {
		return path + "[" + key.ScalarText() + "]"
	}
	return PathToField(path, key.KeyText())
}

// KeyText is how a path spells a key.
func (v Value) KeyText() string {
	if v.shape.Kind.IsScalar() {
		return v.ScalarText()
	}
	return string(v.AppendJSON(nil, Shown))
}

// Item returns the field, variant, element or entry that one step of a path
// names, looking through optionals and anys. It is absent if there is none.
func (v Value) Item(name string) Value {
	for v.Kind() != shape.Union && v.Kind().IsNullable() {
		v = v.Inner()
	}
	if v.Kind() == shape.Union && v.Member() == name {
		return v.Inner()
	}
	for key, item := range v.Items() {
		if key.KeyText() == name {
			return item
		}
	}
	return Value{}
}
