// Package jsonfile reads JSON as people save it: with comments, trailing
// commas, a bare NaN or Infinity, a code fence, a byte-order mark, or in UTF-16.
// Numbers keep their exact text, and every value knows its line and column.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Kind is the kind of a JSON value.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// String names the kind for a message: "a number", "a list".
func (k Kind) String() string {
	return [...]string{"null", "a bool", "a number", "text", "a list", "an object"}[k]
}

// Position counts lines and characters from 1.
type Position struct{ Line, Column int }

// Node is a JSON value.
type Node struct {
	Kind Kind
	// IsLines marks a list that is a file with one object on each line.
	IsLines bool

	Pos   Position
	Text  string // a string's contents, or a number or bool as written
	Items []Node // an array's elements or an object's members, in order

	Key    string // set on an object's members
	KeyPos Position
}

// Any returns the value in a form that package coerce reads exactly: nil, a
// bool, a json.Number, a float64 that is not finite, a string, a []any or a
// map[string]any.
func (n *Node) Any() any {
	switch n.Kind {
	case Bool:
		return n.Text == "true"
	case Number:
		if f, ok := convert.NotFinite(n.Text); ok {
			return f
		}
		return json.Number(n.Text)
	case String:
		return n.Text
	case Array:
		list := make([]any, len(n.Items))
		for i := range n.Items {
			list[i] = n.Items[i].Any()
		}
		return list
	case Object:
		m := make(map[string]any, len(n.Items))
		for i := range n.Items {
			m[n.Items[i].Key] = n.Items[i].Any()
		}
		return m
	}
	return nil
}

// Input returns the value for package convert to give a shape.
func (n *Node) Input() value.Value {
	return value.Packed(shape.Input.Shape(), string(n.appendInput(nil)))
}

func (n *Node) appendInput(b []byte) []byte {
	switch n.Kind {
	case Bool:
		return pack.AppendBool(b, n.Text == "true")
	case Number:
		if f, ok := convert.NotFinite(n.Text); ok {
			return pack.AppendFloat(b, f)
		}
		return value.Number(n.Text).Append(b)
	case String:
		return pack.AppendText(b, n.Text)
	case Array:
		b = pack.AppendList(b, len(n.Items))
		for i := range n.Items {
			b = n.Items[i].appendInput(b)
		}
		return b
	case Object:
		b = pack.AppendMap(b, len(n.Items))
		entries := make([]pack.Entry, len(n.Items))
		for i := range n.Items {
			from := len(b)
			b = n.Items[i].appendInput(pack.AppendText(b, n.Items[i].Key))
			entries[i] = pack.Entry{From: uint32(from), To: uint32(len(b))}
		}
		pack.SortMap(b, entries)
		return b
	}
	return append(b, pack.Nil)
}

// Equal reports whether two values are written alike, but for layout and the
// order of keys.
func (n *Node) Equal(other *Node) bool {
	return bytes.Equal(n.appendInput(nil), other.appendInput(nil))
}

// Int returns the value as an int, if package coerce takes it for one.
func (n *Node) Int() (int, bool) {
	v, err := coerce.To(coerce.Int, n.Any())
	i := value.Value(v).Int()
	if err != nil || int64(int(i)) != i {
		return 0, false
	}
	return int(i), true
}

// Error is one fault in the text.
type Error struct {
	Pos     Position
	Message string
}

func (e Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Pos.Line, e.Pos.Column, e.Message)
}

// Quote writes valid UTF-8 as a JSON string.
func Quote(text string) string { return string(value.AppendJSONString(nil, text)) }
