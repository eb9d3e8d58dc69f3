package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/parts"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/backend"
)

func (a *app) sizeCommand() *cobra.Command {
	var revision string
	cmd := &cobra.Command{
		Use:   "size FILE [SLOT]",
		Short: "Say where a save file's bytes go",
		Long: `List the bytes that each slot takes as it is stored, largest first.
With SLOT, list the bytes of one revision's variables and attachments, before compression.`,
		Example:           "  savetool size saves.db\n  savetool size saves.db slot1",
		Args:              takes(1, 2),
		ValidArgsFunction: a.completeSlot,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && cmd.Flags().Changed("revision") {
				return usageError(cmd)
			}
			return a.withFile(args[0], reading, func(saves *persist.File) error {
				if len(args) == 1 {
					return a.sizeOfSlots(saves, args[0])
				}
				return a.sizeOfVariables(saves, args[1], revision)
			})
		},
	}
	cmd.Flags().StringVar(&revision, "revision", "", "with SLOT, measure revision `N` instead of the newest")
	return cmd
}

type slotSize struct {
	Slot          string `json:"slot"`
	Revisions     int    `json:"revision_count"`
	RevisionBytes int64  `json:"revision_bytes"`
	Pieces        int    `json:"piece_count"`
	PieceBytes    int64  `json:"piece_bytes"`
}

func (s slotSize) total() int64 { return s.RevisionBytes + s.PieceBytes }

// measureSlot reads the back end's opaque bytes, so it needs no key.
func measureSlot(store backend.Backend, slot string) (slotSize, error) {
	ctx := context.Background()
	size := slotSize{Slot: slot}
	var entries []backend.Entry
	err := store.Read(ctx, []string{slot}, backend.RecordOnly, func(r backend.Record, _ []byte) error {
		entries = r.Entries
		return nil
	})
	for i := 0; i < len(entries) && err == nil; i++ {
		err = store.ReadRevision(ctx, slot, entries[i].Number, func(data []byte) error {
			size.Revisions++
			size.RevisionBytes += int64(len(data))
			return nil
		})
	}
	if err != nil {
		return size, err
	}
	err = store.ListPieces(ctx, slot, func(_ backend.PieceID, n int) error {
		size.Pieces++
		size.PieceBytes += int64(n)
		return nil
	})
	return size, err
}

func (a *app) sizeOfSlots(saves *persist.File, path string) error {
	names, err := saves.Slots()
	if err != nil {
		return err
	}
	slots := make([]slotSize, len(names))
	var held, rest int64
	for i, name := range names {
		slots[i], err = measureSlot(engine.Of(saves).Backend(), name)
		if err != nil {
			return inSlot(path, name, err)
		}
		held += slots[i].total()
	}
	sorts.Stable(slots, func(x, y slotSize) int { return cmp.Compare(y.total(), x.total()) })
	ending := "."
	if _, isDatabase := a.urls[path]; !isDatabase {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		rest = info.Size() - held
		ending = "; the other " + kibibytes(rest) + " are free space, the index and parity."
	}
	if !a.json && len(slots) > 0 {
		t := newTable("", "SLOT", "SIZE", "REVISIONS", "SHARED PIECES")
		for _, s := range slots {
			t.add(plain, s.Slot, kibibytes(s.total()),
				thousands(s.Revisions)+" in "+kibibytes(s.RevisionBytes), thousands(s.Pieces)+" in "+kibibytes(s.PieceBytes))
		}
		a.printTable(t)
	}
	return a.result(struct {
		File  string     `json:"file"`
		Slots []slotSize `json:"slots"`
		Other int64      `json:"other_bytes"`
	}{path, slots, rest}, "%s in %s%s", kibibytes(held), plural(len(slots), "slot"), ending)
}

type contentSize struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	Bytes int64  `json:"bytes"`
	Parts int    `json:"part_count"`
}

// measureContents reads parts in a stream, so a world of any size can be measured.
func measureContents(stored engine.Stored) ([]contentSize, error) {
	contents := []contentSize{}
	for name, v := range stored.Snapshot.All() {
		tree := stored.Trees[name]
		size := contentSize{name, "variable", int64(value.Value(v).Size()), tree.Len()}
		err := tree.AllParts(func(batch []parts.Part) error {
			for _, part := range batch {
				size.Bytes += int64(len(part.Key) + len(part.Content))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		contents = append(contents, size)
	}
	for _, name := range stored.Snapshot.AttachmentNames() {
		data, _ := stored.Snapshot.Attachment(name)
		contents = append(contents, contentSize{Name: name, Kind: "attachment", Bytes: int64(len(data))})
	}
	sorts.Stable(contents, func(x, y contentSize) int { return cmp.Compare(y.Bytes, x.Bytes) })
	return contents, nil
}

func (a *app) sizeOfVariables(saves *persist.File, slot, revision string) error {
	number, err := chooseRevision(saves, slot, []string{revision})
	if err != nil {
		return err
	}
	stored, err := engine.Of(saves).Peek(slot, number)
	if err != nil {
		return err
	}
	defer stored.Release()
	contents, err := measureContents(stored)
	if err != nil {
		return err
	}
	var total int64
	t := newTable("", "NAME", "SIZE", "KIND")
	for _, c := range contents {
		total += c.Bytes
		if c.Parts > 0 {
			c.Kind += " in " + plural(c.Parts, "part")
		}
		t.add(plain, c.Name, kibibytes(c.Bytes), c.Kind)
	}
	if !a.json {
		a.printTable(t)
	}
	return a.result(struct {
		Slot     string        `json:"slot"`
		Revision uint64        `json:"revision"`
		Contents []contentSize `json:"contents"`
	}{slot, number, contents}, "Revision %d of %s holds %s before compression.", number, slot, kibibytes(total))
}

// kibibytes gives a small size in bytes, so that it does not read as 0.
func kibibytes(n int64) string {
	if n < 10<<10 {
		return thousands(int(n)) + " B"
	}
	return thousands(int(n>>10)) + " KiB"
}
