package cli

import (
	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/migrate/foreign"
)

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
