package formula

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
)

// space is all that the language takes for white space, between tokens and in trim.
const space = " \t\n\r"

type token struct {
	kind  lexer.Kind
	at    int    // bytes into the source
	text  string // as written
	value string // a string's contents
}

// scan splits src into tokens, the last of them EOF, and refuses each token
// that expr has and the language does not.
func scan(src string) ([]token, error) {
	if len(src) > maxSource {
		return nil, errorAt(0, tooLong)
	}
	if strings.Trim(src, space) == "" {
		return nil, errorAt(0, "the formula is empty")
	}
	offsets := make([]int, 0, len(src)+1) // expr counts in runes
	for i, r := range src {
		if r == utf8.RuneError && !strings.HasPrefix(src[i:], "\uFFFD") {
			return nil, errorAt(i, "the formula is not valid UTF-8")
		}
		offsets = append(offsets, i)
	}
	offsets = append(offsets, len(src))

	lex := lexer.New()
	lex.Reset(file.NewSource(src))
	var tokens []token
	for end := 0; ; {
		at := len(src) - len(strings.TrimLeft(src[end:], space))
		if at == len(src) {
			return append(tokens, token{kind: lexer.EOF, at: at}), nil
		}
		next, err := lex.Next()
		if err != nil || next.Kind == lexer.EOF || offsets[next.From] != at {
			return nil, unreadable(src, at, err)
		}
		t := token{kind: next.Kind, at: at, text: src[at:offsets[next.To]], value: next.Value}
		if err := t.check(); err != nil {
			return nil, err
		}
		if last := len(tokens) - 1; t.kind == lexer.Identifier && at == end && last >= 0 && tokens[last].text == "#" {
			tokens[last].text += t.text
		} else {
			tokens = append(tokens, t)
		}
		end = at + len(t.text)
	}
}

// unreadable explains what expr's lexer refused or skipped at an offset.
func unreadable(src string, at int, err error) error {
	lexErr, _ := errors.AsType[*file.Error](err)
	switch r, _ := utf8.DecodeRuneInString(src[at:]); {
	case r == '/':
		return errorAt(at, "a formula has no comments; for whole division use div(a, b)")
	case r == '.', '0' <= r && r <= '9':
		return errorAt(at, "this is not a decimal number")
	case r != '"' && r != '\'':
		return errorAt(at, "unexpected character %q", r)
	case lexErr != nil && strings.Contains(lexErr.Message, "escape"):
		return errorAt(at, badEscape)
	}
	return errorAt(at, unclosedText)
}

const (
	badEscape    = `a backslash in text must start \\, \n, \r, \t, \uXXXX or the text's own quote`
	unclosedText = "this text has no closing quote on its line"
)

func (t *token) check() error {
	switch {
	case t.kind == lexer.Bytes, t.text[0] == '`':
		return errorAt(t.at, `text is written "like this" or 'like this'`)
	case t.kind == lexer.String:
		return t.checkText()
	case t.text == "#":
		t.kind = lexer.Identifier
	case t.kind != lexer.Operator:
	case t.text == ".":
		return errorAt(t.at, `unexpected "."; write $m["key"] for a map's key, or var("a.b") for a name with a dot`)
	case t.text == "=":
		return errorAt(t.at, `unexpected "="; write == to compare`)
	case !slices.Contains([]string{
		"+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">=", "??", "?", ":", ",",
		"and", "&&", "or", "||", "not", "!", "in", "contains", "startsWith", "endsWith",
	}, t.text):
		return errorAt(t.at, "%q is not part of the formula language", t.text)
	}
	return nil
}

// checkText refuses what expr would read as something other than what was
// written: it turns a carriage return into a newline, and half of a surrogate
// pair into U+FFFD.
func (t *token) checkText() error {
	if strings.Contains(t.text, "\r") {
		return errorAt(t.at, unclosedText)
	}
	for rest := t.text; ; rest = rest[1:] {
		var found bool
		if _, rest, found = strings.Cut(rest, `\`); !found {
			return nil
		}
		switch {
		case !strings.Contains(`\nrtu"'`, rest[:1]), strings.HasPrefix(rest, "u{"):
			return errorAt(t.at, badEscape)
		case rest[0] == 'u' && strings.ToLower(rest[1:3]) >= "d8" && strings.ToLower(rest[1:3]) <= "df":
			return errorAt(t.at, `\%s is half of a character; write the character itself`, rest[:5])
		}
	}
}
