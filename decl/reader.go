package decl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/limit"
)

// reader takes typed fields out of JSON. It notes each fault and goes on, so
// that one run finds them all.
type reader struct {
	file     string
	problems []Problem
}

func (r *reader) position(p jsonfile.Position) Position { return Position{r.file, p.Line, p.Column} }

func (r *reader) fail(p jsonfile.Position, message string, args ...any) {
	r.problems = append(r.problems, Problem{r.position(p), fmt.Sprintf(message, args...)})
}

func (r *reader) is(n *jsonfile.Node, kind jsonfile.Kind, what string) bool {
	if n.Kind != kind {
		r.fail(n.Pos, "%s must be %v, not %v", what, kind, n.Kind)
	}
	return n.Kind == kind
}

// object returns n's members by their known keys, or nil if n is no object.
func (r *reader) object(n *jsonfile.Node, what string, known ...string) map[string]*jsonfile.Node {
	if !r.is(n, jsonfile.Object, what) {
		return nil
	}
	fields := make(map[string]*jsonfile.Node, len(known))
	for i := range n.Items {
		item := &n.Items[i]
		switch key := strings.ToLower(strings.Join(strings.Fields(item.Key), "")); {
		case !slices.Contains(known, key):
			r.fail(item.KeyPos, "unknown key %q; %s takes %s", item.Key, what, strings.Join(known, ", "))
		case fields[key] != nil:
			r.fail(item.KeyPos, "duplicate key %q; it is already on line %d", item.Key, fields[key].KeyPos.Line)
		default:
			fields[key] = item
		}
	}
	return fields
}

func (r *reader) require(n *jsonfile.Node, fields map[string]*jsonfile.Node, what, key string) bool {
	if fields[key] == nil {
		r.fail(n.Pos, "%s needs %q", what, key)
	}
	return fields[key] != nil
}

// name returns "" after a fault.
func (r *reader) name(n *jsonfile.Node) string {
	if !r.is(n, jsonfile.String, "a name") {
		return ""
	}
	return r.checkName(n.Pos, n.Text)
}

func (r *reader) checkName(p jsonfile.Position, name string) string {
	if err := limit.CheckName(name); err != nil {
		r.fail(p, "%v", err)
		return ""
	}
	return name
}

// version returns 0 after a fault.
func (r *reader) version(n *jsonfile.Node) int {
	version, ok := n.Int()
	if !ok || version < 1 || version > limit.Version {
		r.fail(n.Pos, "a version is a whole number from 1 to %d: a count of changes to the variables, not a release name", limit.Version)
		return 0
	}
	return version
}
