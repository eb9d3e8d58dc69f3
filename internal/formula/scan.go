package formula

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// space is all that the language takes for white space, between tokens and in trim.
const space = " \t\n\r"

const (
	badEscape    = `a backslash in text must start \\, \n, \r, \t, \uXXXX or the text's own quote`
	unclosedText = "this text has no closing quote on its line"
	badQuotes    = `text is written "like this" or 'like this'`
	badField     = `unexpected "."; write $m["key"] for a map's key, or var("a.b") for a name with a dot`
	foreign      = "%q is not part of the formula language"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	wordToken             // a name, $variable or #element
	numberToken           // perhaps badly written; the builder reads it
	textToken
	symbolToken // a bracket or an operator, which may be a word such as "and"
)

type token struct {
	kind  tokenKind
	at    int    // bytes into the source
	text  string // as written
	value string // a text's contents
	binds int    // how tightly it binds as a binary operator, or 0
	next  *token
}

// scan splits src into tokens, and returns the first. The last is an endToken.
func scan(src string) (*token, error) {
	if len(src) > maxSource {
		return nil, errorAt(0, tooLong)
	}
	if strings.Trim(src, space) == "" {
		return nil, errorAt(0, "the formula is empty")
	}
	for i, r := range src {
		if r == utf8.RuneError && !strings.HasPrefix(src[i:], "\uFFFD") {
			return nil, errorAt(i, "the formula is not valid UTF-8")
		}
	}
	first := new(token)
	for t, end, isField := first, 0, false; ; t = t.next {
		rest := strings.TrimLeft(src[end:], space)
		t.at = len(src) - len(rest)
		if rest == "" {
			return first, nil
		}
		size, err := t.scan(rest, isField)
		if err != nil {
			return nil, err
		}
		t.text, t.next = rest[:size], new(token)
		if t.kind == symbolToken {
			t.binds = binding(t.text)
		}
		// A field may have any name, that of an operator too.
		end, isField = t.at+size, t.text == "."
	}
}

var foreignWords = []string{"let", "if", "else", "matches"}

// scan reads the token at the start of s, and returns its length.
func (t *token) scan(s string, isField bool) (int, error) {
	t.kind = wordToken
	word := s[:wordLength(s)]
	switch {
	case s[0] == '"', s[0] == '\'':
		return t.scanText(s)
	case startsWithAny(s, "`", `b"`, `b'`, `B"`, `B'`):
		return 0, errorAt(t.at, badQuotes)
	case isDigit(s[0]), s[0] == '.' && len(s) > 1 && isDigit(s[1]):
		return t.scanNumber(s)
	case s[0] == '#':
		return 1 + wordLength(s[1:]), nil
	case word == "":
		return t.scanSymbol(s)
	case isField:
	case slices.Contains(foreignWords, word):
		return 0, errorAt(t.at, foreign, verbatim(word))
	case word == "not", binding(word) != 0:
		t.kind = symbolToken
	}
	return len(word), nil
}

//go:noinline
func startsWithAny(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// wordLength counts the bytes of letters, digits, _ and $ that s starts with.
//
//go:noinline
func wordLength(s string) int {
	return len(s) - len(strings.TrimLeftFunc(s, func(r rune) bool {
		return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
	}))
}

func (t *token) scanSymbol(s string) (int, error) {
	t.kind = symbolToken
	switch {
	case startsWithAny(s, "==", "!=", "<=", ">=", "&&", "||", "??"):
		return 2, nil
	case startsWithAny(s, "//", "/*"):
		return 0, errorAt(t.at, "a formula has no comments; for whole division use div(a, b)")
	case startsWithAny(s, "**", "*=", "..", "?.", "::"):
		return 0, errorAt(t.at, foreign, verbatim(s[:2]))
	case s[0] == '=':
		return 0, errorAt(t.at, `unexpected "="; write == to compare`)
	case strings.Contains("&|^;", s[:1]):
		return 0, errorAt(t.at, foreign, verbatim(s[:1]))
	case strings.Contains("()[]{}+-*/%<>!?:,.", s[:1]):
		return 1, nil
	}
	r, _ := utf8.DecodeRuneInString(s)
	return 0, errorAt(t.at, "unexpected character %q", r)
}

// scanNumber also takes in forms such as 0x1F and 1_000, so that the error
// can quote them whole.
func (t *token) scanNumber(s string) (int, error) {
	t.kind = numberToken
	digits, rest := "0123456789_", s
	if startsWithAny(s, "0x", "0X", "0o", "0O", "0b", "0B") {
		digits, rest = "0123456789_abcdefABCDEF", s[2:]
	}
	rest = strings.TrimLeft(rest, digits)
	if startsWithAny(rest, ".") && !startsWithAny(rest, "..") {
		rest = strings.TrimLeft(rest[1:], digits)
	}
	if startsWithAny(rest, "e", "E") {
		if rest = rest[1:]; startsWithAny(rest, "+", "-") {
			rest = rest[1:]
		}
		rest = strings.TrimLeft(rest, digits)
	}
	if wordLength(strings.TrimPrefix(rest, ".")) > 0 {
		return 0, errorAt(t.at, "this is not a decimal number")
	}
	return len(s) - len(rest), nil
}

func (t *token) scanText(s string) (int, error) {
	t.kind = textToken
	var value []byte
	for i := 1; i < len(s) && s[i] != '\n' && s[i] != '\r'; {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch s[i] {
		case s[0]:
			t.value = string(value)
			return i + 1, nil
		case '\\':
			r, size = unescape(s[i+1:], s[0])
			if size == 0 {
				return 0, errorAt(t.at, badEscape)
			}
			size++ // for the backslash
			if utf16.IsSurrogate(r) {
				return 0, errorAt(t.at, `%s is half of a character; write the character itself`, verbatim(s[i:i+size]))
			}
		}
		value, i = utf8.AppendRune(value, r), i+size
	}
	return 0, errorAt(t.at, unclosedText)
}

// unescape reads what follows a backslash. The size is 0 if that is no escape.
func unescape(s string, quote byte) (r rune, size int) {
	if s == "" {
		return 0, 0
	}
	switch s[0] {
	case '\\', quote:
		return rune(s[0]), 1
	case 'n':
		return '\n', 1
	case 'r':
		return '\r', 1
	case 't':
		return '\t', 1
	}
	if s[0] == 'u' && len(s) >= 5 {
		if code, err := strconv.ParseUint(s[1:5], 16, 16); err == nil {
			return rune(code), 5
		}
	}
	return 0, 0
}
