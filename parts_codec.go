package carryover

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/parts"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// partsField is a *Parts of any key and value, as a schema needs it.
type partsField interface {
	// rule has the binder save the field as a map.
	rule() bind.Type
	// compileGame is compileFields, which only a game that has Parts then links.
	compileGame(plan *bind.Plan, game any, types []bind.Type) (partsOfGame, error)
	// compile returns the codec for a field of this type, whose shape is given.
	compile(name string, of *shape.Shape, types []bind.Type) (fieldCodec, error)
}

// fieldCodec is a partsCodec of any key and value. Its methods take a pointer to the field.
type fieldCodec interface {
	// attach readies the field of a game that the schema has made, on a stored tree or none.
	attach(field any, base parts.Carried)
	// lock keeps other encodings of the game out until unlock is called.
	lock(field any, apart bool) (unlock func())
	// draft returns the field as a save is to store it. The caller releases its base.
	draft(field any) (*parts.Draft, error)
	// inMemory returns the parts that may share an object with others, in an array of map[K]*V.
	inMemory(field any) any
	// checkDistinct refuses one part under two keys.
	checkDistinct(field any) error
	// checked notes that the parts in memory share nothing.
	checked(field any)
	// mayShare reports whether a part can point to anything, or be pointed to by a game
	// that has pointers to the given types.
	mayShare(pointedTo map[reflect.Type]bool) bool
}

// partsMap stands in for a Parts in a snapshot.
type partsMap[K comparable, V any] map[K]V

func (partsMap[K, V]) standsForParts() {}

func (*Parts[K, V]) rule() bind.Type {
	return bind.As(func(p Parts[K, V]) (partsMap[K, V], error) { return p.state.asMap() }, func(m partsMap[K, V]) (p Parts[K, V], _ error) {
		for key, part := range m {
			p.use().held[key] = &heldPart[V]{value: &part, leaving: true}
		}
		return p, nil
	})
}

