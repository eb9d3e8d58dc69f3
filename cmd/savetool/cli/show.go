package cli

import (
	"fmt"
	"maps"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/coerce"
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
	title := fmt.Sprintf("version %d", s.snap.Version())
	if s.snap.Game() != "" {
		title = s.snap.Game() + " " + title
	}
	if s.slot != "" {
		title = fmt.Sprintf("%s, revision %d, %s", s.slot, s.revision, title)
	}
	a.printf("%s", title)
	if labels := s.snap.Labels(); len(labels) > 0 {
		a.printf("labels: %s", labelsText(labels))
	}
	for _, name := range s.snap.AttachmentNames() {
		a.printf("attachment: %s (%s)", name, plural(sizes[name], "byte"))
	}
	t := newTable("  ", "NAME", "TYPE", "VALUE")
	for v := range s.snap.Variables() {
		typeName := v.Value.Type().String()
		if v.Undeclared {
			typeName += " (undeclared)"
		}
		t.add(plain, v.Name, typeName, v.Value.String())
	}
	a.printTable(t)
	return nil
}

func (a *app) showJSON(s stored, attachments map[string]int) error {
	types, undeclared := map[string]string{}, []string{}
	for v := range s.snap.Variables() {
		types[v.Name] = v.Value.Type().String()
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
