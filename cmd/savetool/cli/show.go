package cli

import (
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

func (a *app) showCommand() *cobra.Command {
	return a.readingCommand(&cobra.Command{
		Use:     "show FILE SLOT",
		Short:   "Print a slot's variables as they are stored",
		Long:    "Print a slot's variables as they are stored. It needs no declarations. For a portable snapshot, in bytes or as text, leave SLOT out; - reads one from standard input.",
		Example: "  savetool show saves.db slot1\n  savetool show saves.db slot1 --revision 4 --json",
	}, a.show)
}

func (a *app) show(s stored) error {
	sizes := map[string]int{}
	for _, name := range s.snap.AttachmentNames() {
		data, _ := s.snap.Attachment(name)
		sizes[name] = len(data)
	}
	if a.json {
		return a.showJSON(s, sizes)
	}
	a.printf("%s", s.title())
	if labels := s.snap.Labels(); len(labels) > 0 {
		a.printf("labels: %s", labelsText(labels))
	}
	for _, name := range s.snap.AttachmentNames() {
		a.printf("attachment: %s (%s)", name, plural(sizes[name], "byte"))
	}
	t := newTable("  ", "NAME", "TYPE", "VALUE")
	for v := range s.snap.Variables() {
		typeName := v.Value.Shape().String()
		if v.Undeclared {
			typeName += " (undeclared)"
		}
		addTree(t, 0, v.Name, typeName, value.Value(v.Value))
	}
	a.printTable(t)
	return nil
}

// addTree gives a nested value that is too long for one line a row for each part.
func addTree(t *table, depth int, name, typeName string, v value.Value) {
	const longest, deepest = 60, 20
	name = strings.Repeat("  ", depth) + name
	inner := v
	for inner.Kind() == shape.Optional || inner.Kind() == shape.Any {
		inner = inner.Inner()
	}
	text := ""
	isRow := depth == deepest || depth == 0 && coerce.Value(v).Type() != coerce.Other || inner.IsZero() || inner.Kind().IsScalar() ||
		(inner.Kind() == shape.List || inner.Kind() == shape.Array) && inner.Shape().Elem.Kind.IsScalar()
	if isRow || v.Size() <= longest {
		text = v.String()
	}
	switch {
	case isRow, text != "" && len(text) <= longest:
		t.add(plain, name, typeName, text)
	case inner.Kind() == shape.Union:
		t.add(plain, name, typeName, "")
		addTree(t, depth+1, inner.Member(), inner.Inner().Shape().String(), inner.Inner())
	default:
		t.add(plain, name, typeName, map[bool]string{false: plural(inner.Len(), "item")}[inner.Kind() == shape.Record])
		for key, item := range inner.Items() {
			addTree(t, depth+1, shorten(value.PathToItem("", key), longest), item.Shape().String(), item)
		}
	}
}

func (a *app) showJSON(s stored, attachments map[string]int) error {
	types, undeclared := map[string]string{}, []string{}
	for v := range s.snap.Variables() {
		types[v.Name] = v.Value.Shape().String()
		if v.Undeclared {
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
	}{s.slot, s.revision, s.snap.Game(), s.snap.Version(), s.snap.Labels(), maps.Collect(s.snap.All()), types, undeclared, attachments})
}
