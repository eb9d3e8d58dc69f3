package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/transform"

	"github.com/carryover-go/carryover/internal/jsonfile"
)

// pipeLines returns a function that reads standard input's next line, or io.EOF.
func pipeLines(stdin io.Reader) func() (string, error) {
	const longest = 1 << 20
	lines := bufio.NewScanner(transform.NewReader(stdin, jsonfile.Text()))
	lines.Buffer(nil, longest)
	return func() (string, error) {
		switch {
		case lines.Scan():
			return lines.Text(), nil
		case errors.Is(lines.Err(), bufio.ErrTooLong):
			return "", errors.New("a line is over the limit of 1 MiB")
		case lines.Err() != nil:
			return "", lines.Err()
		}
		return "", io.EOF
	}
}

// until is readLine, but gives up once ctx is done.
func until(ctx context.Context, readLine func() (string, error)) func() (string, error) {
	return func() (string, error) {
		var line string
		done := make(chan error, 1)
		go func() {
			var err error
			line, err = readLine()
			done <- err
		}()
		select {
		case err := <-done:
			return line, err
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}

// terminalLines is pipeLines with a prompt, editing, history and completion.
// The terminal is raw only while a line is being typed.
func (a *app) terminalLines(names []string) func() (string, error) {
	t := a.newPrompt(names)
	return func() (string, error) {
		fd := descriptor(a.stdin)
		state, err := term.MakeRaw(fd)
		if err != nil {
			return "", err
		}
		if width, height, err := term.GetSize(descriptor(a.stdout)); err == nil && width > 0 {
			_ = t.SetSize(width, height) // a failed write shows in ReadLine
		}
		line, err := t.ReadLine()
		if errors.Is(err, io.EOF) {
			// After Ctrl-C or Ctrl-D a Terminal answers io.EOF for ever.
			history := t.History
			t = a.newPrompt(names)
			t.History = history
			fmt.Fprint(a.stdout, "\r\n")
		}
		return line, errors.Join(err, term.Restore(fd, state))
	}
}

func (a *app) newPrompt(names []string) *term.Terminal {
	t := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{a.stdin, a.stdout}, "> ")
	t.AutoCompleteCallback = func(line string, pos int, key rune) (string, int, bool) {
		if key != '\t' {
			return "", 0, false
		}
		more, choices := complete(line[:pos], names)
		if more == "" && len(choices) > 1 {
			fmt.Fprintln(t, shorten(strings.Join(choices, "  "), 400))
		}
		return line[:pos] + more + line[pos:], pos + len(more), true
	}
	return t
}

// complete returns what can be added to the typed text, and the choices that fit it.
func complete(typed string, names []string) (more string, choices []string) {
	words := []string{"cvar_names()", `cvar_type("`, `cvar_get("`, `cvar_set("`, `cvar_reset("`, "discard", "help", "quit", "save"}
	// A name follows $ or, in quotes, an opening parenthesis.
	match := regexp.MustCompile(`(?:\(\s*(["'])([^"']*)|(\$?)(\w*))$`).FindStringSubmatch(typed)
	quote, start := match[1], match[2]+match[4]
	if quote != "" || match[3] != "" {
		words = names
	}
	for _, word := range words {
		if rest, ok := strings.CutPrefix(word, start); ok && escape(word) == word {
			if choices = append(choices, word); len(choices) == 1 {
				more = rest
			}
			for !strings.HasPrefix(rest, more) {
				_, n := utf8.DecodeLastRuneInString(more)
				more = more[:len(more)-n]
			}
		}
	}
	if len(choices) == 1 {
		more += quote
	}
	return more, choices
}
