package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/migrate/foreign"
)

const starterVariables = `    {"name": "gold", "type": "int", "default": 10, "description": "An example. Replace these with your own."},
    {"name": "hero", "type": "string", "default": "Wren"},
    {"name": "tags", "type": "list<string>"}`

const declTemplate = `{
  "version": 1,
  "variables": [
%s
  ],
  "migrations": []
}
`

func (a *app) initCommand() *cobra.Command {
	var from []string
	cmd := &cobra.Command{
		Use:   "init [--from SAVE]...",
		Short: "Write a starter declarations file, or infer one from other systems' saves",
		Long: `Write a declarations file at --decl. An existing file is never replaced.

With --from, its names and types are inferred from JSON, ink or Yarn Spinner
saves, so that those saves import without loss. Defaults are left to you.`,
		Example: "  savetool init\n  savetool init --from old-saves/*.json",
		RunE: func(cmd *cobra.Command, more []string) error {
			if len(from) == 0 && len(more) > 0 {
				return usageError(cmd)
			}
			return a.init(append(from, more...))
		},
	}
	cmd.Flags().StringArrayVar(&from, "from", nil, "a `save` to infer from; more may follow")
	return cmd
}

func (a *app) init(from []string) error {
	variables, advice := starterVariables, ""
	if len(from) > 0 {
		var err error
		if variables, err = inferVariables(from); err != nil {
			return err
		}
		advice = " Give them defaults: a variable that a save lacks starts at its default."
	}
	text := fmt.Appendf(nil, declTemplate, variables)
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
		Variables int    `json:"variables"`
	}{a.declPath, decls.Len()}, "Wrote %s with %s.%s", a.declPath, plural(decls.Len(), "variable"), advice)
}

func inferVariables(paths []string) (string, error) {
	saves := map[string][]byte{}
	for _, path := range paths {
		var err error
		if saves[path], err = limit.ReadFile(path); err != nil {
			return "", err
		}
	}
	vars, err := foreign.Infer(saves)
	if err != nil {
		return "", err
	}
	lines := make([]string, len(vars))
	for i, v := range vars {
		name, err := marshalJSON(v.Name, "")
		if err != nil {
			return "", err
		}
		lines[i] = fmt.Sprintf(`    {"name": %s, "type": "%v"`, bytes.TrimSpace(name), v.Type)
		if v.Description != "" {
			lines[i] += fmt.Sprintf(`, "description": %q`, v.Description)
		}
		lines[i] += "}"
	}
	return strings.Join(lines, ",\n"), nil
}