// asMap returns every part, or none if they are being saved apart.
func (s *partsState[K, V]) asMap() (partsMap[K, V], error) {
	all := partsMap[K, V]{}
	if s == nil || s.apart {
		return all, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	add := func(key K, content []byte) error {
		part, err := s.codec.decode(content)
		if err == nil {
			all[key] = *part
		}
		return err
	}
	overlaid := s.overlaid()
	err := s.base.Tree.AllParts(func(found []parts.Part) error {
		found, err := s.base.Conversion.Apply(found)
		for i := 0; i < len(found) && err == nil; i++ {
			var key K
			key, err = s.codec.decodeKey(found[i].Key)
			if _, decided := overlaid[key]; err == nil && !decided {
				err = add(key, found[i].Content)
			}
		}
		return err
	})
	for key, change := range s.pending {
		if change.Content != nil && s.held[key] == nil && err == nil {
			err = add(key, change.Content)
		}
	}
	for key, h := range s.held {
		all[key] = *h.value
	}
	return all, err
}

// partsCodec binds the keys and values of one Parts field.
type partsCodec[K comparable, V any] struct {
	name       string
	shape      *shape.Shape // of the map
	key, value *bind.Plan
	// mayPoint is set unless the values are plain data.
	mayPoint bool
	hashers  sync.Pool
}

func (*Parts[K, V]) compileGame(plan *bind.Plan, game any, types []bind.Type) (partsOfGame, error) {
	return compileFields(plan, game, types)
}

func (*Parts[K, V]) compile(name string, of *shape.Shape, types []bind.Type) (fieldCodec, error) {
	key, errKey := bind.CompileStruct(reflect.TypeFor[bind.Box[K]](), types)
	val, errValue := bind.CompileStruct(reflect.TypeFor[bind.Box[V]](), types)
	if err := errors.Join(errKey, errValue); err != nil {
		return nil, err
	}
	for s := range of.Key.All() {
		if s.Kind == shape.Optional && s.Elem.Table == "" || s.Kind == shape.Union || s.Kind.IsDynamic() {
			return nil, fmt.Errorf("%s: a key of Parts may not hold a pointer or an interface; use an id", name)
		}
	}
	// As an entry of a map, which it is in an export, a part is copied.
	for s := range of.Elem.All() {
		if s.Kind == shape.Optional && s.Elem.Kind == shape.Record && holdsInPlace(of.Elem, s.Elem) {
			return nil, fmt.Errorf("%s: a *%v may point into the part itself, which a copy of the part would break; "+
				"hold those in a slice, or refer to one by its index", name, s.Elem.GoType)
		}
	}
	c := &partsCodec[K, V]{name: name, shape: of, key: key, value: val, mayPoint: !val.IsPlainData()}
	c.hashers.New = func() any { return val.NewMemoryHasher() }
	return c, nil
}

// holdsInPlace reports whether a value of shape s is, or has in its own memory, a target.
func holdsInPlace(s, target *shape.Shape) bool {
	switch s.Kind {
	case shape.Array:
		return holdsInPlace(s.Elem, target)
	case shape.Record:
		return s == target || slices.ContainsFunc(s.Members, func(m shape.Member) bool { return holdsInPlace(m.Shape, target) })
	}
	return false
}

func (c *partsCodec[K, V]) encodeKey(key K) (string, error) {
	values, err := c.key.Fields(bind.Boxed(&key))
	if err != nil {
		return "", err
	}
	return values[0].Packed(), nil
}

func (c *partsCodec[K, V]) decodeKey(packed string) (key K, err error) {
	v, err := parts.DecodeKey(packed, c.shape)
	if err == nil {
		err = c.key.SetFields(bind.Boxed(&key), nil, func(string) value.Value { return v })
	}
	return key, err
}

func (c *partsCodec[K, V]) encode(part *V) ([]byte, error) {
	values, err := c.value.Fields(bind.Boxed(part))
	if err != nil {
		return nil, err
	}
	return parts.Encode(values[0])
}

func (c *partsCodec[K, V]) decode(content []byte) (*V, error) {
	v, err := parts.Decode(content, c.shape)
	if err != nil {
		return nil, err
	}
	box, err := c.value.New()
	if err == nil {
		err = c.value.SetFields(box, nil, func(string) value.Value { return v })
	}
	if err != nil {
		return nil, err
	}
	return &box.(*bind.Box[V]).Part, nil
}

// hashMemory returns zero for a part that only encoding can tell to be unchanged.
func (c *partsCodec[K, V]) hashMemory(part *V) (hash [16]byte) {
	if c.mayPoint {
		return hash
	}
	hasher := c.hashers.Get().(*bind.MemoryHasher)
	defer c.hashers.Put(hasher)
	return hasher.Hash(bind.Boxed(part))
}

func (c *partsCodec[K, V]) stateOf(field any) *partsState[K, V] { return field.(*Parts[K, V]).use() }

func (c *partsCodec[K, V]) attach(field any, base parts.Carried) {
	s := c.stateOf(field)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.codec = c
	if base.Tree != nil {
		s.base = base
	}
}

func (c *partsCodec[K, V]) lock(field any, apart bool) (unlock func()) {
	s := c.stateOf(field)
	s.encoding.Lock()
	s.apart = apart
	return func() {
		s.apart = false
		s.encoding.Unlock()
	}
}

func (c *partsCodec[K, V]) draft(field any) (*parts.Draft, error) {
	s := c.stateOf(field)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.codec != nil && s.codec.shape.Stored != c.shape.Stored {
		return nil, fmt.Errorf("%s was loaded by a schema that saves its parts differently", c.name)
	}
	s.codec = c
	for key, h := range s.held {
		if err := s.flush(key, h); err != nil {
			return nil, err
		}
		if h.leaving {
			delete(s.held, key)
		}
	}
	s.drafts++
	number, included := s.drafts, maps.Clone(s.pending)
	s.base.Tree.Retain()
	return &parts.Draft{
		Base:       s.base.Tree,
		Conversion: s.base.Conversion,
		Changes:    slices.Collect(maps.Values(included)),
		Stored:     func(tree *parts.Tree) { s.rebase(number, included, tree) },
	}, nil
}

// rebase puts the tree that a save has stored under the changes that were made since
// that save began.
func (s *partsState[K, V]) rebase(draft int, included map[K]*parts.Change, tree *parts.Tree) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if draft < s.stored { // A later save, to another slot, has finished first.
		tree.Release()
		return
	}
	s.stored = draft
	s.base.Tree.Release()
	s.base = parts.Carried{Tree: tree}
	for key, change := range included {
		if s.pending[key] == change {
			delete(s.pending, key)
		}
	}
}

func (c *partsCodec[K, V]) inMemory(field any) any {
	s := c.stateOf(field)
	s.mu.Lock()
	defer s.mu.Unlock()
	held := make(map[K]*V, len(s.held))
	for key, h := range s.held {
		held[key] = h.value
	}
	return [2]map[K]*V{held, maps.Clone(s.released)}
}

func (c *partsCodec[K, V]) checked(field any) {
	s := c.stateOf(field)
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.released)
}

func (c *partsCodec[K, V]) mayShare(pointedTo map[reflect.Type]bool) bool {
	for s := range c.shape.Elem.All() {
		if pointedTo[s.GoType] {
			return true
		}
	}
	return c.mayPoint
}

// checkDistinct returns an error if one part was put under two keys. It is all
// that parts of plain data can share.
func (c *partsCodec[K, V]) checkDistinct(field any) error {
	s := c.stateOf(field)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !hasIdentity[V]() {
		return nil
	}
	keys := make(map[*V]K, len(s.held))
	for key, h := range s.held {
		if other, twice := keys[h.value]; twice {
			return sharedError(fmt.Sprintf("%s[%v]", c.name, other), fmt.Sprintf("%s[%v]", c.name, key))
		}
		keys[h.value] = key
	}
	return nil
}
