package cli

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/persist"
)

func (a *app) restoreCommand() *cobra.Command {
	var at string
	cmd := &cobra.Command{
		Use:   "restore FILE SLOT REVISION",
		Short: "Make an old revision the newest",
		Long: `Save an old revision again, as it was, so that it is the newest. The one that
was newest is pinned in the history.

In place of REVISION, --at takes the last one saved by a time, such as
"last tuesday", "yesterday 6pm", "3 hours ago", "22 Dec" or "2026-12-22 18:30".
A day means its end, in this machine's time zone.`,
		Example:           "  savetool restore saves.db slot1 4\n  savetool restore saves.db slot1 --at 'last tuesday'",
		ValidArgsFunction: a.completeSlot,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("at") && len(args) == 3 {
				number, err := parseRevision(args[2])
				if err != nil {
					return err
				}
				return a.restore(args[0], args[1], func(*persist.File) (persist.Info, error) { return persist.Info{Revision: number}, nil })
			} else if !cmd.Flags().Changed("at") || len(args) != 2 {
				return usageError(cmd)
			}
			when, err := parseWhen(at, time.Now())
			if err != nil {
				return err
			}
			return a.restore(args[0], args[1], func(saves *persist.File) (persist.Info, error) { return saves.At(args[1], when) })
		},
	}
	cmd.Flags().StringVar(&at, "at", "", "choose the revision by `time`")
	return cmd
}

func (a *app) restore(path, slot string, choose func(*persist.File) (persist.Info, error)) error {
	return a.withFile(path, writing, func(saves *persist.File) error {
		old, err := choose(saves)
		if err != nil {
			return err
		}
		revision, err := saves.Restore(slot, old.Revision)
		if err != nil {
			return err
		}
		saved := ""
		if !old.SavedAt.IsZero() {
			saved = old.SavedAt.Format(", saved on Monday 2006-01-02 at 15:04:05 MST")
		}
		return a.result(struct {
			writtenJSON
			Restored uint64 `json:"restored"`
		}{writtenJSON{slot, revision}, old.Revision}, "Restored revision %d of %s%s, as revision %d.", old.Revision, slot, saved, revision)
	})
}

func parseRevision(text string) (uint64, error) {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a revision number; savetool history lists them", text)
	}
	return n, nil
}

func (a *app) pinCommand() *cobra.Command {
	var note string
	var remove bool
	cmd := &cobra.Command{
		Use:               "pin FILE SLOT [REVISION]",
		Short:             "Keep a revision for good",
		Long:              "Keep a revision, or else the newest, however many saves follow it. savetool history shows its note.",
		Example:           "  savetool pin saves.db slot1 4 --note 'before the refund'\n  savetool pin saves.db slot1 4 --remove",
		Args:              takes(2, 3),
		ValidArgsFunction: a.completeSlot,
		RunE: func(_ *cobra.Command, args []string) error {
			if remove && note != "" {
				return errors.New("choose one of --note and --remove")
			}
			return a.withFile(args[0], writing, func(saves *persist.File) error {
				revision, err := chooseRevision(saves, args[1], args[2:])
				if err != nil {
					return err
				}
				done := "Pinned"
				if remove {
					done, err = "Unpinned", saves.Unpin(args[1], revision)
				} else {
					err = saves.Pin(args[1], revision, note)
				}
				if err != nil {
					return err
				}
				return a.result(writtenJSON{args[1], revision}, "%s revision %d of %s.", done, revision, args[1])
			})
		},
	}
	cmd.Flags().StringVar(&note, "note", "", "the `text` that says why")
	cmd.Flags().BoolVar(&remove, "remove", false, "let later saves prune it again")
	return cmd
}

// chooseRevision returns the one that is given, or else the newest.
func chooseRevision(saves *persist.File, slot string, given []string) (uint64, error) {
	info, err := newest(saves, slot)
	if err == nil && len(given) > 0 && given[0] != "" {
		return parseRevision(given[0])
	}
	return info.Revision, err
}
