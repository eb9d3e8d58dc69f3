package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// stored is a snapshot as a command's arguments name it. A portable snapshot
// has no slot and no revision.
type stored struct {
	path, slot string
	revision   uint64
	snap       snapshot.Snapshot
	schema     string // the name of the schema that wrote it, if that is known
	// unread has the parts, which snap lacks until readParts has read them.
	unread partHashes
}

// readingCommand completes a command that reads FILE SLOT [--revision N], or a
// portable snapshot's FILE alone.
func (a *app) readingCommand(cmd *cobra.Command, use func(stored) error) *cobra.Command {
	revision := cmd.Flags().String("revision", "", "read revision `N` instead of the newest")
	cmd.Args, cmd.ValidArgsFunction = takes(1, 2), a.completeSlot
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("revision") && *revision == "" {
			_, err := parseRevision("")
			return err
		}
		s, err := a.readStored(cmd, args, *revision)
		if err != nil {
			return err
		}
		return use(s)
	}
	return cmd
}

func (s stored) title() string {
	title := fmt.Sprintf("version %d", s.snap.Version())
	if s.snap.Game() != "" {
		title = s.snap.Game() + " " + title
	}
	if s.slot != "" {
		title = fmt.Sprintf("%s, revision %d, %s", s.slot, s.revision, title)
	}
	return title
}

// readStored reads the newest revision if revision is "".
func (a *app) readStored(cmd *cobra.Command, args []string, revision string) (s stored, err error) {
	if args[0] == "-" || isPortable(args[0]) || len(args) == 1 && isExport(args[0]) {
		if len(args) > 1 || revision != "" {
			return s, fmt.Errorf("%s is a portable snapshot, which has no slots or revisions; name the file alone", quotePath(args[0]))
		}
		data, err := a.readInput(args[0])
		if err != nil {
			return s, err
		}
		save, err := a.decodePortable(args[0], data)
		return stored{snap: save.Snapshot, schema: save.Schema}, err
	}
	err = a.withFile(args[0], reading, func(saves *persist.File) error {
		if len(args) == 1 {
			return usageError(cmd)
		}
		s.path, s.slot = args[0], args[1]
		if s.revision, err = chooseRevision(saves, s.slot, []string{revision}); err == nil {
			err = s.readIndex(saves)
		}
		if loaded, _ := engine.Of(saves).LoadAll([]string{s.slot}); len(loaded) == 1 {
			s.schema = loaded[0].Schema
		}
		return err
	})
	return s, err
}
