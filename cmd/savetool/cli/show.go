package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/kept"
	"github.com/carryover-go/carryover/internal/parts"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func (a *app) showCommand() *cobra.Command {
	return a.readingCommand(&cobra.Command{
		Use:     "show FILE SLOT",
		Short:   "Print a slot's variables as they are stored",
		Long:    "Print a slot's variables as they are stored. It needs no declarations. For a portable snapshot, in bytes or as text, leave SLOT out; - reads one from standard input.",
		Example: "  savetool show saves.db slot1\n  savetool show saves.db slot1 --revision 4 --json",
	}, a.show)
}

// mostPartsShown is the number of parts above which a table gives only their count.
const mostPartsShown = 100

func (a *app) show(s stored) error {
	isShown := func(variable string) bool { return a.json || len(s.unread[variable]) <= mostPartsShown }
	s, err := a.readParts(s, func(variable string, _ parts.Entry) bool { return isShown(variable) })
	if err != nil {
		return err
	}
	sizes := map[string]int{}
	for _, name := range s.snap.AttachmentNames() {
		data, _ := s.snap.Attachment(name)
		sizes[name] = len(data)
	}
	trees := unfold(new(value.Objects), s.snap)
	if err := value.CheckReferenceSize(trees); err != nil {
		return err
	}
	if a.json {
		return a.showJSON(s, trees, sizes)
	}
	a.printf("%s", s.title())
	if labels := s.snap.Labels(); len(labels) > 0 {
		a.printf("labels: %s", labelsText(labels))
	}
	for _, name := range s.snap.AttachmentNames() {
		a.printf("attachment: %s (%s)", name, plural(sizes[name], "byte"))
	}
	t := newTable("  ", "NAME", "TYPE", "VALUE")
	for _, v := range trees {
		typeName := v.Value.Shape().String()
		if s.snap.Undeclared(v.Name) {
			typeName += " (undeclared)"
		}
		if isShown(v.Name) {
			addTree(t, v.Name, typeName, v.Value)
		} else {
			t.add(plain, v.Name, typeName, plural(len(s.unread[v.Name]), "part"))
		}
	}
	a.printTable(t)
	return nil
}

// unfold returns a save's variables as trees, with each shared object at one place.
func unfold(targets *value.Objects, snap snapshot.Snapshot) []value.Variable {
	var vars []value.Variable
	for name, v := range snap.All() {
		vars = append(vars, value.Variable{Name: name, Value: value.Value(v)})
	}
	return targets.Unfold(vars)
}

// addTree gives a nested value that is too long for one line a row for each part.
func addTree(t *table, name, typeName string, variable value.Value) {
	const longest, deepest = 60, 20
	isInside := false // the walk is at the content of the value in the last row
	value.Walk(nil, variable, func(path paths.Path, v value.Value) bool {
		inner, wasInside := v.Content(), isInside
		isInside = v.Kind() != inner.Kind()
		if wasInside {
			return true
		}
		if len(path) > 0 {
			name = strings.Repeat("  ", len(path)) + shorten(path[len(path)-1:].String(), longest)
			typeName = v.Shape().String()
		}
		isRow := len(path) == deepest || len(path) == 0 && v.Shape().Type != shape.Other || inner.IsZero() || inner.Kind().IsScalar() ||
			(inner.Kind() == shape.List || inner.Kind() == shape.Array) && inner.Shape().Elem.Kind.IsScalar()
		_, _, isReference := v.Link()
		if v.Shape().Via == shape.Unknown && !isReference {
			t.add(plain, name, typeName, kept.Describe(v.Text()))
			return false
		}
		// The bytes of an Unknown say nothing to a person, so each gets a row.
		isShort := v.Size() <= longest && len(v.String()) <= longest && !keepsAnything(v)
		if isRow || isReference || isShort {
			t.add(plain, name, typeName, v.String())
			isInside = false
			return false
		}
		summary := ""
		if inner.Kind() != shape.Record && inner.Kind() != shape.Union {
			summary = plural(inner.Len(), "item")
		}
		t.add(plain, name, typeName, summary)
		return true
	})
}

func keepsAnything(v value.Value) bool {
	return v.Shape().HoldsUnknown() && strings.Contains(v.Packed(), kept.Magic)
}

func (a *app) showJSON(s stored, trees []value.Variable, attachments map[string]int) error {
	values, types, undeclared := map[string]coerce.Value{}, map[string]string{}, []string{}
	for _, v := range trees {
		values[v.Name], types[v.Name] = coerce.Value(v.Value), v.Value.Shape().String()
		if s.snap.Undeclared(v.Name) {
			undeclared = append(undeclared, v.Name)
		}
	}
	return a.printJSON(struct {
		Slot        string                  `json:"slot"`
		Revision    uint64                  `json:"revision"`
		Game        string                  `json:"game"`
		Version     int                     `json:"version"`
		Labels      map[string]string       `json:"labels"`
		Variables   map[string]coerce.Value `json:"variables"`
		Types       map[string]string       `json:"types"`
		Undeclared  []string                `json:"undeclared"`
		Attachments map[string]int          `json:"attachment_sizes"`
	}{s.slot, s.revision, s.snap.Game(), s.snap.Version(), s.snap.Labels(), values, types, undeclared, attachments})
}
