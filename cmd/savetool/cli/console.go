package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

const consoleHelp = `cvar_names()               every declared name
cvar_type("gold")          its type
cvar_get("gold")           what it holds; $gold is short for it
cvar_set("gold", $gold+1)  write it
cvar_reset("gold")         put it back to its default
$gold * 100                any formula
save                       write the slot
quit                       leave; discard leaves without saving`

func (a *app) consoleCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "console [FILE SLOT]",
		Short: "A prompt with the five cvar_* functions and formulas",
		Long: `A prompt. On a slot it is the playthrough console, which writes, and saves when
told to. Without one it is the editor's console, which reads defaults.

` + consoleHelp,
		Example:           "  savetool console saves.db slot1\n  echo '$gold * 100' | savetool console",
		Args:              takes(0, 2),
		ValidArgsFunction: a.completeSlot,
		RunE: func(_ *cobra.Command, args []string) error {
			if a.json {
				return errors.New("the console has no --json")
			}
			decls, err := a.loadDecls()
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return (&console{app: a, game: store.New(decls)}).run(store.EditorConsole)
			}
			return a.withPlaythrough(args[0], args[1], decls, func(p *playthrough) error {
				a.printResumed(p)
				return (&console{app: a, game: p.game, play: p, saved: p.game.Snapshot()}).run(store.PlaythroughConsole)
			})
		},
	}
}

type console struct {
	app   *app
	game  *store.Store
	play  *playthrough      // nil in the editor's console
	saved snapshot.Snapshot // as of the resume or the last save
	// saveErr is the last save's failure. A pipe cannot try again, so it is
	// also how the command ends.
	saveErr error
}

func (c *console) run(surface store.Surface) error {
	door := c.game.On(surface)
	if isTerminal(c.app.stdin) && c.app.escapes {
		c.app.printf(`Type help for what you can do here. Tab completes names.`)
		return c.loop(door, c.app.terminalLines(door.Names()), true)
	}
	// Dying of a signal would discard changes unannounced.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	return c.loop(door, until(ctx, pipeLines(c.app.stdin)), false)
}

func (c *console) loop(door store.Console, readLine func() (string, error), interactive bool) error {
	defer c.announceUnsaved()
	funcs := cvarFunctions(door)
	for warned := false; ; {
		if err := c.app.out.Flush(); err != nil {
			return err
		}
		line, err := readLine()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		switch line = strings.TrimSpace(line); {
		case err == nil && line != "quit" && line != "exit" && line != "discard":
			warned = false
			if err := c.execute(line, funcs); err != nil {
				fmt.Fprintln(c.app.stderr, escape(err.Error()))
			}
		case interactive && !warned && line != "discard" && len(c.unsaved()) > 0:
			warned = true
			c.app.printf("Not saved: %s. Type save, or quit again to discard.", strings.Join(c.unsaved(), ", "))
		case c.saveErr != nil:
			return exitFailed
		default:
			return nil
		}
	}
}

func (c *console) execute(line string, funcs map[string]formula.Func) error {
	switch line {
	case "":
		return nil
	case "help":
		fmt.Fprintln(c.app.out, consoleHelp)
		return nil
	case "save":
		return c.save()
	}
	f, err := formula.ParseWith(line, funcs)
	if err != nil {
		return err
	}
	v, err := f.Eval(c.game.Lookup)
	if missing, ok := errors.AsType[*formula.MissingError](err); ok {
		return fmt.Errorf("%w %q", store.ErrUnknownName, missing.Name)
	}
	if err == nil && !v.IsZero() {
		c.app.printf("%v", v)
	}
	return err
}

func (c *console) save() error {
	if c.play == nil {
		return errors.New("there is no slot to save; start with savetool console FILE SLOT")
	}
	var revision uint64
	if revision, c.saveErr = c.play.save(); c.saveErr == nil {
		c.saved = c.game.Snapshot()
		c.app.printf("Saved %s as revision %d.", c.play.slot, revision)
	}
	return c.saveErr
}

// unsaved names the variables that differ from the last save.
func (c *console) unsaved() (names []string) {
	for name, saved := range c.saved.All() {
		if now, _ := c.game.Lookup(name); now != saved {
			names = append(names, name)
		}
	}
	return names
}

func (c *console) announceUnsaved() {
	if names := c.unsaved(); len(names) > 0 {
		c.app.warnf("left without save, so the changes to %s were discarded", strings.Join(names, ", "))
	}
}

func cvarFunctions(door store.Console) map[string]formula.Func {
	// A name that is not text is no name.
	name := func(args []any) string { text, _ := args[0].(string); return text }
	return map[string]formula.Func{
		"cvar_names": {Call: func([]any) (coerce.Value, error) { return coerce.From(door.Names()) }},
		"cvar_type": {Arity: 1, Call: func(args []any) (coerce.Value, error) {
			t, err := door.Type(name(args))
			if err != nil {
				return coerce.Value{}, err
			}
			return coerce.From(t.String())
		}},
		"cvar_get":   {Arity: 1, Call: func(args []any) (coerce.Value, error) { return door.Get(name(args)) }},
		"cvar_set":   {Arity: 2, Call: func(args []any) (coerce.Value, error) { return coerce.Value{}, door.Set(name(args), args[1]) }},
		"cvar_reset": {Arity: 1, Call: func(args []any) (coerce.Value, error) { return coerce.Value{}, door.Reset(name(args)) }},
	}
}
