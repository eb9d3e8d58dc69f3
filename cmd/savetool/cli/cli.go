// Package cli is the commands of savetool, for a program that wants them built
// in. docs/savetool.md is their manual.
package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

const defaultDecl = ".ripple/cvars.json"

// exitCode ends a command that has already said all there is to say.
type exitCode int

const (
	exitFound  exitCode = 1 // it ran and found something
	exitFailed exitCode = 2 // it could not do the job
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// app is one run of the command.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	out            *bufio.Writer // stdout, for results
	terminal       bool          // stdout is one
	escapes        bool          // and obeys escape codes
	color          bool
	schema         Schema // or nil
	declPath       string
	declGiven      bool // by --decl
	json           bool
	keyring        keyring
	urls           map[string]string // postgres:// arguments as typed, by the names that stand for them
}

// Run runs one savetool command, whose arguments do not include the program's
// name, and returns its exit status: 0 done, 1 it found something, 2 it could
// not do the job. schema is as for [Main].
func Run(schema Schema, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := newApp(stdin, stdout, stderr)
	a.schema = schema
	return a.run(args)
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	return &app{stdin: stdin, stdout: stdout, stderr: stderr, out: bufio.NewWriter(stdout)}
}

func (a *app) run(args []string) int {
	defer a.takeTerminal()()
	root := a.root()
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	addBuiltIns(root)
	root.SetArgs(append([]string{}, protectNegativeValue(a.hideURLs(args))...)) // given nil, cobra reads os.Args
	err := root.Execute()
	if flushErr := a.out.Flush(); flushErr != nil {
		err = flushErr
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	} else if err != nil {
		a.printError(err)
		return int(exitFailed)
	}
	return 0
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "savetool",
		Short: "Keep a player's saves working across every update of a game",
		Long: `Keep a player's saves working across every update of a game.

FILE is a save file, or a postgres:// URL.

Exit status: 0 done; 1 it ran and found something; 2 it could not do the job.`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
		// Without these, cobra answers an unknown command with several lines.
		SuggestionsMinimumDistance: 2,
		Args:                       noSuchCommand,
		RunE:                       showHelp,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			a.declGiven = cmd.Flags().Changed("decl")
			return a.keyring.load()
		},
	}
	root.PersistentFlags().StringVar(&a.declPath, "decl", defaultDecl, "the declarations `file`")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON document")
	root.PersistentFlags().StringArrayVar(&a.keyring.files, "key-file", nil, "a `file` with the game's key; repeat it for old keys")
	root.PersistentFlags().BoolVar(&a.keyring.unsealed, "unsealed", false, "with --key-file, accept saves that have no key too")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help, or put -- before an argument that begins with a dash", err, cmd.CommandPath())
	})
	root.AddCommand(
		a.initCommand(), a.declarationsCommand(), a.checkCommand(), a.migrateCommand(),
		a.newCommand(), a.listCommand(), a.historyCommand(), a.showCommand(),
		a.setCommand(), a.restoreCommand(), a.deleteCommand(), a.consoleCommand(),
		a.diffCommand(), a.pinCommand(), a.mergeCommand(), a.copyCommand(),
		a.importCommand(), a.exportCommand(),
		a.verifyCommand(), a.recoverCommand(), a.compactCommand(), a.sizeCommand(),
	)
	return root
}

// addBuiltIns adds cobra's own commands, and makes them fail on a word that they do not know.
func addBuiltIns(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			cmd.Args, cmd.RunE = noSuchCommand, showHelp
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				topic, rest, _ := root.Find(args)
				return noSuchCommand(topic, rest)
			}
		}
	}
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

func noSuchCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return fmt.Errorf("unknown command %q; see %s --help", args[0], cmd.CommandPath())
}

// version is the module's version, which Go derives from the commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// takes accepts any of the given numbers of arguments.
func takes(counts ...int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		for _, n := range counts {
			if len(args) == n {
				return nil
			}
		}
		return usageError(cmd)
	}
}

func usageError(cmd *cobra.Command) error { return errors.New("usage: " + cmd.UseLine()) }

// notEmpty refuses a flag that was given with no text.
func notEmpty(cmd *cobra.Command, flags ...string) error {
	for _, name := range flags {
		if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}
