package jsonfile

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"
)

// lines reads text that has one object on each line as a list of them. It returns
// nil if the first line is not a whole object, and then the text is of another kind.
func (p *parser) lines(text []byte) (list *Node) {
	for start, end := 0, 0; start < len(text); start = end + 1 {
		end = start + lineBreak(text[start:]) // The text ends with a line break.
		line := text[start : end+1]
		if trimmed := bytes.TrimSpace(line); len(trimmed) == 0 || bytes.HasPrefix(trimmed, []byte("//")) {
			continue
		}
		value, err := hujson.Parse(line)
		isObject := err == nil && value.Value.Kind() == '{'
		p.base = start
		switch {
		case !isObject && list == nil:
			p.base = 0
			return nil
		case err != nil:
			p.fail(p.syntaxError(err))
			return list
		case !isObject:
			p.fail(p.advance(start), "the lines before this one each hold an object, and this one does not")
			return list
		case list == nil:
			list = &Node{Kind: Array, Pos: p.advance(start), IsLines: true}
		}
		list.Items = append(list.Items, p.element(len(list.Items), &value))
	}
	return list
}

// blankFence writes spaces over a Markdown code fence around text, as it has when
// it is copied from a chat or a README.
func blankFence(text []byte) {
	const fence = "```"
	text = bytes.TrimSpace(text)
	firstLine := lineBreak(text)
	if firstLine < 0 || !bytes.HasPrefix(text, []byte(fence)) || !bytes.HasSuffix(text[firstLine:], []byte(fence)) {
		return
	}
	for i := range firstLine {
		text[i] = ' '
	}
	copy(text[len(text)-len(fence):], "   ")
}

// lineBreak returns the index of the first line break of either kind, or -1.
func lineBreak(text []byte) int {
	return slices.IndexFunc(text, func(c byte) bool { return c == '\r' || c == '\n' })
}
