package formula

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/shape"
)

const ruleNames = `"sum", "min", "max", "any", "all", "join", "first" or "last"`

// isRule reports whether v names a way to merge two values that land on one key.
func isRule(v any) bool {
	return slices.Contains([]any{"sum", "min", "max", "any", "all", "join", "first", "last"}, v)
}

func combine(rule string, a, b any) (any, error) {
	switch both := kindOf(a) | kindOf(b); {
	case rule == "first":
		return a, nil
	case rule == "last":
		return b, nil
	case rule == "join" && both == listKind:
		return concat(a.(*collection).opened(), b.(*collection).opened()), nil
	case rule == "any" && both == boolKind:
		return a.(bool) || b.(bool), nil
	case rule == "all" && both == boolKind:
		return a.(bool) && b.(bool), nil
	case both == mapKind && !comparedByIdentity(a.(*collection), b.(*collection)):
		return combineFields(rule, a.(*collection).opened(), b.(*collection).opened())
	case both&^numberKind != 0:
	case rule == "sum":
		return arithmetic(a, "+", b)
	case rule == "min":
		return least([]any{a, b})
	case rule == "max":
		return greatest([]any{a, b})
	}
	return nil, mismatchf("%q cannot merge %s with %s", rule, describe(a), describe(b))
}

// combineFields merges two records field by field. Where the rule has no
// meaning for a field, the two must be equal.
func combineFields(rule string, a, b *collection) (any, error) {
	keys, items := slices.Clone(a.keys), slices.Clone(a.items)
	for i, key := range b.keys {
		at, found := slices.BinarySearch(a.keys, key)
		if !found {
			keys, items = append(keys, key), append(items, b.items[i])
			continue
		}
		merged, err := combine(rule, items[at], b.items[i])
		if _, inapt := errors.AsType[mismatch](err); inapt {
			if same, _ := equal(items[at], b.items[i]); same {
				continue
			}
			err = fmt.Errorf("in %s, %s", describe(key), err.Error()) // other values may be equal, so it is no mismatch
		}
		if items[at] = merged; err != nil {
			return nil, err
		}
	}
	return Collect(keys, items, true), nil
}

func keyOf(v any) (string, error) {
	key, ok := bare(v).(string)
	if !ok {
		return "", mismatchf("a map's key must be text, not %s", describe(v))
	}
	return key, nil
}

// newMap pairs keys with items. Items with one key are combined in the order
// given; with no rule they are an error.
func newMap(keys, items []any, elem coerce.Type, rule string) (any, error) {
	type pair struct {
		key  string
		item any
	}
	pairs := make([]pair, len(keys))
	for i := range keys {
		key, err := keyOf(keys[i])
		if err != nil {
			return nil, err
		}
		pairs[i] = pair{key, items[i]}
	}
	m := collection{isMap: true, elem: elem}
	for _, p := range stableSort(pairs, func(a, b pair) int { return cmp.Compare(a.key, b.key) }) {
		var err error
		switch last := len(m.keys) - 1; {
		case last < 0 || m.keys[last] != p.key:
			m.keys, m.items = append(m.keys, p.key), append(m.items, p.item)
		case rule == "":
			err = fmt.Errorf("the map would have the key %s twice", describe(p.key))
		default:
			m.noteDiscarded(rule, p.key, m.items[last], p.item)
			m.items[last], err = combine(rule, m.items[last], p.item)
		}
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
func mapLiteral(args []any) (any, error) {
	var keys, items []any
	for pair := range slices.Chunk(args, 2) {
		keys, items = append(keys, pair[0]), append(items, pair[1])
	}
	return newMap(keys, items, 0, "")
}

// field is a.name. Unlike a["name"], it is missing as a variable is, so a step skips it.
func field(args []any) (any, error) {
	m, name := args[0].(*collection), args[1].(string)
	item, found := m.lookup(name)
	if item != nil {
		return item, nil
	}
	return nil, &absence{variable: name, inMap: found || m.source.Content().Kind() != shape.Record}
}

func keys(args []any) (any, error) { return textList(args[0].(*collection).keys), nil }

func values(args []any) (any, error) {
	m := args[0].(*collection)
	return newList(m.items, m.elem), nil
}

// ruleOf returns the optional last argument, which is all that is left of a call's.
func ruleOf(rest []any) string {
	if len(rest) == 0 {
		return ""
	}
	return rest[0].(string)
}

func merge(args []any) (any, error) {
	a, b := args[0].(*collection), args[1].(*collection)
	keys := textList(slices.Concat(a.keys, b.keys)).items
	return newMap(keys, slices.Concat(a.items, b.items), cmp.Or(a.elem, b.elem), ruleOf(args[2:]))
}

func rename(args []any) (any, error) {
	table := args[1].(*collection)
	return renameBy(args[0], args[2:], func(id string) (Datum, bool) { return table.lookup(id) })
}

func renamePrefix(args []any) (any, error) {
	from, to := args[1].(string), args[2].(string)
	return renameBy(args[0], args[3:], func(id string) (Datum, bool) {
		rest, found := strings.CutPrefix(id, from)
		return to + rest, found
	})
}

// renameBy renames one id, a list's ids or a map's keys. rule has the optional last argument.
func renameBy(x Datum, rule []any, newID func(id string) (Datum, bool)) (any, error) {
	c, isCollection := x.(*collection)
	ids := []any{x}
	switch {
	case isCollection && c.isMap:
		ids = textList(c.keys).items
	case len(rule) > 0:
		return nil, mismatchf("rename merges only a map's keys, and was given %s", describe(x))
	case isCollection:
		ids = c.items
	}
	renamed := slices.Clone(ids)
	var size int64 // checked early: sorting many long keys is slow
	for i, id := range ids {
		if n, ok := id.(int64); ok {
			id = strconv.FormatInt(n, 10)
		}
		key, ok := bare(id).(string)
		if !ok {
			return nil, mismatchf("rename needs ids that are text or ints, not %s", describe(id))
		}
		if to, found := newID(key); found {
			renamed[i] = to
		}
		size += sizeOf(renamed[i])
		if size > maxSteps {
			return nil, errTooMuchRun
		}
	}
	switch {
	case !isCollection:
		return renamed[0], nil
	case c.isMap:
		return newMap(renamed, c.items, c.elem, ruleOf(rule))
	}
	return newList(renamed, c.elem), nil
}
