package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Schema is what every carryover.Schema is.
type Schema interface {
	Declarations() (*decl.Set, error)
	Import(data []byte) (snapshot.Snapshot, []foreign.Note, error)
}

// Main is the whole of a game's own savetool, and does not return:
//
//	func main() { cli.Main(game.Schema) }
//
// It takes its declarations from the schema, so it runs the steps that are written
// in Go, and imports with the schema's Legacy. With nil it is plain savetool.
func Main(schema Schema) { os.Exit(Run(schema, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// usesSchema reports whether the declarations are the game's own, not a file's.
func (a *app) usesSchema() bool { return a.schema != nil && !a.declGiven }

func (a *app) loadDecls() (*decl.Set, error) {
	if a.usesSchema() {
		return a.schema.Declarations()
	}
	decls, err := decl.Load(a.declPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there are no declarations at %s; name them with --decl, or start some with savetool init. "+
			"A game in Go has them in the folder that savetest records, as vN/declarations.json", quotePath(a.declPath))
	}
	return decls, err
}

func (a *app) declarationsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "declarations",
		Short:   "Print the declarations as JSON",
		Long:    "Print the declarations as JSON. A game's own savetool so gives its schema to tools that have no Go code.",
		Example: "  savetool declarations > releases/3.json",
		Args:    takes(0),
		RunE: func(*cobra.Command, []string) error {
			decls, err := a.loadDecls()
			if err != nil {
				return err
			}
			data, err := decls.MarshalJSON()
			if err == nil {
				_, err = a.out.Write(escapeJSON(data, !a.terminal))
			}
			return err
		},
	}
}
