package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
)

func (a *app) checkCommand() *cobra.Command {
	var against []string
	var format string
	cmd := &cobra.Command{
		Use:   "check [--against OLD]...",
		Short: "Validate the declarations, and find what an update would lose",
		Long: `Validate the declarations. With --against, also say what they can lose for a
player who comes from those released declarations, and print the step to paste.

Exit status 1 means that it found an error.`,
		Example: "  savetool check\n  savetool check --against releases/*.json --format github",
		RunE: func(cmd *cobra.Command, more []string) error {
			switch {
			case len(against) == 0 && len(more) > 0:
				return fmt.Errorf("%w; name the declarations with --decl", usageError(cmd))
			case format != "text" && format != "github" && format != "json":
				return fmt.Errorf("%q is not a format; use text, github or json", format)
			case a.json && format == "github":
				return errors.New("choose one of --json and --format github")
			case a.json:
				format = "json"
			}
			released, err := expandAll(append(against, more...))
			if err != nil {
				return err
			}
			return a.check(released, format)
		},
	}
	cmd.Flags().StringArrayVar(&against, "against", nil, "released declarations, as a `file`; more may follow")
	cmd.Flags().StringVar(&format, "format", "text", "text, github (annotations) or json")
	completeFlag(cmd, "format", "text", "github", "json")
	return cmd
}

func (a *app) check(against []string, format string) (err error) {
	released := make([]*decl.Set, len(against))
	for i, path := range against {
		if released[i], err = decl.Load(path); err != nil {
			return err
		}
	}
	var findings []migrate.Finding
	var steps []string
	current, err := a.loadDecls()
	if invalid, ok := errors.AsType[*decl.Error](err); ok {
		for _, p := range invalid.Problems {
			findings = append(findings, migrate.Finding{Rule: "invalid", Level: migrate.LevelError, Message: p.Message, Position: p.Position})
		}
	} else if err != nil {
		return err
	} else {
		findings = migrate.Check(current, released...)
		spell := decl.StepSpec.JSON
		if a.usesSchema() && format != "json" {
			spell = decl.StepSpec.Go
		}
		for _, step := range migrate.Suggest(current, findings) {
			steps = append(steps, spell(step))
		}
		for i, f := range findings {
			if step, ok := f.Step(); ok {
				findings[i].Fix = spell(step)
			}
		}
	}

	errorCount := 0
	for _, f := range findings {
		if f.Level == migrate.LevelError {
			errorCount++
		}
	}
	if format == "json" {
		err = a.printFindingsJSON(findings, steps)
	} else {
		a.printFindings(findings, steps, format == "github")
		a.printVerdict(current, len(released), errorCount, len(findings)-errorCount)
		err = nil
	}
	if err == nil && errorCount > 0 {
		return exitFound
	}
	return err
}

func (a *app) printFindings(findings []migrate.Finding, steps []string, github bool) {
	for _, f := range findings {
		if github {
			fmt.Fprintln(a.out, annotation(f))
			continue
		}
		level := a.paint(map[migrate.Level]color{migrate.LevelError: red, migrate.LevelNote: yellow}[f.Level], string(f.Level))
		fmt.Fprintf(a.out, "%s: %s: %s [%s]\n", escape(f.Position.String()), level, escape(f.Message), f.Rule)
		if f.Fix != "" {
			a.printf("    %s: %s", fixLabel(f), escapeJSON([]byte(f.Fix), false))
		}
	}
	if len(steps) > 0 {
		a.printf("")
		a.printf("All the fixes together, to go in %s in place of any step of the same version:", map[bool]string{false: `"migrations"`, true: "Steps"}[a.usesSchema()])
		for _, step := range steps {
			a.printf("    %s,", escapeJSON([]byte(step), false))
		}
		a.printf("")
	}
}

func fixLabel(f migrate.Finding) string {
	if f.Doubtful {
		return "only a guess"
	}
	return "fix"
}

func (a *app) printVerdict(current *decl.Set, releases, errorCount, notes int) {
	name := a.declPath
	if a.usesSchema() {
		name = "The schema"
	}
	switch {
	case errorCount > 0:
		a.printf("%s, %s.", plural(errorCount, "error"), plural(notes, "note"))
	case releases > 0:
		a.printf("%s passes against %s, with %s.", name, plural(releases, "release"), plural(notes, "note"))
	default:
		a.printf("%s is valid: version %d, %s, %s.", name, current.Version(),
			plural(current.Len(), "variable"), plural(len(current.Steps()), "step"))
	}
}

// annotation is a finding as a GitHub Actions workflow command.
func annotation(f migrate.Finding) string {
	data := func(text string) string { return strings.ReplaceAll(escape(text), "%", "%25") }
	command, message := "error", data(f.Message)
	if f.Level == migrate.LevelNote {
		command = "notice"
	}
	if f.Fix != "" {
		message += "%0A" + fixLabel(f) + ": " + data(string(escapeJSON([]byte(f.Fix), false)))
	}
	file := strings.NewReplacer(":", "%3A", ",", "%2C").Replace(data(filepath.ToSlash(filepath.Clean(f.Position.File))))
	return fmt.Sprintf("::%s file=%s,line=%d,col=%d,title=%s::%s", command, file, f.Position.Line, f.Position.Column, f.Rule, message)
}

func (a *app) printFindingsJSON(findings []migrate.Finding, steps []string) error {
	type findingJSON struct {
		Rule     migrate.Rule  `json:"rule"`
		Level    migrate.Level `json:"level"`
		Name     string        `json:"name"`
		Message  string        `json:"message"`
		Fix      string        `json:"fix"`
		File     string        `json:"file"`
		Line     int           `json:"line"`
		Column   int           `json:"column"`
		Path     coerce.Path   `json:"path,omitempty"`
		Doubtful bool          `json:"doubtful,omitempty"`
	}
	docs := make([]findingJSON, len(findings))
	for i, f := range findings {
		docs[i] = findingJSON{f.Rule, f.Level, f.Name, f.Message, f.Fix, f.Position.File, f.Position.Line, f.Position.Column, f.Path, f.Doubtful}
	}
	return a.printJSON(struct {
		Findings []findingJSON `json:"findings"`
		Steps    []string      `json:"steps"`
	}{docs, append([]string{}, steps...)})
}
