package value

import (
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
)

// RefKey is the key of the JSON object that stands for a reference.
const RefKey = "$ref"

// refStart is how that object begins, when it is packed.
const refStart = "\x81\xa4" + RefKey

// LinkNames has the kinds of link that the shape of a place does not imply.
var LinkNames = [...]string{pack.Home: "home", pack.Alias: "alias"}

// IsLikeRefKey reports whether a key is RefKey after any more dollar signs. The Graph
// view gives such a key one more, so that a user's own is not taken for a reference.
func IsLikeRefKey(key string) bool {
	return strings.HasSuffix(key, RefKey) && strings.TrimLeft(key, "$") == RefKey[1:]
}

func appendKey(b []byte, key string, view View) []byte {
	if view == Graph && IsLikeRefKey(key) {
		key = "$" + key
	}
	return pack.AppendText(b, key)
}

// ShowingLinks returns a table like t, in whose values a view calls show for each link.
//
//go:noinline
func (t *Objects) ShowingLinks(show func(b []byte, n int) []byte) *Objects {
	return &Objects{list: t.list, showLink: show}
}

// AppendObjectNumber shows a link by its object's number, where no path is at hand.
func AppendObjectNumber(b []byte, n int) []byte {
	return pack.AppendText(pack.AppendPacked(b, refStart), "#"+strconv.Itoa(n))
}

// appendLinked is AppendView for a value with links. It reports false if v is to be
// viewed as any other value is, part by part.
func (v Value) appendLinked(b []byte, view View) ([]byte, bool) {
	t := v.Objects()
	switch {
	case t.showLink != nil:
		_, n, ok := v.Link()
		if ok {
			b = t.showLink(b, n)
		}
		return b, ok
	case t.targets != nil:
		return v.appendReference(b, view)
	}
	trees := new(Objects).Unfold([]Variable{{Value: v}})
	if len(trees) == 1 {
		return trees[0].Value.AppendView(b, view), true
	}
	trees[0].Name = "$value"
	b = pack.AppendMap(b, len(trees))
	entries := make([]pack.Entry, len(trees))
	for i := range trees {
		tree, from := &trees[i], len(b)
		b = tree.Value.AppendView(pack.AppendText(b, tree.Name), view)
		entries[i] = pack.Entry{From: uint32(from), To: uint32(len(b))}
	}
	pack.SortMap(b, entries)
	return b, true
}

// appendReference writes {"$ref": path}. JSON has no mark for an optional, so the Graph
// view adds how many of those the reference is "inside", and what it stands "as".
func (v Value) appendReference(b []byte, view View) ([]byte, bool) {
	inside := 0
	for ; !v.IsReference(); inside++ {
		if v.Kind() != shape.Optional {
			return b, false
		}
		v = v.Inner()
	}
	kind, n := pack.LinkAt(v.text, 0)
	start := len(b)
	b = pack.AppendText(pack.AppendPacked(b, refStart), v.Objects().targets[n].text)
	if view == Graph && LinkNames[kind] != "" {
		b = pack.AppendText(pack.AppendText(b, "as"), LinkNames[kind])
		b[start]++
	}
	if view == Graph && inside > 0 {
		b = pack.AppendInt(pack.AppendText(b, "inside"), int64(inside))
		b[start]++
	}
	return b, true
}

// Unreferenced returns v if it has no references, and otherwise its JSON as an any, so
// that a part of an unfolded tree can be handed to users.
func (v Value) Unreferenced() Value {
	if v.Objects() == nil {
		return v
	}
	return Packed(shape.Any.Shape(), string(v.AppendView(nil, Stored)))
}
