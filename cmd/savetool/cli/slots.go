package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/store"
)

// writtenJSON is the result of a command that writes one slot.
type writtenJSON struct {
	Slot     string `json:"slot"`
	Revision uint64 `json:"revision"`
}

func (a *app) newCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "new FILE SLOT",
		Short:   "Start a playthrough at the defaults",
		Long:    "Start a playthrough at the defaults, creating FILE if need be. SLOT must be free.",
		Example: "  savetool new saves.db slot1",
		Args:    takes(2),
		RunE:    func(_ *cobra.Command, args []string) error { return a.newSlot(args[0], args[1]) },
	}
}

func (a *app) newSlot(path, slot string) error {
	decls, err := a.loadDecls()
	if err != nil {
		return err
	}
	return a.withNewSlot(path, slot, func(saves *persist.File) error {
		if _, err := newest(saves, slot); err == nil {
			return fmt.Errorf("%s already has a slot %q; choose another name, or delete that one first", quotePath(path), slot)
		} else if !errors.Is(err, persist.ErrNoSlot) {
			return err
		}
		revision, err := write(saves, saves.Save, slot, store.New(decls).Snapshot())
		if err != nil {
			return err
		}
		return a.result(writtenJSON{slot, revision}, "Started %s at version %d, as revision %d.", slot, decls.Version(), revision)
	})
}

func (a *app) deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "delete FILE SLOT",
		Short:             "Remove a slot and all its revisions",
		Example:           "  savetool delete saves.db slot1",
		Args:              takes(2),
		ValidArgsFunction: a.completeSlot,
		RunE: func(_ *cobra.Command, args []string) error {
			slot := args[1]
			if err := a.withFile(args[0], writing, func(saves *persist.File) error { return saves.Delete(slot) }); err != nil {
				return err
			}
			return a.result(map[string]string{"slot": slot}, "Deleted %s.", slot)
		},
	}
}
