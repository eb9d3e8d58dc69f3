// Package jsonfile reads JSON as people save it: with comments, trailing
// commas, a byte-order mark, or in UTF-16. Numbers keep their exact text, and
// every value knows its line and column.
package jsonfile

import (
	"encoding/json"
	"fmt"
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
	Kind  Kind
	Pos   Position
	Text  string // a string's contents, or a number or bool as written
	Items []Node // an array's elements or an object's members, in order

	Key    string // set on an object's members
	KeyPos Position
}

// Any returns the value as nil, a bool, a json.Number, a string, a []any or a
// map[string]any: the forms that package coerce reads exactly.
func (n *Node) Any() any {
	switch n.Kind {
	case Bool:
		return n.Text == "true"
	case Number:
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

// Error is one fault in the text.
type Error struct {
	Pos     Position
	Message string
}

func (e Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Pos.Line, e.Pos.Column, e.Message)
}
