package foreign

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/shape"
)

// InferNested is [Infer] for saves with structure. Each top-level key is one
// variable, which may hold records, lists of them, maps where the keys are ids,
// optionals where a value is null or missing, and any where values differ.
func InferNested(saves map[string][]byte) ([]byte, error) {
	sources, err := parseAll(saves)
	if err != nil {
		return nil, err
	}
	var roots []*jsonfile.Node
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		root := sources[name].root
		if root == nil || isInk(root) || isYarn(root) {
			return inferFlat(sources) // these say for themselves what their variables are
		}
		if isOneValue(root) {
			root.Key = topList
			root = &jsonfile.Node{Kind: jsonfile.Object, Items: []jsonfile.Node{*root}}
		}
		roots = append(roots, root)
	}
	names, values := gather(roots)
	vars, shapes := make([]shape.Member, len(names)), make([]*shape.Shape, len(names))
	for i, name := range names {
		shapes[i] = inferShape(values[name])
		if vars[i] = (shape.Member{Name: keySegment(name), Shape: shapes[i]}); !slices.ContainsFunc(values[name], hasContent) {
			vars[i].Description = guessed
		}
	}
	if err := resolve(shapes...); err != nil {
		return nil, err
	}
	return declarations("", 1, 0, vars), nil
}

func resolve(shapes ...*shape.Shape) error {
	if err := shape.Resolve(shapes...); err != nil {
		return fmt.Errorf("no declarations hold these saves: %w", err)
	}
	return nil
}

func hasContent(n *jsonfile.Node) bool { return isScalar(n) || len(n.Items) > 0 }

// gather returns the keys of objects in the order first met, and the values of each.
func gather(objects []*jsonfile.Node) (keys []string, values map[string][]*jsonfile.Node) {
	values = map[string][]*jsonfile.Node{}
	for _, item := range itemsOf(objects) {
		if values[item.Key] == nil {
			keys = append(keys, item.Key)
		}
		values[item.Key] = append(values[item.Key], item)
	}
	return keys, values
}

func itemsOf(nodes []*jsonfile.Node) (items []*jsonfile.Node) {
	for _, n := range nodes {
		for i := range n.Items {
			items = append(items, &n.Items[i])
		}
	}
	return items
}

// inferShape returns the narrowest shape that holds every one of nodes.
func inferShape(nodes []*jsonfile.Node) *shape.Shape {
	present := slices.DeleteFunc(slices.Clone(nodes), isNull)
	if len(present) == 0 {
		return shape.Any.Shape()
	}
	// An empty table may be written either way, so a full one says which it is.
	kind := present[max(0, slices.IndexFunc(present, hasContent))].Kind
	s := shape.Any.Shape()
	switch {
	case slices.ContainsFunc(present, func(n *jsonfile.Node) bool { return n.Kind != kind && (hasContent(n) || kind < jsonfile.Array) }):
	case kind == jsonfile.Bool:
		s = shape.Bool.Shape()
	case kind == jsonfile.String:
		s = shape.String.Shape()
	case kind == jsonfile.Number:
		s = inferNumber(present)
	case kind == jsonfile.Array:
		return &shape.Shape{Kind: shape.List, Elem: inferShape(itemsOf(present))} // which takes null as empty
	default:
		s = inferObject(present)
	}
	if len(present) < len(nodes) {
		return optional(s)
	}
	return s
}

func optional(s *shape.Shape) *shape.Shape {
	if s.Kind.IsNullable() || s.Kind == shape.List || s.Kind == shape.Map {
		return s
	}
	return &shape.Shape{Kind: shape.Optional, Elem: s}
}

func inferNumber(numbers []*jsonfile.Node) *shape.Shape {
	kinds := []shape.Kind{shape.Int, shape.Uint64, shape.Float, shape.Any}
	if slices.ContainsFunc(numbers, func(n *jsonfile.Node) bool { return strings.ContainsAny(n.Text, ".eE") }) {
		kinds = kinds[2:]
	}
	for _, kind := range kinds {
		if !slices.ContainsFunc(numbers, func(n *jsonfile.Node) bool { return !fits(n, kind) }) {
			return kind.Shape()
		}
	}
	return shape.String.Shape() // which holds any number exactly
}

// manyKeys is more than most structs have fields.
const manyKeys = 64

// hasMapKeys reports whether the keys of objects are data, and not the names of fields.
func hasMapKeys(objects []*jsonfile.Node) bool {
	keys, _ := gather(objects)
	items := itemsOf(objects)
	// Fields come again in object after object, and ids do not.
	scattered := len(keys) > 8 && len(objects) > 2 && len(items)*4 < len(keys)*len(objects)
	present := slices.DeleteFunc(items, isNull)
	alike := every(present, func(n *jsonfile.Node) bool { return n.Kind == present[0].Kind })
	return every(keys, isID) || alike && (scattered || len(keys) > manyKeys)
}

func inferObject(objects []*jsonfile.Node) *shape.Shape {
	keys, values := gather(objects)
	items := itemsOf(objects)
	if hasMapKeys(objects) || !every(keys, func(key string) bool { return limit.CheckName(key) == nil }) {
		s := &shape.Shape{Kind: shape.Map, Key: shape.String.Shape(), Elem: inferShape(items)}
		if len(keys) > 0 && every(keys, isInt) {
			s.Key = shape.Int.Shape()
		}
		return s
	}
	record := &shape.Shape{Kind: shape.Record}
	for _, key := range keys {
		field := shape.Member{Name: key, Shape: inferShape(values[key])}
		if len(values[key]) < len(objects) {
			field.Shape = optional(field.Shape)
		}
		record.Members = append(record.Members, field)
	}
	return record
}

func isInt(key string) bool {
	n, err := strconv.ParseInt(key, 10, 64)
	return err == nil && strconv.FormatInt(n, 10) == key
}

// isID reports whether a key is a number, a date, coordinates, a hash or a UUID, or
// ends in a number as "item_1042" does.
func isID(key string) bool {
	const digits = "0123456789"
	numbers := len(strings.FieldsFunc(key, func(r rune) bool { return r < '0' || r > '9' }))
	letters := strings.ToLower(strings.Join(strings.FieldsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) }), ""))
	switch {
	case numbers == 0:
		return false
	case letters == "": // "12", "2026-03-01", "[0, 1]"
		return true
	case numbers > 1 && (strings.ContainsAny(key, ",;([{") || strings.Trim(letters, "xyz") == ""): // "Vector2(0, 1)", "3x4"
		return true
	case len(key) >= 16 && strings.Trim(strings.ToLower(key), digits+"abcdef-{}") == "":
		return true
	}
	return len(key)-len(strings.TrimRight(key, digits)) >= 3
}

// hasIDs reports whether n is an object whose keys are all ids.
func hasIDs(n *jsonfile.Node) bool {
	return isObject(n) && len(n.Items) > 0 && !slices.ContainsFunc(n.Items, func(item jsonfile.Node) bool { return !isID(item.Key) })
}
