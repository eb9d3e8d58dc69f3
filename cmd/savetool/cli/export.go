package cli

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/migrate/foreign"
)

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export FILE SLOT",
		Short:   "Write all that a slot holds as JSON, which imports back exactly",
		Example: "  savetool export saves.db slot1 --out slot1.json",
	}
	out := cmd.Flags().String("out", "", "write this new `file`, in UTF-8, instead of printing")
	return a.readingCommand(cmd, func(s stored) error {
		data, err := foreign.Export(s.snap)
		switch {
		case err != nil:
			return err
		case *out == "" && cmd.Flags().Changed("out"):
			return errors.New("--out is empty")
		case *out == "" || *out == "-":
			return a.printExport(data)
		}
		if err := createFile(*out, bytes.NewReader(data), nil); err != nil {
			return err
		}
		return a.result(map[string]string{"file": *out}, "Wrote %s with %s.", *out, plural(s.snap.Len(), "variable"))
	})
}

func (a *app) printExport(data []byte) error {
	data = escapeJSON(data, !a.terminal)
	if err := limit.CheckSize(int64(len(data))); err != nil {
		return fmt.Errorf("with its text escaped the export is %w, and could not be imported again; use --out", err)
	}
	_, err := a.out.Write(data)
	return err
}
