package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/persist"
)

// completeSlot completes the arguments FILE and SLOT.
func (a *app) completeSlot(_ *cobra.Command, args []string, _ string) (slots []string, _ cobra.ShellCompDirective) {
	if len(args) != 1 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	// A file that cannot be read has nothing to offer.
	_ = a.withFile(args[0], reading, func(saves *persist.File) error {
		names, err := saves.Slots()
		slots = slices.DeleteFunc(names, func(name string) bool { return escape(name) != name })
		return err
	})
	return slots, cobra.ShellCompDirectiveNoFileComp
}

func completeFlag(cmd *cobra.Command, flag string, choices ...string) {
	// It fails only for a flag that is not there.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}
