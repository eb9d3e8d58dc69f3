package steps

import (
	"cmp"
	"errors"
	"runtime"
	"strings"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/kept"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// AlwaysRestores is false for a web game, which links the code that reads an Unknown
// only if it declares one. Without that code, an Unknown is dropped as any field is.
const AlwaysRestores = runtime.GOARCH != "wasm"

// ErrHasUnknown is how [Apply] asks for [Restore]. It looks at every variable anyway, so
// an update needs no pass of its own to find an Unknown.
var ErrHasUnknown = errors.New("the save has an Unknown")

// HasUnknown reports whether a save has an Unknown, and so may keep values that are not in its shapes.
func HasUnknown(snap *snapshot.Snapshot) bool {
	for v := range snap.Variables() {
		if s := value.Value(v.Value).Shape(); s.Type == shape.Other && s.HoldsUnknown() {
			return true
		}
	}
	return false
}

// restorer puts what each Unknown of a save keeps back where it was stored, so that steps
// and the converter see the save as if the values had been declared all along.
type restorer struct {
	pack.Reader // of the current Unknown
	run         *Run
	shapes      *shape.Table
	checker     *value.GraphChecker

	queue   []*scope
	entered map[*Node]bool
	objects map[int64]int           // by id
	labeled map[int64]bool          // the ids that a record has said are its own
	heirs   map[*shape.Shape]uint64 // see readHeirs
	size    int64                   // of the values that only stand for their shapes
}

// Restore empties every Unknown, for [Apply]. It goes breadth first, so a chain of objects
// needs no stack.
func Restore(r *Run) error {
	r.movedTo = map[int]int{}
	u := &restorer{run: r, queue: r.rootScopes(0), entered: map[*Node]bool{}, objects: map[int64]int{}, labeled: map[int64]bool{}, heirs: map[*shape.Shape]uint64{}}
	var saved []*shape.Shape
	for _, n := range r.Variables() {
		saved = append(saved, n.Value.Shape())
	}
	for i := 0; i < len(u.queue); i++ {
		s := u.queue[i]
		u.visit(s)
		if u.Err != nil {
			return errs.Errorf("what an Unknown keeps in %s is malformed: %w", cmp.Or(s.path().String(), "the save"), u.Err)
		}
	}
	if u.shapes != nil {
		u.resolveHeirs(saved)
	}
	return nil
}

func (u *restorer) visit(s *scope) {
	r, n := u.run, s.node
	if u.entered[n] || !r.open(n) {
		return
	}
	if n != s.place {
		u.entered[n] = true
	}
	// Restoring adds to the kids, so this goes through a copy.
	for _, kid := range append([]*Node(nil), n.Kids...) {
		if u.Err != nil || !kid.Exists() {
			continue
		}
		switch n.Form {
		case Variant:
			u.variant(s, kid)
		case Record:
			u.fields(s, kid)
		}
	}
	n = s.node // It may have become an object.
	for index, kid := range n.Kids {
		u.enqueue(s, kid, index)
		if n.Form == Pairs && kid.Exists() && n.key(kid, 0).Objects() != nil {
			u.enqueue(s, r.keyNode(n, kid), inKeyIndex)
		}
	}
}

// enqueue notes a part of s, if there may be a kept value in it.
func (u *restorer) enqueue(s *scope, kid *Node, index int) {
	v := kid.Value
	mayKeep := !v.Kind().IsScalar() && v.Shape().HoldsUnknown() && (v.Objects() != nil || strings.Contains(v.Packed(), kept.Magic))
	if kid.Dirty || mayKeep {
		addScope(&u.queue, s.child(kid, index))
	}
}

// variant replaces the variant of s with the one that it has received, if it has.
func (u *restorer) variant(s *scope, kid *Node) {
	receiver := u.run.target(kid)
	if receiver.Dirty || !kept.IsReceiver(receiver.Value.Shape()) {
		return
	}
	data := kept.Bytes(receiver.Value.Field(kept.Embedded))
	name := kept.Variant(data)
	if name == "" {
		return
	}
	if u.entered[receiver] {
		u.report(s, change.Converted, "", "it was one object with another place, and they are now two")
	}
	u.entered[receiver] = true
	s.node.Kids[0] = u.read(data)
	s.touch()
}

// fields gives the record s the fields that kid keeps, if kid is an Unknown.
func (u *restorer) fields(s *scope, kid *Node) {
	r := u.run
	if kind, _, _ := kid.Value.Link(); kind == pack.Alias { // Its home has the fields.
		return
	}
	unknown := r.target(kid)
	data := kept.Bytes(unknown.Value)
	if data == "" || kept.Variant(data) != "" {
		return
	}
	unknown.Value = value.Bytes("").As(shape.Unknown.Shape())
	for _, field := range u.read(data).Kids {
		if limit.CheckName(field.Name) != nil && s.parent == nil {
			u.Missing("a variable's name")
		}
		if r.field(s.node, field.Name).Exists() {
			u.report(s, change.Dropped, field.Name, "an Unknown kept it, and the save has another value of that name").Old = r.Shown(field)
		} else {
			s.node.put(field)
		}
		if s.parent == nil {
			r.names[field.Name] = true
		}
	}
	s.touch()
	if u.Rest != "" {
		u.label(s, u.Int())
	}
}

// label makes the record s the object to which kept links with this id lead.
func (u *restorer) label(s *scope, id int64) {
	r := u.run
	if s.parent == nil {
		return
	}
	if u.labeled[id] {
		u.report(s, change.Converted, "", "it is a copy of a record that a kept value points to, which goes on pointing to the first")
		return
	}
	u.labeled[id] = true
	if s.node == s.place {
		s.node = u.share(s)
		u.entered[s.node] = true
	}
	// The place may be a pointer to a pointer, and the last link is the record's.
	n := 0
	for place := s.place; place != s.node; place = r.object(n) {
		_, n, _ = linkOf(place.Value)
	}
	n = r.number(n)
	if earlier, ok := u.objects[id]; ok && r.number(earlier) != n {
		r.movedTo[r.number(earlier)] = n
	}
	u.objects[id] = n
}

// share makes an object of a record that nothing declared points to, and returns its node.
func (u *restorer) share(s *scope) *Node {
	r, place := u.run, s.place
	kind, of := pack.Home, place.Value.Shape()
	held := of
	if of.Kind == shape.Optional {
		kind, held = pack.Pointer, of.Elem
	} else if s.parent.node.Form == Variant {
		kind = pack.Shared
	}
	n := r.Objects.Add(value.Object{Shape: held, Data: u.placeholder(held).Packed()})
	object := r.object(n)
	*object = *place
	*place = Node{Name: place.Name, Value: r.Objects.Packed(of, string(pack.AppendLink(nil, kind, n)))}
	return object
}

func (u *restorer) report(s *scope, kind change.Kind, name, why string) *change.Change {
	r := u.run
	path := s.path()
	if name != "" {
		path = joinPaths(path, pathOf(name, false))
	}
	r.Changes = append(r.Changes, change.Change{Kind: kind, Path: path, Count: 1, Lossy: kind == change.Dropped, Reason: why})
	return &r.Changes[len(r.Changes)-1]
}
