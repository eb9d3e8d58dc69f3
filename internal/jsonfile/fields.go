package jsonfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/internal/limit"
)

// Reader takes typed fields out of JSON that a person wrote. It notes each
// fault and goes on, so that one run finds them all.
type Reader struct{ Faults []Error }

// Fail notes a fault.
//
//go:noinline
func (r *Reader) Fail(p Position, message string, args ...any) {
	r.Faults = append(r.Faults, Error{p, fmt.Sprintf(message, args...)})
}

// Is reports whether n is there and of that kind. Another kind is a fault.
func (r *Reader) Is(n *Node, kind Kind, what string) bool {
	if n != nil && n.Kind != kind {
		r.Fail(n.Pos, "%s must be %v, not %v", what, kind, n.Kind)
	}
	return n != nil && n.Kind == kind
}

// Object returns n's members by their known keys, or nil if n is no object.
// Letter case and spacing in a key make no difference.
func (r *Reader) Object(n *Node, what string, known ...string) map[string]*Node {
	if !r.Is(n, Object, what) {
		return nil
	}
	fields := make(map[string]*Node, len(known))
	for i := range n.Items {
		item := &n.Items[i]
		switch key := strings.ToLower(strings.Join(strings.Fields(item.Key), "")); {
		case !slices.Contains(known, key):
			r.Fail(item.KeyPos, "unknown key %q; %s takes %s", item.Key, what, strings.Join(known, ", "))
		case fields[key] != nil:
			r.Fail(item.KeyPos, "duplicate key %q; it is already on line %d", item.Key, fields[key].KeyPos.Line)
		default:
			fields[key] = item
		}
	}
	return fields
}

// Require reports whether the object n has a key. That it has not is a fault.
func (r *Reader) Require(n *Node, fields map[string]*Node, what, key string) bool {
	if fields[key] == nil {
		r.Fail(n.Pos, "%s needs %q", what, key)
	}
	return fields[key] != nil
}

// Name reads text that follows the rule for names. It returns "" after a fault.
func (r *Reader) Name(n *Node) string {
	if !r.Is(n, String, "a name") {
		return ""
	}
	return r.CheckName(n.Pos, n.Text)
}

// CheckName is Name for an object's key.
func (r *Reader) CheckName(p Position, name string) string {
	if err := limit.CheckName(name); err != nil {
		r.Fail(p, "%v", err)
		return ""
	}
	return name
}
