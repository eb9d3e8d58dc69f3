package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/persist"
)

type infoJSON struct {
	Slot       string            `json:"slot"`
	Revision   uint64            `json:"revision"`
	Game       string            `json:"game"`
	Version    int               `json:"version"`
	SavedAt    time.Time         `json:"saved_at"`
	Labels     map[string]string `json:"labels"`
	Pinned     bool              `json:"pinned"`
	Error      *string           `json:"error"`
	Kept       bool              `json:"kept"`
	Note       string            `json:"note"`
	MayBeOlder bool              `json:"may_be_older"`
}

func (a *app) listCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list FILE",
		Short:   "List a save file's slots",
		Example: "  savetool list saves.db",
		Args:    takes(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.list(args[0], "slots", (*persist.File).List)
		},
	}
}

func (a *app) historyCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "history FILE SLOT",
		Short:             "List a slot's revisions, newest first",
		Example:           "  savetool history saves.db slot1",
		Args:              takes(2),
		ValidArgsFunction: a.completeSlot,
		RunE: func(_ *cobra.Command, args []string) error {
			return a.list(args[0], "revisions", func(saves *persist.File) ([]persist.Info, error) { return saves.History(args[1]) })
		},
	}
}

func (a *app) list(path, noun string, read func(*persist.File) ([]persist.Info, error)) error {
	return a.withFile(path, reading, func(saves *persist.File) error {
		switch infos, err := read(saves); {
		case err != nil:
			return err
		case a.json:
			return a.printJSON(map[string][]infoJSON{noun: infosJSON(infos)})
		case len(infos) == 0:
			a.printf("%s has no %s.", path, noun)
		default:
			a.printInfos(infos)
		}
		return nil
	})
}

func infosJSON(infos []persist.Info) []infoJSON {
	docs := make([]infoJSON, len(infos))
	for i, info := range infos {
		docs[i] = infoJSON{info.Slot, info.Revision, info.Game, info.Version, info.SavedAt.UTC(), map[string]string{}, info.Pinned, errorText(info.Err),
			info.Kept, info.Note, info.MayBeOlder}
		maps.Copy(docs[i].Labels, info.Labels)
	}
	return docs
}

func (a *app) printInfos(infos []persist.Info) {
	t := newTable("", "SLOT", "REVISION", "VERSION", "SAVED", "LABELS")
	for _, info := range infos {
		revision, c, last := strconv.FormatUint(info.Revision, 10), plain, labelsText(info.Labels)
		if info.Pinned {
			revision += " pinned"
		}
		if info.Note != "" {
			last = strings.TrimSpace(fmt.Sprintf("%s (note: %s)", last, info.Note))
		}
		if info.MayBeOlder {
			c, last = yellow, strings.TrimSpace(last+" (damage may have taken a later save)")
		}
		if info.Err != nil {
			c, last = red, info.Err.Error()
		}
		t.add(c, info.Slot, revision, strconv.Itoa(info.Version), info.SavedAt.Format(time.DateTime), last)
	}
	a.printTable(t)
}

func labelsText(labels map[string]string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		parts = append(parts, fmt.Sprintf("%s=%q", name, labels[name]))
	}
	return strings.Join(parts, " ")
}
