package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/transform"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/limit"
)

// Parse reads one JSON value. After a syntax error the node is nil. After
// faults that leave the structure whole, such as duplicate keys, it comes with
// all of them, so that the caller can add its own.
func Parse(data []byte) (*Node, []Error) { return new(parser).parse(data) }

// ParseSave is [Parse] for what a program wrote. A key that an object has twice
// with the same value is no fault; repeats has the path of each, with dots. A file
// with one object on each line is a list of them.
func ParseSave(data []byte) (root *Node, repeats []string, faults []Error) {
	p := parser{allowRepeats: true}
	root, faults = p.parse(data)
	return root, p.repeats, faults
}

func (p *parser) parse(data []byte) (*Node, []Error) {
	root := p.root(data)
	return root, p.errs
}

// root returns nil if the text has no structure to go on with.
func (p *parser) root(data []byte) *Node {
	p.pos = Position{1, 1}
	if err := limit.CheckSize(int64(len(data))); err != nil {
		p.fail(p.pos, "the file is "+err.Error())
		return nil
	}
	text, _, err := transform.Bytes(Text(), data)
	if err != nil {
		p.fail(p.pos, err.Error())
		return nil
	}
	if len(bytes.TrimSpace(text)) == 0 {
		p.fail(p.pos, "the file is empty")
		return nil
	}
	// The newline ends a comment on the last line.
	p.text = append(text, '\n')
	prepared := bytes.Clone(p.text)
	blankFence(prepared)
	if offset, fault := prepare(prepared); fault != "" {
		p.fail(p.advance(offset), fault)
		return nil
	}
	value, err := hujson.Parse(prepared)
	if err != nil && p.allowRepeats {
		if list := p.lines(prepared); list != nil {
			return list
		}
	}
	if err != nil {
		p.fail(p.syntaxError(err))
		return nil
	}
	root := p.node(&value)
	return &root
}

type parser struct {
	text   []byte
	base   int // where in text the part that hujson was given begins
	offset int
	pos    Position // of offset
	errs   []Error

	allowRepeats bool
	repeats      []string
}

//go:noinline
func (p *parser) fail(at Position, message string) { p.errs = append(p.errs, Error{at, message}) }

// advance returns the position of an offset that is not before the last one.
func (p *parser) advance(offset int) Position {
	passed := p.text[p.offset:offset]
	if i := bytes.LastIndexByte(passed, '\n'); i >= 0 {
		p.pos = Position{p.pos.Line + bytes.Count(passed, []byte("\n")), 1}
		passed = passed[i+1:]
	}
	p.pos.Column += utf8.RuneCount(passed)
	p.offset = offset
	return p.pos
}

func (p *parser) node(v *hujson.Value) Node {
	n := Node{Pos: p.advance(p.base + v.StartOffset)}
	switch v := v.Value.(type) {
	case *hujson.Array:
		n.Kind, n.Items = Array, make([]Node, len(v.Elements))
		for i := range v.Elements {
			n.Items[i] = p.element(i, &v.Elements[i])
		}
	case *hujson.Object:
		n.Kind, n.Items = Object, p.members(v)
	case hujson.Literal:
		p.literal(&n, v)
	}
	return n
}

func (p *parser) element(i int, v *hujson.Value) Node {
	before := len(p.repeats)
	n := p.node(v)
	if len(p.repeats) > before {
		p.prefixRepeats(before, strconv.Itoa(i))
	}
	return n
}

func (p *parser) members(v *hujson.Object) []Node {
	items, index := make([]Node, 0, len(v.Members)), map[string]int{}
	for i := range v.Members {
		before := len(p.repeats)
		key := p.node(&v.Members[i].Name)
		item := p.node(&v.Members[i].Value)
		p.prefixRepeats(before, key.Text)
		switch first, seen := index[key.Text]; {
		case !seen:
			item.Key, item.KeyPos, index[key.Text] = key.Text, key.Pos, len(items)
			items = append(items, item)
		case p.allowRepeats && items[first].Equal(&item):
			p.repeats = append(p.repeats, key.Text)
		default:
			p.fail(key.Pos, fmt.Sprintf("duplicate key %q; it is already on line %d", key.Text, items[first].KeyPos.Line))
		}
	}
	return items
}

// prefixRepeats puts a parent's name before the paths found inside it.
//
//go:noinline
func (p *parser) prefixRepeats(from int, name string) {
	for i := from; i < len(p.repeats); i++ {
		p.repeats[i] = fmt.Sprintf("%.*s.%.*s", limit.Name, name, limit.Name, p.repeats[i])
	}
}

func (p *parser) literal(n *Node, lit hujson.Literal) {
	switch lit.Kind() {
	case 't', 'f':
		n.Kind, n.Text = Bool, string(lit)
	case '0':
		n.Kind, n.Text = Number, string(p.text[p.offset:][:len(lit)])
		if _, named := convert.NotFinite(n.Text); n.Text != string(lit) && !named {
			p.fail(n.Pos, "not valid JSON: "+notLiteral(n.Text))
		}
	case '"':
		n.Kind, n.Text = String, unquote(lit)
		if strings.Contains(n.Text, replacement) && !isUnicode(lit) {
			p.fail(n.Pos, "this text is not valid Unicode; save the file as UTF-8")
		}
	}
}

// replacement is what encoding/json makes of a bad byte, or of half a surrogate pair.
const replacement = "\uFFFD"

func unquote(lit hujson.Literal) string {
	if bytes.IndexByte(lit, '\\') < 0 && utf8.Valid(lit) {
		return string(lit[1 : len(lit)-1])
	}
	return lit.String()
}

// isUnicode reports whether each replacement character in a string's value is one
// that its author wrote. It hides those, in both spellings, and looks for another.
func isUnicode(lit hujson.Literal) bool {
	hidden := strings.ReplaceAll(strings.ToLower(string(lit)), "fffd", "fffc")
	hidden = strings.ReplaceAll(hidden, replacement, "?")
	return utf8.Valid(lit) && !strings.Contains(unquote([]byte(hidden)), replacement)
}

// syntaxError restates an error of hujson, which gives its position only in
// its text and counts columns in bytes.
func (p *parser) syntaxError(err error) (Position, string) {
	place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: line "), ":")
	lineText, columnText, _ := strings.Cut(place, ", column ")
	line, _ := strconv.Atoi(lineText)
	column, _ := strconv.Atoi(columnText)
	if line == 0 || column == 0 {
		return p.pos, err.Error()
	}
	offset := p.base
	for range line - 1 {
		offset += bytes.IndexByte(p.text[offset:], '\n') + 1
	}
	offset = min(offset+column-1, len(bytes.TrimRight(p.text, "\r\n")))
	message := errors.Unwrap(err).Error()
	switch literal, bad := strings.CutPrefix(message, "invalid literal: "); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		message = "the file ends too soon; a bracket, quote or comment is not closed"
		if p.base > 0 {
			message = "the line ends too soon, in a file that has one object on each line"
			offset = p.base
		}
	case strings.HasPrefix(message, "invalid UTF-8"):
		message += "; save the file as UTF-8"
	case bad && literal[0] == '"':
		message = "this text has a line break, a tab or a bad backslash in it, or lacks its closing quote"
	case bad:
		message = notLiteral(string(p.text[offset:][:len(literal)]))
	}
	return p.advance(offset), "not valid JSON: " + message
}

func notLiteral(word string) string {
	return fmt.Sprintf("%.40q is not true, false, null or a JSON number; text goes in double quotes", word)
}
