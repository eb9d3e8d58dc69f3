package main

import (
	"fmt"
	"maps"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// stored is a snapshot as a command's arguments name it. A portable snapshot
// has no slot and no revision.
type stored struct {
	slot     string
	revision uint64
	snap     snapshot.Snapshot
}

// readingCommand completes a command that reads FILE SLOT [--revision N], or a
// portable snapshot's FILE alone.
func readingCommand(cmd *cobra.Command, use func(stored) error) *cobra.Command {
	revision := cmd.Flags().String("revision", "", "read revision `N` instead of the newest")
	cmd.Args, cmd.ValidArgsFunction = takes(1, 2), completeSlot
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := readStored(cmd, args, *revision)
		if err != nil {
			return err
		}
		return use(s)
	}
	return cmd
}

func readStored(cmd *cobra.Command, args []string, revision string) (s stored, err error) {
	chosen := cmd.Flags().Changed("revision")
	if isPortable(args[0]) {
		if len(args) > 1 || chosen {
			return s, fmt.Errorf("%q is a portable snapshot, which has no slots or revisions; name the file alone", args[0])
		}
		s.snap, _, err = readPortable(args[0])
		return s, err
	}
	err = withFile(args[0], reading, func(saves *persist.File) error {
		if len(args) == 1 {
			return usageError(cmd)
		}
		s.slot = args[1]
		info, err := newest(saves, s.slot)
		if s.revision = info.Revision; err == nil && chosen {
			s.revision, err = parseRevision(revision)
		}
		if err == nil {
			s.snap, err = saves.LoadRevision(s.slot, s.revision)
		}
		return err
	})
	return s, err
}

func (a *app) showCommand() *cobra.Command {
	return readingCommand(&cobra.Command{
		Use:     "show FILE SLOT",
		Short:   "Print a slot's variables as they are stored",
		Long:    "Print a slot's variables as they are stored. It needs no declarations. For a portable snapshot, leave SLOT out.",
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

func (a *app) exportCommand() *cobra.Command {
	return readingCommand(&cobra.Command{
		Use:     "export FILE SLOT",
		Short:   "Print all that a slot holds as JSON, which imports back exactly",
		Example: "  savetool export saves.db slot1 > slot1.json",
	}, func(s stored) error {
		data, err := foreign.Export(s.snap)
		if err == nil {
			_, err = a.out.Write(escapeJSON(data))
		}
		return err
	})
}
