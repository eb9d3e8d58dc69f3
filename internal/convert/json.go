package convert

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/deep"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/value"
)

// ParseJSON returns the text that a JSON marshaler wrote as an any. It reports false
// if an any could not hold all of it exactly.
func ParseJSON(text string) (value.Value, bool) {
	tree, ok := decodeJSON(text)
	if !ok {
		return value.Value{}, false
	}
	b, ok := appendTree(nil, tree)
	return value.Packed(shape.Any.Shape(), string(b)), ok
}

// decodeJSON is json.Unmarshal into an any, but keeps each number as a json.Number.
func decodeJSON(text string) (tree any, ok bool) {
	data := []byte(text)
	if !json.Valid(data) { // This also bounds the depth, which hujson does not.
		return nil, false
	}
	parsed, err := hujson.Parse(data)
	return treeOf(parsed.Value), err == nil
}

func treeOf(v hujson.ValueTrimmed) any {
	switch v := v.(type) {
	case *hujson.Array:
		list := make([]any, len(v.Elements))
		for i := range list {
			list[i] = treeOf(v.Elements[i].Value)
		}
		return list
	case *hujson.Object:
		object := make(map[string]any, len(v.Members))
		for i := range v.Members {
			member := &v.Members[i]
			object[member.Name.Value.(hujson.Literal).String()] = treeOf(member.Value.Value)
		}
		return object
	case hujson.Literal:
		switch v.Kind() {
		case 't', 'f':
			return v.Bool()
		case '0':
			return json.Number(v)
		case '"':
			return v.String()
		}
	}
	return nil
}

// appendTree appends decoded JSON as an any. A number that it cannot hold is written as text.
func appendTree(b []byte, tree any) (_ []byte, isExact bool) {
	isExact = true
	var ok bool
	switch tree := tree.(type) {
	case bool:
		b = pack.AppendBool(b, tree)
	case string:
		b = pack.AppendText(b, tree)
	case json.Number:
		if number, ok := AnyNumber(string(tree)); ok {
			return number.Append(b), true
		}
		return pack.AppendText(b, string(tree)), false
	case []any:
		b = pack.AppendList(b, len(tree))
		for _, item := range tree {
			b, ok = appendTree(b, item)
			isExact = isExact && ok
		}
	case map[string]any:
		b = pack.AppendMap(b, len(tree))
		for _, key := range sorts.Keys(tree) {
			b, ok = appendTree(pack.AppendText(b, key), tree[key])
			isExact = isExact && ok
		}
	default:
		b = pack.AppendNil(b)
	}
	return b, isExact
}

// isInStoredAny reports whether p reads JSON that another program wrote, and no step has changed.
func (p *place) isInStoredAny() bool {
	if !p.json || p.from.Kind.IsDynamic() {
		return false
	}
	for !p.from.Kind.IsDynamic() {
		p = p.parent
	}
	return p.from.Kind == shape.Any
}

// unmarshal gives such JSON to a Go type that has only an unmarshaler, as encoding/json
// would. done is false if the type does not read that kind of JSON.
func (p *place) unmarshal(b []byte, data string) (_ []byte, rest string, _ Outcome, done bool) {
	v, rest := p.read(data)
	packed, err := p.to.FromJSON(string(v.AppendJSON(nil, value.Shown)))
	if err != nil {
		p.run.detail = err.Error
		return b, "", Misfit, true
	}
	return pack.AppendPacked(b, packed), rest, Kept, packed != ""
}

// jsonKey is a key that only one of two JSON values has.
type jsonKey struct {
	place  *place
	index  []int          // of each list on the way
	holder map[string]any // in the stored value
	name   string
	value  any
}

// jsonReview compares stored JSON with what today's Go type makes of it.
type jsonReview struct {
	unwritten []*jsonKey // in the save, and not written today
	missing   []*jsonKey // not in the save, and written today as a zero; the value is the default
}

// reviewJSON reports the keys of a JSON marshaler's text that its type no longer reads, and
// returns the text with defaults for the keys that it has gained.
//
// The type is known only by what it does, so this has it read the text and write it again.
// A key that it writes even when it is zero cannot have been left out by omitempty, so
// the save's version did not have it.
func (p *place) reviewJSON(text string) string {
	again, ok := p.rewrite(text)
	if !ok || again == text {
		return text
	}
	stored, _ := decodeJSON(text)
	today, _ := decodeJSON(again)
	usual, _ := pack.Text(string(p.appendDefault(nil)))
	defaults, _ := decodeJSON(usual)
	var r jsonReview
	r.compare(p, nil, stored, today, defaults)

	changed := false
	for _, key := range p.unread(stored, r.unwritten) {
		key.locate().report(change.Dropped, string(key.packed()), nil, "the type no longer reads it")
		changed = true
	}
	if changed {
		text = again
	}
	changed = false
	for _, key := range r.missing {
		key.locate().report(change.Added, "", key.packed(), "not in the save")
		if !isZeroJSON(key.value) {
			key.holder[key.name], changed = key.value, true
		}
	}
	if !changed {
		return text
	}
	if filled, ok := p.rewriteTree(stored); ok {
		return filled
	}
	return text
}

