package cli

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/portable"
	"github.com/carryover-go/carryover/migrate/foreign"
)

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export FILE SLOT",
		Short:   "Write all that a slot holds, as JSON or as a game exports it",
		Example: "  savetool export saves.db slot1 --out slot1.json\n  savetool export saves.db slot1 --format text",
	}
	out := cmd.Flags().String("out", "", "write this new `file`, in UTF-8, instead of printing")
	format := cmd.Flags().String("format", "json", "`json`, or binary or text for a game's Import")
	completeFlag(cmd, "format", "json", "binary", "text")
	return a.readingCommand(cmd, func(s stored) error {
		s, err := a.readParts(s, nil)
		if err != nil {
			return err
		}
		data, err := a.encodeExport(s, *format)
		switch {
		case err != nil:
			return err
		case *out == "" && cmd.Flags().Changed("out"):
			return errors.New("--out is empty")
		case *out == "" || *out == "-":
			return a.printExport(data, *format)
		}
		if err := createFile(*out, bytes.NewReader(data), nil); err != nil {
			return err
		}
		return a.result(map[string]string{"file": *out}, "Wrote %s with %s.", *out, plural(s.snap.Len(), "variable"))
	})
}

func (a *app) encodeExport(s stored, format string) ([]byte, error) {
	save := portable.Save{Snapshot: s.snap, Schema: s.schema}
	switch format {
	case "json":
		return foreign.Export(s.snap)
	case "binary":
		return portable.Encode(save, portable.Export, a.keyring.keys)
	case "text":
		code, err := portable.Encode(save, portable.ExportText, a.keyring.keys)
		return append(code, '\n'), err
	}
	return nil, fmt.Errorf("%q is not a format; use json, binary or text", format)
}

func (a *app) printExport(data []byte, format string) error {
	switch {
	case format == "json":
		data = escapeJSON(data, !a.terminal)
	case a.json:
		return fmt.Errorf("--json cannot print a %s export; give --out", format)
	case format == "binary" && a.terminal:
		return errors.New("a binary export is not for a terminal; give --out, or --format text")
	}
	if err := limit.CheckSize(int64(len(data))); err != nil {
		return fmt.Errorf("with its text escaped the export is %w, and could not be imported again; use --out", err)
	}
	_, err := a.out.Write(data)
	return err
}
