package formula

import (
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/shape"
)

const ruleNames = `"sum", "min", "max", "any", "all", "join", "first" or "last"`

var rules = []any{"sum", "min", "max", "any", "all", "join", "first", "last"}

// isRule reports whether v names a way to merge two values that land on one key.
func isRule(v any) bool { return slices.Contains(rules, v) }

func combine(rule string, a, b any) (any, error) {
	x, _ := a.(*collection)
	y, _ := b.(*collection)
	switch both := kindsOf(a, b); {
	case rule == "first":
		return a, nil
	case rule == "last":
		return b, nil
	case both == listKind && rule == "join":
		return concat(x.opened(), y.opened()), nil
	case both == boolKind && (rule == "any" || rule == "all"):
		if decisive := rule == "any"; a.(bool) == decisive {
			return a, nil
		}
		return b, nil
	case both == mapKind && !comparedByIdentity(x, y):
		return combineFields(rule, x.opened(), y.opened())
	case both&^numberKind != 0:
	case rule == "sum":
		return arithmetic(a, '+', b)
	case rule == "min", rule == "max":
		return extreme(rule, a, b)
	}
	return nil, mismatch("%s cannot merge %s with %s", rule, a, b)
}

// combineFields merges two records field by field. Where the rule has no
// meaning for a field, the two must be equal.
func combineFields(rule string, a, b *collection) (any, error) {
	out := &collection{isMap: true}
	for i, key := range a.keys {
		if _, inBoth := b.lookup(key); !inBoth {
			out.add(key, a.items[i])
		}
	}
	for i, key := range b.keys {
		second := b.items[i]
		first, inBoth := a.lookup(key)
		if !inBoth {
			out.add(key, second)
			continue
		}
		merged, err := combine(rule, first, second)
		if isMismatch(err) {
			if same, _ := equal(first, second); !same {
				return nil, refuse("in %s, %v", key, err) // other values may be equal, so it is no mismatch
			}
			merged = first
		} else if err != nil {
			return nil, err
		}
		out.add(key, merged)
	}
	return Collect(out.keys, out.items, true), nil
}

func keyOf(v any) (string, error) {
	key, ok := bare(v).(string)
	if !ok {
		return "", mismatch("a map's key must be text, not %s", v)
	}
	return key, nil
}

// newMap pairs keys with items. Items with one key are combined in the order
// given; with no rule they are an error.
func newMap(keys, items []any, elem coerce.Type, rule string) (_ any, err error) {
	texts := make([]string, len(keys))
	for i, key := range keys {
		texts[i], err = keyOf(key)
		if err != nil {
			return nil, err
		}
	}
	m := &collection{isMap: true, elem: elem}
	for _, i := range stableOrder(len(texts), func(i, j int) int { return strings.Compare(texts[i], texts[j]) }) {
		key, item, last := texts[i], items[i], len(m.keys)-1
		if last < 0 || m.keys[last] != key {
			m.add(key, item)
			continue
		}
		if rule == "" {
			return nil, refuse("the map would have the key %s twice", key)
		}
		held := &m.items[last]
		m.noteDiscarded(rule, key, *held, item)
		*held, err = combine(rule, *held, item)
		if err != nil {
			return nil, err
		}
	}
	return m.measured(), nil
}

// Discarded is a value that the rule "first" or "last" gave up for another.
type Discarded struct {
	Rule, Key string
	Value     Datum
}

func (c *collection) noteDiscarded(rule, key string, first, last Datum) {
	if rule != "first" && rule != "last" {
		return
	}
	if same, _ := equal(first, last); same {
		return
	}
	lost := Discarded{rule, key, last}
	if rule == "last" {
		lost.Value = first
	}
	c.discarded = append(c.discarded, lost)
}

// collect takes over what the function that made a result has discarded.
func (e *evaluation) collect(result Datum) {
	if c, ok := result.(*collection); ok && c.discarded != nil {
		e.discarded = append(e.discarded, c.discarded...)
		c.discarded = nil
	}
}

// mapLiteral takes keys and items in turn.
func mapLiteral(c *call) (any, error) {
	var keys, items collection
	for i, arg := range c.all {
		if i%2 == 0 {
			keys.add("", arg)
		} else {
			items.add("", arg)
		}
	}
	return newMap(keys.items, items.items, 0, "")
}

// field is a.name. Unlike a["name"], it is missing as a variable is, so a step skips it.
func field(c *call) (any, error) {
	m, name := c.collection(0), c.text(1)
	item, found := m.lookup(name)
	if item != nil {
		return item, nil
	}
	return nil, &absence{variable: name, inMap: found || m.source.Content().Kind() != shape.Record}
}

func keysOrValues(c *call) (any, error) {
	m := c.collection(0)
	if c.op == "keys" {
		return textList(m.keys), nil
	}
	return newList(m.items, m.elem), nil
}

func merge(c *call) (any, error) {
	a, b := c.collection(0), c.collection(1)
	keys, values := concat(textList(a.keys), textList(b.keys)), concat(a, b)
	return newMap(keys.items, values.items, values.elem, c.text(2))
}

// rename is rename and renamePrefix. It renames one id, a list's ids or a map's keys.
func rename(c *call) (any, error) {
	of, table, rule := c.collection(0), c.collection(1), c.text(2)
	if table == nil {
		rule = c.text(3)
	}
	ids := c.args[:1]
	switch {
	case of != nil && of.isMap:
		ids = textList(of.keys).items
	case rule != "":
		return nil, mismatch("rename merges only a map's keys, and was given %s", c.args[0])
	case of != nil:
		ids = of.items
	}
	renamed := make([]any, len(ids))
	var size int64 // checked early: sorting many long keys is slow
	for i, id := range ids {
		key, isText := bare(id).(string)
		if n, isInt := id.(int64); isInt {
			key = strconv.FormatInt(n, 10)
		} else if !isText {
			return nil, mismatch("rename needs ids that are text or ints, not %s", id)
		}
		if table != nil {
			if to, found := table.lookup(key); found {
				id = to
			}
		} else if rest, found := strings.CutPrefix(key, c.text(1)); found {
			id = c.text(2) + rest
		}
		renamed[i] = id
		size += sizeOf(id)
		if size > maxSteps {
			return nil, errTooMuchRun
		}
	}
	switch {
	case of == nil:
		return renamed[0], nil
	case of.isMap:
		return newMap(renamed, of.items, of.elem, rule)
	}
	return newList(renamed, of.elem), nil
}