func (p *place) rewrite(text string) (string, bool) {
	packed, err := p.to.Recode(shape.JSON.Shape(), value.String(text).Packed())
	if err != nil {
		return "", false
	}
	text, _ = pack.Text(packed)
	return text, true
}

func (p *place) rewriteTree(tree any) (string, bool) {
	text, err := json.Marshal(tree)
	if err != nil {
		return "", false
	}
	return p.rewrite(string(text))
}

// rewriteWithout returns what the type makes of the stored value if that lacks some keys.
func (p *place) rewriteWithout(stored any, keys []*jsonKey) any {
	for _, key := range keys {
		delete(key.holder, key.name)
	}
	text, _ := p.rewriteTree(stored)
	for _, key := range keys {
		key.holder[key.name] = key.value
	}
	tree, _ := decodeJSON(text)
	return tree
}

// unread returns the keys without which the type makes the same of the stored value. One
// that it no longer writes may still be read, as an old name is by a careful unmarshaler.
func (p *place) unread(stored any, keys []*jsonKey) []*jsonKey {
	if len(keys) == 0 {
		return nil
	}
	whole := p.rewriteWithout(stored, nil)
	if deep.Equal(p.rewriteWithout(stored, keys), whole) {
		return keys
	}
	// Each place is tried once, for all the elements that have it.
	const mostTries = 64
	byPlace := map[*place][]*jsonKey{}
	for _, key := range keys {
		byPlace[key.place] = append(byPlace[key.place], key)
	}
	var unread []*jsonKey
	tries := 0
	for _, key := range keys {
		if group := byPlace[key.place]; group != nil && tries < mostTries {
			tries++
			delete(byPlace, key.place)
			if deep.Equal(p.rewriteWithout(stored, group), whole) {
				unread = append(unread, group...)
			}
		}
	}
	return unread
}

func (r *jsonReview) compare(p *place, index []int, stored, today, defaults any) {
	switch stored := stored.(type) {
	case []any:
		if today, _ := today.([]any); len(today) == len(stored) {
			for i := range stored {
				r.compare(p.insideJSON(element, ""), append(slices.Clip(index), i), stored[i], today[i], nil)
			}
		}
	case map[string]any:
		today, isObject := today.(map[string]any)
		defaults, _ := defaults.(map[string]any)
		for _, name := range sorts.Keys(stored) {
			old := stored[name]
			switch now, isWritten := today[name]; {
			case isWritten && !deep.Equal(now, old):
				r.compare(p.insideJSON(named, name), index, old, now, defaults[name])
			case isObject && !isWritten && !isZeroJSON(old):
				r.unwritten = p.appendKey(r.unwritten, index, stored, name, old)
			}
		}
		for _, name := range sorts.Keys(today) {
			now := today[name]
			usual, hasDefault := defaults[name]
			if !hasDefault {
				usual = now
			}
			if _, isStored := stored[name]; !isStored && isZeroJSON(now) && !hasKeyLike(stored, name) {
				r.missing = p.appendKey(r.missing, index, stored, name, usual)
			}
		}
	}
}

// appendKey appends a key of the object at p.
//
//go:noinline
func (p *place) appendKey(keys []*jsonKey, index []int, holder map[string]any, name string, value any) []*jsonKey {
	return append(keys, &jsonKey{p.insideJSON(named, name), index, holder, name, value})
}

// hasKeyLike matches keys as encoding/json does, in any letter case.
func hasKeyLike(object map[string]any, name string) bool {
	for key := range object {
		if strings.EqualFold(key, name) {
			return true
		}
	}
	return false
}

func isZeroJSON(tree any) bool {
	switch tree := tree.(type) {
	case json.Number:
		f, err := strconv.ParseFloat(string(tree), 64)
		return err == nil && f == 0
	case []any:
		return len(tree) == 0
	case map[string]any:
		for _, item := range tree {
			if !isZeroJSON(item) {
				return false
			}
		}
		return true
	}
	return tree == nil || tree == false || tree == ""
}

// insideJSON returns the place of a key, or of each element, in the text at p.
func (p *place) insideJSON(role role, name string) *place {
	id := strconv.Itoa(int(role)) + name
	inner := p.extras[id]
	if inner == nil {
		inner = p.child(role, name, -1, shape.Any.Shape(), shape.Any.Shape())
		inner.outermost, inner.firsts = inner, inner // It is no level of a recursive shape.
		p.addExtra(id, inner)
	}
	return inner
}

// locate returns the key's place, with each list on the way at the key's element.
//
//go:noinline
func (k *jsonKey) locate() *place {
	for p, index := k.place, k.index; len(index) > 0; p = p.parent {
		if p.role == element {
			p.key, index = value.Int(int64(index[len(index)-1])), index[:len(index)-1]
		}
	}
	return k.place
}

func (k *jsonKey) packed() []byte {
	b, _ := appendTree(nil, k.value)
	return b
}
