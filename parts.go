package carryover

import (
	"errors"
	"fmt"
	"sync"

	"github.com/carryover-go/carryover/internal/parts"
	"github.com/carryover-go/carryover/internal/pieces"
)

// Parts is a map for a world that is too large to encode at each autosave, or to hold
// in memory. A part is read when it is first asked for, and a save writes only the
// parts that have changed, together with the rest of the game. Nothing needs to be
// marked as changed.
//
// It must be a field of the game's struct itself. The zero value is ready to use, and
// a copy of a Parts that is in use shares its contents, as a copy of a map does. Like a
// map, it is for one goroutine at a time; background saves do not count.
//
// To steps, savetest and savetool it is a map<K,V>. docs/large-saves.md is the manual.
type Parts[K comparable, V any] struct{ state *partsState[K, V] }

// partsState is three layers. Held parts lie over pending changes, which lie over the
// tree that was last loaded or saved.
type partsState[K comparable, V any] struct {
	// encoding is held while the game is encoded, and apart says meanwhile that the
	// parts are to be left out of its snapshot.
	encoding sync.Mutex
	apart    bool

	mu sync.Mutex // Saves that finish in the background take it too.
	// codec is nil until the game has been through a schema.
	codec *partsCodec[K, V]

	held map[K]*heldPart[V]
	// pending has each change until a commit that holds it is acknowledged.
	pending map[K]*parts.Change
	base    parts.Carried

	// released has shallow copies of the parts that may point to other objects, from their
	// release until a save has checked that they do not point into the rest of the game.
	released map[K]*V
	// drafts counts the saves that have begun, and stored is the last of them to finish.
	drafts, stored int
}

// heldPart is a part that the game may be changing.
type heldPart[V any] struct {
	value *V
	// content is the hash of what the lower layers have for it, or zero.
	content pieces.Hash
	// memory is the hash of value's memory when it last had that content, or zero.
	memory [16]byte
	// leaving means that it was released, but could not be encoded yet.
	leaving bool
}

func (p *Parts[K, V]) use() *partsState[K, V] {
	if p.state == nil {
		p.state = &partsState[K, V]{held: map[K]*heldPart[V]{}, pending: map[K]*parts.Change{}, released: map[K]*V{}}
	}
	return p.state
}

// Get returns the part with this key, or nil if there is none. The part is then held:
// each Get returns the same pointer, and each save includes what is done to it, until
// [Parts.Release]. If a part exists and cannot be read, Get fails.
func (p *Parts[K, V]) Get(key K) (*V, error) {
	s := p.use()
	s.mu.Lock()
	defer s.mu.Unlock()
	if h := s.held[key]; h != nil {
		h.leaving = false
		return h.value, nil
	}
	content, isStored, err := s.content(key)
	var value *V
	if err == nil && content != nil {
		value, err = s.codec.decode(content)
	}
	if err != nil {
		return nil, fmt.Errorf("the part %s[%v] cannot be read: %w", s.codec.name, key, err)
	}
	if value == nil {
		return nil, nil
	}
	h := &heldPart[V]{value: value}
	if isStored {
		h.content = pieces.HashOf(content)
		h.memory = s.codec.hashMemory(value)
	}
	s.held[key] = h
	return value, nil
}

// content returns what the layers under the held parts have for a key, or nil. isStored
// is false if it was converted just now, which a later conversion need not repeat exactly.
func (s *partsState[K, V]) content(key K) (content []byte, isStored bool, err error) {
	if change, isPending := s.pending[key]; isPending {
		return change.Content, true, nil
	}
	entries, err := s.findInBase(key)
	if err != nil || len(entries) == 0 {
		return nil, false, err
	}
	err = s.base.Tree.Parts(entries, func(found []parts.Part) error {
		converted, err := s.base.Conversion.Apply(found)
		if err == nil && len(converted) == 0 {
			err = errors.New("the update has removed it since the load, which kept it")
		}
		if err == nil {
			content = converted[0].Content
		}
		return err
	})
	return content, s.base.Conversion == nil, err
}

