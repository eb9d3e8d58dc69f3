package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/store"
)

func (a *app) setCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "set FILE SLOT NAME VALUE",
		Short: "Resume a slot, write one variable and save",
		Long: `Resume a slot, write one variable, and save a new revision.

VALUE is text, or JSON for a list or map. It is converted to the variable's type
without loss, or refused. Put -- before text that begins with a dash.`,
		Example:           "  savetool set saves.db slot1 gold 250\n  savetool set saves.db slot1 tags '[\"wanted\"]'",
		Args:              takes(4),
		ValidArgsFunction: a.completeSlot,
		RunE: func(_ *cobra.Command, args []string) error {
			decls, err := a.loadDecls()
			if err != nil {
				return err
			}
			return a.withPlaythrough(args[0], args[1], decls, func(p *playthrough) error { return a.set(p, args[2], a.asTyped(args[3])) })
		},
	}
}

func (a *app) set(p *playthrough, name, text string) error {
	// A name that a script created can be set too, but a mistyped one is not created.
	old, ok := p.game.Lookup(name)
	if !ok {
		return fmt.Errorf("%w %q", store.ErrUnknownName, name)
	}
	value, err := parseValue(decl.Variable{Name: name, Type: old.Type()}, text)
	if err != nil {
		return err
	}
	if err := p.game.Set(name, value); err != nil {
		return err
	}
	revision, err := p.save()
	if err != nil {
		return err
	}
	if !a.json {
		a.printResumed(p)
	}
	return a.result(struct {
		writtenJSON
		Name    string       `json:"name"`
		Old     coerce.Value `json:"old"`
		New     coerce.Value `json:"new"`
		Changes []changeJSON `json:"changes"`
	}{writtenJSON{p.slot, revision}, name, old, value, changesJSON(p.report.Changes)},
		"Set %s from %v to %v, as revision %d.", name, old, value, revision)
}

func (a *app) printResumed(p *playthrough) {
	if len(p.report.Changes) > 0 {
		a.printf("Resuming %s, %s:", p.slot, versions(p.report))
		a.printChanges(p.report.Changes)
	}
}

func parseValue(v decl.Variable, text string) (coerce.Value, error) {
	if v.Type == v.Type.Elem() {
		return v.Coerce(text)
	}
	node, faults := jsonfile.Parse([]byte(text))
	if len(faults) > 0 {
		_, err := v.Coerce(text)
		return coerce.Value{}, fmt.Errorf("%w; give a list or map as JSON (%s)", err, faults[0].Message)
	}
	value, err := v.Coerce(node.Any())
	if refusal, ok := errors.AsType[*coerce.Error](err); ok && refusal.Detail != "" {
		err = fmt.Errorf("%w: %s", err, refusal.Detail)
	}
	return value, err
}

// protectNegativeValue keeps the VALUE of "set FILE SLOT gold -5" from being read as a flag.
func protectNegativeValue(args []string) []string {
	i := slices.IndexFunc(args, regexp.MustCompile(`^-(\.?\d|Infinity$)`).MatchString)
	if i < 0 || slices.Contains(args, "--") {
		return args
	}
	cmd, before, err := new(app).root().Find(args[:i])
	if err != nil || cmd.Name() != "set" || cmd.ParseFlags(before) != nil || cmd.Flags().NArg() != 3 {
		return args
	}
	return slices.Concat(args[:i], args[i+1:], []string{"--", args[i]})
}
