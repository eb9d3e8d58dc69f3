package markup

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/formula"
)

const (
	maxSource = 4 << 20
	space     = " \t\n\r"
)

// Text is parsed markup. The zero Text is empty.
type Text struct {
	src   string
	parts []part
}

// part is plain text, or a tag that prints or sets.
type part struct {
	at     int // bytes into the source
	plain  string
	target string     // the variable that a set tag writes
	args   []argument // what is printed, or the one value that is set
}

type argument struct {
	at int
	*formula.Formula
}

// Parse reads markup and the formulas in it. It looks at no store, so an
// unknown name is found only when its tag is reached. The error is an [*Error].
func Parse(text string) (*Text, error) {
	p := parser{src: text}
	if len(text) > maxSource {
		return nil, p.fail(0, "the text is over the size limit of 4 MiB")
	}
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD") {
			return nil, p.fail(i, "the text is not valid UTF-8")
		}
	}
	t := &Text{src: text}
	for p.at < len(text) {
		next, err := p.part()
		if err != nil {
			return nil, err
		}
		t.parts = append(t.parts, next)
	}
	return t, nil
}

// String returns the markup as it was written.
func (t *Text) String() string { return t.src }

type parser struct {
	src string
	at  int
}

func (p *parser) fail(at int, msg string) error { return errorAt(p.src, at, errors.New(msg)) }

// accept moves past the words, and any space before each, if all come next.
func (p *parser) accept(words ...string) bool {
	rest := p.src[p.at:]
	for _, word := range words {
		var found bool
		if rest, found = strings.CutPrefix(strings.TrimLeft(rest, space), word); !found {
			return false
		}
	}
	p.at = len(p.src) - len(rest)
	return true
}

func (p *parser) part() (part, error) {
	start, rest := p.at, p.src[p.at:]
	switch plain := strings.IndexAny(rest, "{}"); {
	case plain < 0:
		p.at = len(p.src)
		return part{at: start, plain: rest}, nil
	case plain > 0:
		p.at += plain
		return part{at: start, plain: rest[:plain]}, nil
	case strings.HasPrefix(rest, "{{"), strings.HasPrefix(rest, "}}"):
		p.at += 2
		return part{at: start, plain: rest[:1]}, nil
	case rest[0] == '}':
		return part{}, p.fail(start, "this } closes no tag; write }} for a brace")
	}
	p.at++
	tag, err := p.tag(start)
	if err == nil && !p.accept("}") {
		err = p.fail(start, unclosedTag)
	}
	return tag, err
}

const unclosedTag = "this tag needs a } straight after its variable or its last parenthesis"

// tag reads what is between a tag's braces.
func (p *parser) tag(start int) (tag part, err error) {
	tag.at = start
	switch inside := p.at; {
	case p.accept("print", "("):
		tag.args, err = p.arguments(start)
		return tag, err
	case p.accept("set", "("):
		return p.set(start)
	case p.accept("$"), p.accept("var", "("):
		p.at = inside
		return p.variable(start)
	}
	return tag, p.fail(start, "a tag is {$name}, {set($name, formula)} or {print(formula)}; write {{ for a brace")
}

func (p *parser) variable(start int) (part, error) {
	if !strings.HasPrefix(p.src[argumentEnd(p.src, p.at):], "}") {
		return part{}, p.fail(start, unclosedTag)
	}
	arg, err := p.argument()
	if err != nil {
		return part{}, err
	}
	if _, ok := arg.Variable(); !ok {
		return part{}, p.fail(start, "this is more than a variable; write {print(formula)} to show a formula")
	}
	return part{at: start, args: []argument{arg}}, nil
}

func (p *parser) set(start int) (part, error) {
	args, err := p.arguments(start)
	if err != nil {
		return part{}, err
	}
	target, ok := args[0].Variable()
	if !ok || len(args) != 2 {
		return part{}, p.fail(start, "set takes a variable and a formula, as in {set($gold, $gold + 1)}")
	}
	return part{at: start, target: target, args: args[1:]}, nil
}

// arguments reads one or more formulas and the parenthesis after them.
func (p *parser) arguments(start int) (args []argument, err error) {
	for more := true; more; more = p.accept(",") {
		arg, err := p.argument()
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	if !p.accept(")") {
		return nil, p.fail(start, "this tag has a ( with no )")
	}
	return args, nil
}

func (p *parser) argument() (argument, error) {
	start := p.at
	p.at = argumentEnd(p.src, start)
	f, err := formula.Parse(p.src[start:p.at])
	if err != nil {
		return argument{}, formulaError(p.src, start, err)
	}
	return argument{at: start, Formula: f}, nil
}

// argumentEnd finds where the formula that starts at i stops: at a comma or a
// closing bracket that is outside its own quotes and brackets.
func argumentEnd(src string, i int) int {
	var quote byte
	for depth := 0; i < len(src); i++ {
		switch c := src[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case c == '"', c == '\'':
			quote = c
		case c == '(', c == '[', c == '{':
			depth++
		case c == ')', c == ']', c == '}':
			if depth--; depth < 0 {
				return i
			}
		case c == ',' && depth == 0:
			return i
		}
	}
	return len(src)
}
