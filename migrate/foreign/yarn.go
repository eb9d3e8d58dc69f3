package foreign

import (
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/value"
)

// yarnColumn is one pair of Yarn Spinner's parallel arrays.
type yarnColumn struct {
	keys, values string
	holds        coerce.Type
	kind         jsonfile.Kind // of that type in JSON
}

var yarnColumns = []yarnColumn{
	{"floatKeys", "floatValues", coerce.Float, jsonfile.Number},
	{"stringKeys", "stringValues", coerce.String, jsonfile.String},
	{"boolKeys", "boolValues", coerce.Bool, jsonfile.Bool},
}

func isYarn(root *jsonfile.Node) bool {
	return slices.ContainsFunc(yarnColumns, func(c yarnColumn) bool {
		return member(root, c.keys) != nil && member(root, c.values) != nil
	})
}

func (r *reader) yarn(root *jsonfile.Node) error {
	if !isYarn(root) {
		return faultAt(root, `not a Yarn Spinner save: it needs "floatKeys" and "floatValues", or the same for string or bool`)
	}
	rest := *root
	rest.Items = slices.Clone(root.Items)
	for _, c := range yarnColumns {
		if err := r.yarnColumn(root, c); err != nil {
			return err
		}
		rest.Items = slices.DeleteFunc(rest.Items, func(n jsonfile.Node) bool { return n.Key == c.keys || n.Key == c.values })
	}
	// Games often keep fields of their own beside Yarn's.
	return r.nest("", &rest)
}

func (r *reader) yarnColumn(root *jsonfile.Node, c yarnColumn) error {
	keys, values := member(root, c.keys), member(root, c.values)
	switch {
	case keys == nil && values == nil:
		return nil
	case keys == nil || values == nil || keys.Kind != jsonfile.Array || values.Kind != jsonfile.Array:
		return faultAt(root, "%q and %q must both be lists", c.keys, c.values)
	case len(keys.Items) != len(values.Items):
		return faultAt(values, "%q has %d entries but %q has %d", c.keys, len(keys.Items), c.values, len(values.Items))
	}
	for i, key := range keys.Items {
		if key.Kind != jsonfile.String {
			return faultAt(&key, "a name in %q must be text, not %v", c.keys, key.Kind)
		}
		name, value := keySegment(strings.TrimPrefix(key.Text, "$")), values.Items[i]
		if strings.HasPrefix(name, "Yarn.Internal.") && r.shapes.typeOf(name) == 0 {
			r.leaveOut(name, "Yarn Spinner's own; declare it to keep it")
			continue
		}
		// The array says what type it is, however it is written; but an int's
		// digits must not pass through a float.
		wantsInt := c.holds == coerce.Float && value.Kind == jsonfile.Number && r.shapes.typeOf(name) == coerce.Int
		if value.Kind != jsonfile.Null && !wantsInt {
			v, err := coerce.To(c.holds, value.Any())
			if err != nil {
				return faultAt(&value, "%q in %q: %v", key.Text, c.values, err)
			}
			value.Kind = c.kind
			value.Text = textOf(v)
		}
		if err := r.walk(name, &value); err != nil {
			return err
		}
	}
	return nil
}

// textOf returns the bare text of a scalar.
func textOf(scalar coerce.Value) string {
	text, _ := coerce.To(coerce.String, scalar)
	return value.Value(text).Text()
}
