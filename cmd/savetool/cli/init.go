package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate/foreign"
)

const starter = `{
  "version": 1,
  "variables": [
    {"name": "gold", "type": "int", "default": 10, "description": "An example. Replace these with your own."},
    {"name": "hero", "type": "string", "default": "Wren"},
    {"name": "tags", "type": "list<string>"}
  ],
  "migrations": []
}
`

func (a *app) initCommand() *cobra.Command {
	var from []string
	var nested, asGo bool
	cmd := &cobra.Command{
		Use:   "init [--from SAVE]...",
		Short: "Write a starter declarations file, or infer one from other systems' saves",
		Long: `Write a declarations file at --decl. An existing file is never replaced.

With --from, its names and types are inferred from JSON, ink or Yarn Spinner
saves, so that those saves import without loss. Defaults are left to you.
Lists, maps and nulls keep their structure, and an object's members get dotted
names. --nested makes those objects records too.`,
		Example: "  savetool init\n  savetool init --from old-saves/*.json\n  savetool init --from old-saves/*.json --nested --go",
		RunE: func(cmd *cobra.Command, more []string) error {
			if len(from) == 0 && len(more) > 0 {
				return usageError(cmd)
			}
			if len(from) == 0 && (nested || asGo) {
				return errors.New("--nested and --go need saves to infer from; name them with --from")
			} else if asGo {
				return a.printStruct(append(from, more...))
			}
			return a.init(append(from, more...), nested)
		},
	}
	cmd.Flags().StringArrayVar(&from, "from", nil, "a `save` to infer from; more may follow")
	cmd.Flags().BoolVar(&nested, "nested", false, "infer records in place of dotted names")
	cmd.Flags().BoolVar(&asGo, "go", false, "print the nested result as Go structs, and write no file")
	return cmd
}

func (a *app) printStruct(from []string) error {
	text, err := a.infer(from, true)
	if err != nil {
		return err
	}
	decls, err := decl.Parse(text)
	if err == nil {
		text, err = goStruct(decls)
	}
	if err != nil {
		return err
	} else if a.json {
		return a.printJSON(map[string]string{"go": string(text)})
	}
	_, err = a.out.Write(text)
	return err
}

func (a *app) init(from []string, nested bool) error {
	if _, name := filepath.Split(a.declPath); name == "" {
		return fmt.Errorf("--decl %s names no file; give one such as %s", quotePath(a.declPath), defaultDecl)
	}
	text, advice := []byte(starter), ""
	if len(from) > 0 {
		var err error
		if text, err = a.infer(from, nested); err != nil {
			return err
		}
		advice = " Give them defaults: a variable that a save lacks starts at its default."
	}
	decls, err := decl.Parse(text)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(a.declPath), 0o777); err != nil {
		return err
	}
	if err := createFile(a.declPath, bytes.NewReader(text), nil); err != nil {
		return err
	}
	return a.result(struct {
		File      string `json:"file"`
		Variables int    `json:"variable_count"`
	}{a.declPath, decls.Len()}, "Wrote %s with %s.%s", a.declPath, plural(decls.Len(), "variable"), advice)
}

func (a *app) infer(args []string, nested bool) (text []byte, err error) {
	paths, err := expandAll(args)
	if err != nil {
		return nil, err
	}
	saves := map[string][]byte{}
	for _, path := range paths {
		if saves[path], _, err = a.readForeign(path); err != nil {
			return nil, err
		}
	}
	if nested {
		return foreign.InferNested(saves)
	}
	return foreign.Infer(saves)
}
