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
}

// scan splits src into tokens, the last of them an endToken.
func scan(src string) ([]token, error) {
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
	var tokens []token
	for end := 0; ; {
		at := len(src) - len(strings.TrimLeft(src[end:], space))
		if at == len(src) {
			return append(tokens, token{kind: endToken, at: at}), nil
		}
		// A field may have any name, that of an operator too.
		isField := len(tokens) > 0 && tokens[len(tokens)-1].text == "."
		t, err := scanToken(src[at:], at, isField)
		if err != nil {
			return nil, err
		}
		tokens, end = append(tokens, t), at+len(t.text)
	}
}

// scanToken reads the token at the start of s, which is at bytes into the source.
func scanToken(s string, at int, isField bool) (token, error) {
	switch {
	case s[0] == '"', s[0] == '\'':
		return scanText(s, at)
	case s[0] == '`', startsWithAny(s, `b"`, `b'`, `B"`, `B'`):
		return token{}, errorAt(at, badQuotes)
	case isDigit(s[0]), s[0] == '.' && len(s) > 1 && isDigit(s[1]):
		return scanNumber(s, at)
	case s[0] == '#':
		return token{kind: wordToken, at: at, text: s[:1+wordLength(s[1:])]}, nil
	case wordLength(s) == 0:
		return scanSymbol(s, at)
	}
	t := token{kind: wordToken, at: at, text: s[:wordLength(s)]}
	switch {
	case isField:
	case slices.Contains([]string{"let", "if", "else", "matches"}, t.text):
		return t, errorAt(at, foreign, t.text)
	case t.text == "not", binding(t.text) != 0:
		t.kind = symbolToken
	}
	return t, nil
}

func startsWithAny(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// wordLength counts the bytes of letters, digits, _ and $ that s starts with.
func wordLength(s string) int {
	return len(s) - len(strings.TrimLeftFunc(s, func(r rune) bool {
		return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
	}))
}

func scanSymbol(s string, at int) (token, error) {
	symbol := func(n int) token { return token{kind: symbolToken, at: at, text: s[:n]} }
	switch {
	case startsWithAny(s, "==", "!=", "<=", ">=", "&&", "||", "??"):
		return symbol(2), nil
	case startsWithAny(s, "//", "/*"):
		return token{}, errorAt(at, "a formula has no comments; for whole division use div(a, b)")
	case startsWithAny(s, "**", "*=", "..", "?.", "::"):
		return token{}, errorAt(at, foreign, s[:2])
	case s[0] == '=':
		return token{}, errorAt(at, `unexpected "="; write == to compare`)
	case strings.Contains("&|^;", s[:1]):
		return token{}, errorAt(at, foreign, s[:1])
	case strings.Contains("()[]{}+-*/%<>!?:,.", s[:1]):
		return symbol(1), nil
	}
	r, _ := utf8.DecodeRuneInString(s)
	return token{}, errorAt(at, "unexpected character %q", r)
}

// scanNumber also takes in forms such as 0x1F and 1_000, so that the error
// can quote them whole.
func scanNumber(s string, at int) (token, error) {
	digits, rest := "0123456789_", s
	if startsWithAny(s, "0x", "0X", "0o", "0O", "0b", "0B") {
		digits, rest = digits+"abcdefABCDEF", s[2:]
	}
	rest = strings.TrimLeft(rest, digits)
	if strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, "..") {
		rest = strings.TrimLeft(rest[1:], digits)
	}
	if startsWithAny(rest, "e", "E") {
		if rest = rest[1:]; startsWithAny(rest, "+", "-") {
			rest = rest[1:]
		}
		rest = strings.TrimLeft(rest, digits)
	}
	if wordLength(strings.TrimPrefix(rest, ".")) > 0 {
		return token{}, errorAt(at, "this is not a decimal number")
	}
	return token{kind: numberToken, at: at, text: s[:len(s)-len(rest)]}, nil
}

func scanText(s string, at int) (token, error) {
	var value []byte
	for i := 1; i < len(s) && s[i] != '\n' && s[i] != '\r'; {
		switch s[i] {
		case s[0]:
			return token{kind: textToken, at: at, text: s[:i+1], value: string(value)}, nil
		case '\\':
			r, size := unescape(s[i+1:], s[0])
			if size == 0 {
				return token{}, errorAt(at, badEscape)
			} else if utf16.IsSurrogate(r) {
				return token{}, errorAt(at, `%s is half of a character; write the character itself`, s[i:i+1+size])
			}
			value, i = utf8.AppendRune(value, r), i+1+size
		default:
			value, i = append(value, s[i]), i+1
		}
	}
	return token{}, errorAt(at, unclosedText)
}

// unescape reads what follows a backslash. The size is 0 if that is no escape.
func unescape(s string, quote byte) (r rune, size int) {
	if s == "" {
		return 0, 0
	}
	if i := strings.IndexByte(`\nrt`+string(quote), s[0]); i >= 0 {
		return rune(("\\\n\r\t" + string(quote))[i]), 1
	}
	if s[0] == 'u' && len(s) >= 5 {
		if code, err := strconv.ParseUint(s[1:5], 16, 16); err == nil {
			return rune(code), 5
		}
	}
	return 0, 0
}
