package bind

import (
	"errors"
	"reflect"

	"github.com/carryover-go/carryover/internal/errs"
)

// standIn is the type that is saved in place of another, and the game's functions
// between the two.
type standIn struct {
	typ reflect.Type
	// save writes the stand-in for the value at own.
	save func(own, stand address) error
	// load returns a new value made from the stand-in.
	load func(stand address) (address, error)
	// byPointer means that the game's functions take and give a pointer. Such a
	// value is never copied if that can be helped, since it may point into itself.
	byPointer bool
}

// maker is what the compiler and the decoder ask of a stand-in, besides its [codec].
// It is an interface for the same reason. All but takeShape are for a node that isMade.
type maker interface {
	// takeShape gives n the shape of its stand-in.
	takeShape(c *compiler, n *node)
	// readPointer reads an n that nothing else points to, and sets *to to what the game makes.
	readPointer(d *decoder, n *node, to *address, data string) (rest string)
	// readObject reads an object of a graph.
	readObject(d *decoder, c *cell)
	// refer makes *to point to such an object, once the game has made it.
	refer(d *decoder, c *cell, to *address)
}

// As has a T saved as an S. If T is a pointer, the rule is for what it points to,
// and neither function sees nil.
func As[T, S any](save func(T) (S, error), load func(S) (T, error)) Type {
	own := reflect.TypeFor[T]()
	s := &standIn{typ: reflect.TypeFor[S](), byPointer: own.Kind() == reflect.Pointer}
	s.save = func(own, stand address) (err error) {
		if s.byPointer {
			own = addressTo(new(own))
		}
		*as[S](stand), err = save(*as[T](own))
		return err
	}
	s.load = func(stand address) (address, error) {
		made, err := load(*as[S](stand))
		switch {
		case err != nil, !s.byPointer:
			return addressTo(&made), err
		case as[address](addressTo(&made)).isNil():
			return address{}, errors.New("it returned nil")
		}
		return *as[address](addressTo(&made)), nil
	}
	t := Type{role: replaced, goType: pointee(own), compile: s.compile}
	if save == nil || load == nil {
		t.err = errs.Errorf("carryover.As needs both of its functions for %v", own)
	}
	return t
}

func (s *standIn) compile(c *compiler, n *node) {
	n.op, n.codec, n.maker = opStandIn, s, s
	n.isMade, n.cannotCopy = s.byPointer, s.byPointer && mayPointToItself(n.typ)
	n.elem = c.copied(c.path, s.typ)
}

func (*standIn) takeShape(c *compiler, n *node) {
	of := n
	for hops := 0; of.op == opStandIn && hops <= len(c.nodes); hops++ {
		of = of.elem
	}
	if of.op == opStandIn {
		c.path = n.path
		c.refuse(n, "carryover.As leads from %v back to itself; save it as another type", n.typ)
		return
	}
	s, from := n.shape, of.shape
	s.Kind, s.Via, s.Len, s.Key, s.Elem, s.Members = from.Kind, from.Via, from.Len, from.Key, from.Elem, from.Members
	s.Table, s.HasID, s.IDs, s.Name, s.GoType = from.Table, from.HasID, from.IDs, from.Name, from.GoType
	s.KeepsIDs = from.KeepsIDs
	if from.Via != 0 && s.Recode == nil {
		s.Recode = from.Recode
	}
}

// mayPointToItself reports whether a value of type t can hold a pointer to itself
// or to a struct among its own fields, as a list.List does. A copy of such a value
// is broken.
func mayPointToItself(t reflect.Type) bool {
	own := map[reflect.Type]bool{t: true}
	for _, f := range fieldsOf(t) {
		own[f.Type] = f.Type.Kind() == reflect.Struct
	}
	seen := map[reflect.Type]bool{}
	for queue := []reflect.Type{t}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if seen[next] {
			continue
		}
		seen[next] = true
		switch next.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			if next.Kind() == reflect.Pointer && own[next.Elem()] {
				return true
			}
			queue = append(queue, next.Elem())
		case reflect.Struct:
			for _, f := range fieldsOf(next) {
				queue = append(queue, f.Type)
			}
		}
	}
	return false
}

func (s *standIn) encode(e *encoder, b []byte, n *node, a address, depth int) []byte {
	stand := n.elem.zero()
	if err := guard(func() error { return s.save(a, stand) }); err != nil {
		e.fail("%v cannot be saved as a %v: %w", n.typ, n.elem.typ, err)
		return b
	}
	return e.value(b, n.elem, stand, depth)
}

func (s *standIn) decode(d *decoder, n *node, a address, data string) string {
	return s.read(d, n, data, func(made address) { n.copy(a, made) })
}

func (s *standIn) readPointer(d *decoder, n *node, to *address, data string) string {
	return s.read(d, n, data, func(made address) { *to = made })
}

func (s *standIn) readObject(d *decoder, c *cell) {
	s.read(d, c.node, d.data(c), func(made address) {
		if c.owner == nil {
			c.at = made
		}
	})
}

func (*standIn) refer(d *decoder, c *cell, to *address) {
	d.later(func() {
		d.complete(c)
		if c.at.isNil() {
			d.fail("a %v cannot be made, since what it is saved as holds that same %[1]v", c.node.typ)
		}
		*to = c.at
	})
}

// read reads n's stand-in, and gives keep the value that the game makes of it.
// In a graph that happens later, once all that the stand-in points to has been read.
func (s *standIn) read(d *decoder, n *node, data string, keep func(made address)) (rest string) {
	stand := n.elem.zero()
	d.standIns++
	rest = d.newValue(n.elem, stand, data)
	d.standIns--
	d.later(func() {
		var made address
		err := guard(func() (err error) {
			made, err = s.load(stand)
			return err
		})
		if err != nil {
			d.fail("%v cannot be made from its %v: %w", n.typ, n.elem.typ, err)
			return
		}
		keep(made)
	})
	return rest
}
