package cli

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"
)

// color is a terminal's code for one.
type color string

const (
	plain  color = ""
	bold   color = "1"
	red    color = "31"
	yellow color = "33"
)

// paint colours text that has been escaped.
func (a *app) paint(c color, text string) string {
	if !a.color || c == plain {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// table is rows of text to print in aligned columns.
type table struct {
	indent string
	rows   [][]string
	colors []color
	widths []int
}

func newTable(indent string, heading ...string) *table {
	t := &table{indent: indent}
	if len(heading) > 0 {
		t.add(bold, heading...)
	}
	return t
}

func (t *table) add(c color, cells ...string) {
	for i := range cells {
		cells[i] = escape(cells[i])
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		t.widths[i] = max(t.widths[i], uniseg.StringWidth(cells[i]))
	}
	t.rows, t.colors = append(t.rows, cells), append(t.colors, c)
}

func (a *app) printTable(t *table) {
	for r, cells := range t.rows {
		line := t.indent
		for i, cell := range cells[:len(cells)-1] {
			line += cell + strings.Repeat(" ", t.widths[i]-uniseg.StringWidth(cell)+2)
		}
		fmt.Fprintln(a.out, a.paint(t.colors[r], strings.TrimRight(line+cells[len(cells)-1], " ")))
	}
}

// shorten keeps a cell to n characters; --json has the whole of it.
func shorten(text string, n int) string {
	if cut := fmt.Sprintf("%.*s", n, text); cut != text {
		return fmt.Sprintf("%.*s…", n-1, text)
	}
	return text
}