// findInBase returns the entries of those keys that the base has.
func (s *partsState[K, V]) findInBase(keys ...K) ([]parts.Entry, error) {
	if s.base.Tree == nil {
		return nil, nil
	}
	var packed []string
	for _, key := range keys {
		text, err := s.codec.encodeKey(key)
		if err != nil {
			return nil, err
		}
		if !s.base.Conversion.Removes(text) {
			packed = append(packed, text)
		}
	}
	return s.base.Tree.Find(packed...)
}

// Put sets the part with this key, which is then held. A nil part deletes it.
func (p *Parts[K, V]) Put(key K, part *V) {
	if part == nil {
		p.Delete(key)
		return
	}
	s := p.use()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.released, key)
	if h := s.held[key]; h != nil {
		h.value = part
		h.leaving = false
		return
	}
	s.held[key] = &heldPart[V]{value: part}
}

// Release encodes a held part for the next save, and lets go of it. The old pointer is
// no longer part of the game. A part that cannot be encoded stays in memory, and the
// next save reports why.
func (p *Parts[K, V]) Release(key K) {
	s := p.use()
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.held[key]
	if h == nil {
		return
	}
	if s.codec == nil && !h.leaving {
		// No schema has seen this game, so a copy stands in for the encoding.
		h.value = parts.Detach(h.value)
	}
	if s.codec == nil || s.flush(key, h) != nil {
		h.leaving = true
		return
	}
	if s.codec.mayPoint {
		s.released[key] = new(*h.value)
	}
	delete(s.held, key)
}

// flush makes a pending change of a held part, if it has changed.
func (s *partsState[K, V]) flush(key K, h *heldPart[V]) error {
	memory := s.codec.hashMemory(h.value)
	if memory == h.memory && memory != [16]byte{} {
		return nil
	}
	packed, err := s.codec.encodeKey(key)
	var content []byte
	if err == nil {
		content, err = s.codec.encode(h.value)
	}
	if err != nil {
		return fmt.Errorf("%s[%v]: %w", s.codec.name, key, err)
	}
	if change := parts.NewChange(packed, content); change.Hash != h.content {
		s.pending[key] = change
		h.content = change.Hash
	}
	h.memory = memory
	return nil
}

// Delete removes the part with this key, if there is one.
func (p *Parts[K, V]) Delete(key K) {
	s := p.use()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.held, key)
	delete(s.released, key)
	if s.codec == nil {
		return // Nothing lies under the held parts yet.
	}
	// A key that cannot be encoded was never stored.
	if packed, err := s.codec.encodeKey(key); err == nil {
		s.pending[key] = &parts.Change{Key: packed}
	}
}

// overlaid returns the keys that the upper layers decide, and whether each has a part.
func (s *partsState[K, V]) overlaid() map[K]bool {
	exists := make(map[K]bool, len(s.pending)+len(s.held))
	for key, change := range s.pending {
		exists[key] = change.Content != nil
	}
	for key := range s.held {
		exists[key] = true
	}
	return exists
}

// Len returns the number of parts, held or not. It may have to read the index of parts.
func (p *Parts[K, V]) Len() (int, error) {
	s := p.use()
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.base.Tree.Len() - s.base.Conversion.Removed()
	var keys []K
	for key, exists := range s.overlaid() {
		keys = append(keys, key)
		if exists {
			n++
		}
	}
	replaced, err := s.findInBase(keys...)
	if err != nil {
		return 0, err
	}
	return n - len(replaced), nil
}

// Keys returns the key of every part, held or not, in no particular order. It reads the
// index of parts, and none of the parts themselves.
func (p *Parts[K, V]) Keys() ([]K, error) {
	s := p.use()
	s.mu.Lock()
	defer s.mu.Unlock()
	overlaid := s.overlaid()
	var keys []K
	for key, exists := range overlaid {
		if exists {
			keys = append(keys, key)
		}
	}
	err := s.base.Tree.Entries(func(entries []parts.Entry) error {
		for _, e := range entries {
			key, err := s.codec.decodeKey(e.Key)
			if err != nil {
				return err
			}
			if _, decided := overlaid[key]; !decided && !s.base.Conversion.Removes(e.Key) {
				keys = append(keys, key)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return keys, nil
}
