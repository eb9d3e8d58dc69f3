package cli

import (
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/persist"
)

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "verify FILE",
		Short:   "Look for damage in a save file",
		Long:    "Check the file's structure and decode every revision. Exit status 1 means that it found damage.",
		Example: "  savetool verify saves.db",
		Args:    takes(1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.verify(args[0]) },
	}
}

func (a *app) findDamage(path string) (found persist.Verification, err error) {
	if _, isDatabase := a.urls[path]; !isDatabase {
		// This reports on a file too damaged to open, and has no key to look inside a sealed save.
		found, err = persist.Verify(path)
		if err != nil || len(found.Damage) > 0 || a.keyring.current == nil {
			return found, err
		}
	}
	err = a.withFile(path, reading, func(saves *persist.File) (err error) {
		found, err = saves.Verify()
		return err
	})
	return found, err
}

func (a *app) verify(path string) error {
	found, err := a.findDamage(path)
	if err != nil {
		return err
	}
	type damageJSON struct {
		Slot     string `json:"slot"`
		Revision uint64 `json:"revision"`
		Error    string `json:"error"`
	}
	damage, verdict := []damageJSON{}, "is sound"
	for _, d := range found.Damage {
		damage, verdict = append(damage, damageJSON{d.Slot, d.Revision, d.Err.Error()}), "is damaged"
		if !a.json {
			a.printf("%v", d.Err)
		}
	}
	err = a.result(struct {
		File      string       `json:"file"`
		Slots     int          `json:"slot_count"`
		Revisions int          `json:"revision_count"`
		Damage    []damageJSON `json:"damage"`
	}{path, found.Slots, found.Revisions, damage},
		"%s %s; checked %s and %s.", path, verdict, plural(found.Slots, "slot"), plural(found.Revisions, "revision"))
	if err == nil && len(damage) > 0 {
		return exitFound
	}
	return err
}

func (a *app) recoverCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "recover FILE",
		Short:   "Rebuild a damaged save file from all that is intact",
		Long:    "Rebuild a damaged save file from every intact revision in it. The original is kept beside it. A sound file is left alone.",
		Example: "  savetool recover saves.db",
		Args:    takes(1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.recover(args[0]) },
	}
}

func (a *app) recover(path string) error {
	if err := a.onlyFile(path, "recover"); err != nil {
		return err
	}
	done, err := persist.Recover(path)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printRecoveryJSON(path, done)
	case done.Original == "":
		a.printf("%s is sound, and was left alone.", path)
		return nil
	}
	t := newTable("", "SLOT", "RECOVERED", "LOST", "STATE")
	for _, s := range done.Slots {
		tint, state := plain, "as last saved"
		if len(s.Revisions) == 0 {
			tint, state = red, "gone"
		} else if s.MayBeOlder {
			tint, state = yellow, "may be older than its last save"
		}
		t.add(tint, s.Slot, numbers(s.Revisions), numbers(s.Lost), state)
	}
	if len(done.Slots) > 0 {
		a.printTable(t)
	} else {
		a.printf("No slot could be recovered.")
	}
	if done.MayLackSlots {
		a.printf("The file's index was lost, so other slots may have gone without a trace.")
	}
	a.printf("Rebuilt %s. The damaged original is %s.", path, done.Original)
	return nil
}

func numbers(revisions []uint64) string {
	if len(revisions) == 0 {
		return "-"
	}
	parts := make([]string, len(revisions))
	for i, n := range revisions {
		parts[i] = strconv.FormatUint(n, 10)
	}
	return strings.Join(parts, " ")
}

func (a *app) printRecoveryJSON(path string, done persist.Recovery) error {
	type slotJSON struct {
		Slot       string   `json:"slot"`
		Revisions  []uint64 `json:"revisions"`
		Lost       []uint64 `json:"lost"`
		MayBeOlder bool     `json:"may_be_older"`
	}
	slots := make([]slotJSON, len(done.Slots))
	for i, s := range done.Slots {
		slots[i] = slotJSON{s.Slot, append([]uint64{}, s.Revisions...), append([]uint64{}, s.Lost...), s.MayBeOlder}
	}
	return a.printJSON(struct {
		File         string     `json:"file"`
		Original     string     `json:"original"`
		Slots        []slotJSON `json:"slots"`
		MayLackSlots bool       `json:"may_lack_slots"`
	}{path, done.Original, slots, done.MayLackSlots})
}

func (a *app) compactCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "compact FILE",
		Short:   "Shrink a save file, keeping every revision",
		Example: "  savetool compact saves.db",
		Args:    takes(1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.compact(args[0]) },
	}
}

func (a *app) compact(path string) error {
	if err := a.onlyFile(path, "compact"); err != nil {
		return err
	}
	before, err := os.Stat(path)
	if err != nil {
		return err
	}
	if err := persist.Compact(path); err != nil {
		return err
	}
	after, err := os.Stat(path)
	if err != nil {
		return err
	}
	return a.result(struct {
		File   string `json:"file"`
		Before int64  `json:"bytes_before"`
		After  int64  `json:"bytes_after"`
	}{path, before.Size(), after.Size()},
		"Compacted %s from %s KiB to %s KiB.", path, thousands(int(before.Size()>>10)), thousands(int(after.Size()>>10)))
}
