package formula

import (
	"errors"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

// tree is expr's reading of a formula's shape.
type tree struct {
	root   ast.Node
	tokens []token
	starts []int // where each token stands in the text that expr read
}

// parseGrammar has expr parse the tokens with every name, number and string
// replaced by "_". That way it cannot read a number at the platform's width or
// give one of its own functions special syntax.
func parseGrammar(tokens []token) (tree, error) {
	t := tree{tokens: tokens}
	var outline strings.Builder
	depth := 0
	for _, tok := range tokens {
		t.starts = append(t.starts, outline.Len())
		if tok.kind == lexer.Operator || tok.kind == lexer.Bracket || tok.kind == lexer.EOF {
			outline.WriteString(tok.text + " ")
		} else {
			outline.WriteString("_ ")
		}
		switch tok.text {
		case "(", "[", "{":
			if depth++; depth > maxDepth {
				return t, errorAt(tok.at, tooDeep)
			}
		case ")", "]", "}":
			depth--
		}
	}
	parsed, err := parser.ParseWithConfig(outline.String(), &conf.Config{})
	if fault, ok := errors.AsType[*file.Error](err); ok {
		return t, t.explain(fault)
	} else if err != nil {
		return t, err
	}
	t.root = parsed.Node
	return t, nil
}

// token returns the token at a place in the text that expr read.
func (t tree) token(place file.Location) token {
	i, exact := slices.BinarySearch(t.starts, place.From)
	if !exact {
		i--
	}
	return t.tokens[i]
}

// explain restates a syntax error in terms of what was written.
func (t tree) explain(fault *file.Error) error {
	switch tok := t.token(fault.Location); {
	case strings.Contains(fault.Message, "nesting"):
		return errorAt(tok.at, tooDeep)
	case strings.Contains(fault.Message, "coalesce"):
		return errorAt(tok.at, "%q after ?? needs parentheses, as in ($x ?? 0) + 1", tok.text)
	case tok.kind == lexer.EOF:
		return errorAt(tok.at, "the formula ends too soon")
	case tok.kind == lexer.String:
		return errorAt(tok.at, "unexpected text %s", describe(tok.value))
	default:
		return errorAt(tok.at, "unexpected %s", describe(tok.text))
	}
}
