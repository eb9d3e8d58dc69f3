package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

func (a *app) setCommand() *cobra.Command {
	var isPath bool
	cmd := &cobra.Command{
		Use:   "set FILE SLOT NAME VALUE",
		Short: "Resume a slot, write one variable and save",
		Long: `Resume a slot, write one variable, and save a new revision.

VALUE is text, or JSON for a list, map or record. It is converted to the variable's type
without loss, or refused. Put -- before text that begins with a dash.`,
		Example:           "  savetool set saves.db slot1 gold 250\n  savetool set saves.db slot1 tags '[\"wanted\"]'\n  savetool set saves.db slot1 --path 'Party[2].HP' 30",
		Args:              takes(4),
		ValidArgsFunction: a.completeSlot,
		RunE: func(_ *cobra.Command, args []string) error {
			decls, err := a.loadDecls()
			if err != nil {
				return err
			}
			path := paths.Of(args[2])
			if isPath {
				if path, err = paths.ParsePath(args[2]); err != nil {
					return fmt.Errorf("bad path %q: %w", args[2], err)
				}
			}
			return a.withPlaythrough(args[0], args[1], decls, func(p *playthrough) error { return a.set(p, args[2], path, a.asTyped(args[3])) })
		},
	}
	cmd.Flags().BoolVar(&isPath, "path", false, "NAME is a path into a variable, such as Party[2].HP")
	return cmd
}

// set writes text at the place that path leads to, and that the user called name.
func (a *app) set(p *playthrough, name string, path paths.Path, text string) error {
	// A name that a script created can be set too, but a mistyped one is not created.
	_, ok := p.game.Lookup(path[0].Name)
	if !ok && len(path) == 1 && strings.ContainsAny(name, ".[") {
		if inner, _ := paths.ParsePath(name); len(inner) > 1 && p.declares(inner[0].Name) {
			return fmt.Errorf("%w %q; for a place inside %s, add --path", store.ErrUnknownName, name, inner[0].Name)
		}
	}
	if !ok {
		return fmt.Errorf("%w %q", store.ErrUnknownName, path[0].Name)
	}
	old, now, err := p.write(name, path, text)
	if err != nil {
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
	}{writtenJSON{p.slot, revision}, name, old, now, changesJSON(p.report.Changes)},
		"Set %s from %v to %v, as revision %d.", name, old, now, revision)
}

// write edits the save as unfolded trees, as show prints it. So a path through a pointer
// changes the shared object for every place that has it, and text may hold references.
func (p *playthrough) write(name string, path paths.Path, text string) (old, now coerce.Value, err error) {
	snap, targets := p.game.Snapshot(), new(value.Objects)
	trees := unfold(targets, snap)
	path = value.Locate(trees, path)
	tree := &trees[slices.IndexFunc(trees, func(v value.Variable) bool { return v.Name == path[0].Name })]
	declared := tree.Value.Shape()
	if v, _ := p.decls.Lookup(tree.Name); v.Type == coerce.Other {
		declared = shape.Ref(v.Definition).Shape()
	}
	old = coerce.Value(tree.Value.At(path[1:]))
	tree.Value, err = convert.Replace(tree.Value, declared, path, func(s *shape.Shape) (_ value.Value, err error) {
		now, err = parseValue(name, s, text, targets)
		return value.Value(now), err
	})
	if err != nil {
		return old, now, err
	}
	values, err := targets.Fold(trees, snap.Len())
	if err != nil {
		return old, now, err
	}
	edited := make([]snapshot.Variable, len(values))
	for i, v := range values {
		edited[i] = snapshot.Variable{Name: trees[i].Name, Value: coerce.Value(v), Undeclared: snap.Undeclared(trees[i].Name)}
	}
	_, err = p.game.Resume(snap.WithVariables(edited...))
	return old, now, err
}

func (a *app) printResumed(p *playthrough) {
	if len(p.report.Changes) > 0 {
		a.printf("Resuming %s, %s:", p.slot, versions(p.report))
		a.printChanges(p.report.Changes)
	}
}

func parseValue(name string, s *shape.Shape, text string, targets *value.Objects) (coerce.Value, error) {
	v := decl.Variable{Name: name, Type: coerce.Type(s.Type), Definition: decl.Definition(s.Ref())}
	node, faults := jsonfile.Parse([]byte(text))
	if len(faults) == 0 && s.Type == shape.Other && s.Kind != shape.Any && !s.Kind.IsScalar() && strings.Contains(text, `"`+value.RefKey+`"`) {
		tree, err := convert.Tree(node.Input(), s, targets)
		return coerce.Value(tree), err
	}
	if s.Kind.IsScalar() || s.Kind == shape.Optional && s.Elem.Kind.IsScalar() && text != "null" {
		return v.Coerce(text)
	}
	if len(faults) > 0 {
		asText, err := v.Coerce(text)
		if err != nil {
			err = fmt.Errorf("%w; give a list or map as JSON (%s)", err, faults[0].Message)
		}
		return asText, err
	}
	parsed, err := v.Coerce(node.Any())
	if refusal, ok := errors.AsType[*coerce.Error](err); ok && refusal.Detail != "" {
		err = fmt.Errorf("%w: %s", err, refusal.Detail)
	}
	return parsed, err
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
