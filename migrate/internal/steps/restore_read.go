package steps

import (
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/kept"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// read returns what an Unknown keeps: a variant, or an object of fields. Nothing has
// checked the bytes, which docs/format.md describes. It leaves the record's own id unread.
func (u *restorer) read(data string) *Node {
	r := u.run
	u.Rest = data
	u.Key(kept.Magic[1:])
	variant := u.text()
	u.shapes = shape.ReadTable(&u.Reader)
	u.readHeirs()
	u.checker = value.CheckObjects(&u.Reader, u.shapes)
	table := u.checker.Objects()
	for i := 0; i < table.Len() && u.Err == nil; i++ {
		link := table.Packed(table.At(i).Shape, string(pack.AppendLink(nil, pack.Alias, i)))
		_, n := pack.LinkAt(r.Objects.Adopt(link).Packed(), 0)
		id := u.Int()
		if !u.takeNil() {
			*r.object(n) = *u.node(0)
		}
		if first, ok := u.objects[id]; ok {
			r.movedTo[n] = first
		} else {
			u.objects[id] = n
		}
	}
	content := u.node(0)
	content.Name = variant
	u.checker.Finish()
	if variant == "" && content.Form != Object {
		u.Missing("a map of fields")
	}
	if u.Err != nil {
		return new(Node)
	}
	return content
}

func (u *restorer) takeNil() bool {
	isNil := u.Peek() == pack.Null
	if isNil {
		u.Skip(1)
	}
	return isNil
}

func (u *restorer) text() string {
	text := u.Text()
	if !utf8.ValidString(text) {
		u.Missing("text in UTF-8")
	}
	return text
}

// node reads one kept value, as the steps left it.
func (u *restorer) node(depth int) *Node {
	n := u.run.newNode()
	if depth > 2*limit.Nesting {
		u.Check(value.ErrTooDeep)
	}
	u.Len(pack.List)
	switch tag := u.Int(); tag {
	case kept.Stored, kept.Linked:
		n.Value = u.checker.Check(u.shapes.ReadRef(&u.Reader))
		if tag == kept.Linked {
			n.Value = n.Value.Inner()
		}
		n.Value = u.run.Objects.Adopt(n.Value)
	case kept.Failed:
		why := u.text()
		if !u.takeNil() {
			n = u.node(depth + 1)
		}
		n.mark().failure = why
	case kept.Changed:
		u.changed(n, depth)
	}
	if !n.Exists() {
		u.Missing("a kept value")
	}
	return n
}

// changed reads into n a value that steps have computed, or changed inside.
func (u *restorer) changed(n *Node, depth int) {
	var former *shape.Shape
	if !u.takeNil() {
		former = u.shapes.ReadRef(&u.Reader)
	}
	was := former.Content()
	if goType := u.text(); value.IsGoType(goType) {
		n.mark().goType = goType
	}
	class := u.Peek()
	if class != pack.List && class != pack.Map {
		if class < pack.Bool || class > pack.String {
			return
		}
		start := u.Rest
		u.Skip(1)
		if u.Err == nil {
			u.Rest = start
			n.Value, n.Computed = value.Check(&u.Reader, value.ShapeOfAny(shape.Any, start)), true
			n.mark().storedShape = was
		}
		return
	}
	n.Form, n.Dirty = formOf(was), true
	switch {
	case n.Form == Record:
		n.Value = u.recordPlaceholder(former)
	case n.Form != Closed:
		n.Value = u.placeholder(was)
	case class == pack.Map:
		n.Form, n.Computed = Object, true
	default:
		n.Form, n.Computed = List, true
	}
	if n.Form.hasNames() != (class == pack.Map) {
		u.Missing(was.WithArticle())
	}
	name := ""
	for i, count := 0, u.Len(class); i < count && u.Err == nil; i++ {
		if class == pack.Map {
			name = u.KeyAfter(i, name)
		}
		kid := u.node(depth + 1)
		kid.Name = name
		if n.Form == Pairs {
			kid = u.entry(n, kid)
		}
		if !utf8.ValidString(name) {
			u.Missing("text in UTF-8")
		}
		addNode(&n.Kids, kid)
	}
}

// entry turns a list of a key and a value into a kid of the map n.
func (u *restorer) entry(n, pair *Node) *Node {
	if len(pair.Kids) != 2 {
		u.Missing("a key and its value")
		return pair
	}
	of, key, kid := n.Value.Shape(), pair.Kids[0], pair.Kids[1]
	stored := key.Value
	if stored.Shape() != of.Key {
		stored = u.placeholder(of.Key)
	}
	if stored.Objects() != nil && n.Value.Objects() == nil {
		// A key's links are followed by way of the map's value, which needs one for that.
		n.Value = n.Value.WithParts([]value.Part{{Key: stored, Value: u.placeholder(of.Elem)}})
	}
	kid.Name, kid.mark().Key = stored.Packed(), key
	return kid
}

// placeholder returns a value that only says which shape a node had.
func (u *restorer) placeholder(s *shape.Shape) value.Value {
	v := value.Packed(s, s.Default())
	u.size += int64(v.Size())
	u.Check(limit.CheckSize(u.size))
	return v
}

// recordPlaceholder is placeholder for a record, which may lie behind optionals. Those stay,
// since a pointer to a record is worth keeping even when steps have emptied the record.
func (u *restorer) recordPlaceholder(s *shape.Shape) value.Value {
	var b []byte
	for outer := s; outer.Kind == shape.Optional; outer = outer.Elem {
		b = value.AppendSome(b, outer)
	}
	return value.Packed(s, string(u.placeholder(s.Content()).Append(b)))
}
