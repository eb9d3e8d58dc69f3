package parts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/internal/sorts"
)

// Change is a part that was put or deleted since a tree was stored.
type Change struct {
	Key string
	// Content is nil for a deletion.
	Content []byte
	Hash    pieces.Hash
}

// NewChange returns the change that gives a key this content.
func NewChange(key string, content []byte) *Change {
	return &Change{key, content, pieces.HashOf(content)}
}

// Draft is the state of a map as one save is to store it.
type Draft struct {
	// Base is nil if the map has never been stored.
	Base *Tree
	// Conversion, unless it is nil, brings the parts of Base up to date.
	Conversion *Conversion
	Changes    []*Change
	// Stored is called with the tree that a save has made of the draft, once it is durable.
	Stored func(*Tree)
}

// Drafts has the drafts of one save, by the names of their variables.
type Drafts map[string]*Draft

// Equal reports whether the drafts are sure to be the trees with these roots, and to
// need no writing under the given key.
func (all Drafts) Equal(roots map[string]pieces.Root, key pieces.KeyID) bool {
	for name, draft := range all {
		if root, exists := roots[name]; !exists || !draft.equals(root, key) {
			return false
		}
	}
	return len(all) == len(roots)
}

func (d *Draft) equals(root pieces.Root, key pieces.KeyID) bool {
	if len(d.Changes) > 0 || d.Conversion != nil {
		return false
	}
	if d.Base == nil {
		return root.Len == 0
	}
	return d.Base.Key == key && d.Base.Root.Equal(root)
}

// Slot is where drafts are stored.
type Slot interface {
	// Put takes a new piece, whose bytes are data.
	Put(id pieces.ID, links []pieces.Link, data []byte) error
	// CopyShared sees to it that the slot has the pieces that a new tree shares with its base.
	CopyShared(root pieces.Root, base *Tree) error
}

// Store makes each draft's tree in the slot, and returns their roots.
func (all Drafts) Store(slot Slot, keys pieces.Keys, nodes *Nodes) (map[string]pieces.Root, error) {
	roots := make(map[string]pieces.Root, len(all))
	for name, draft := range all {
		root, err := draft.build(slot, keys, nodes)
		if err == nil && draft.Base != nil {
			err = slot.CopyShared(root, draft.Base)
		}
		if _, isMissing := errors.AsType[*pieces.MissingError](err); isMissing {
			// It is only quoted, since nothing may be wrong with the slot that is being saved.
			return nil, fmt.Errorf("the parts of %s can no longer all be read, as when another process has removed the save that they came from (%s); load the game again", name, err.Error())
		}
		if err != nil {
			return nil, fmt.Errorf("the parts of %s: %w", name, err)
		}
		roots[name] = root
	}
	return roots, nil
}

// HandOver gives each draft the tree that a save has made of it, once that is durable.
func (all Drafts) HandOver(trees map[string]*Tree) {
	for name, tree := range trees {
		all[name].Stored(tree)
	}
}

// ReleaseBases lets go of the drafts' bases.
func (all Drafts) ReleaseBases() {
	for _, draft := range all {
		draft.Base.Release()
	}
}

// build makes the draft's tree, and puts each new piece in the slot. It reads and writes
// only the leaves that have changes, unless every part must be converted, or sealed
// with another key. It holds one branch in memory at a time.
func (d *Draft) build(slot Slot, keys pieces.Keys, nodes *Nodes) (pieces.Root, error) {
	b := builder{Draft: d, keys: keys, nodes: nodes, slot: slot, changes: map[bucket][]*Change{}}
	var touched [fanOut][]bucket
	for _, c := range d.Changes {
		at := bucketOf(c.Key)
		if b.changes[at] == nil {
			touched[at.branch()] = append(touched[at.branch()], at)
		}
		b.changes[at] = append(b.changes[at], c)
	}
	var root pieces.Root
	if d.Base != nil {
		root = pieces.Root{Len: d.Base.Root.Len, Links: slices.Clone(d.Base.Root.Links)}
		b.rewritesAll = d.Conversion != nil || d.Base.Key != keys.Current()
	}
	// A few changes are read together, which saves round trips to a database.
	if !b.rewritesAll && len(b.changes) <= fanOut {
		var err error
		b.read, err = d.Base.leaves(slices.Collect(maps.Keys(b.changes)))
		if err != nil {
			return pieces.Root{}, err
		}
	}
	for position, buckets := range touched {
		if b.rewritesAll {
			buckets = bucketsOf(uint8(position))
		}
		if err := b.branch(&root, uint8(position), buckets); err != nil {
			return pieces.Root{}, err
		}
	}
	if root.Len > limit.Parts {
		return pieces.Root{}, errors.New("it is over the limit of 10,000,000 parts")
	}
	return root, nil
}

type builder struct {
	*Draft
	keys        pieces.Keys
	nodes       *Nodes
	slot        Slot
	changes     map[bucket][]*Change
	rewritesAll bool
	read        map[bucket][]Entry // all the leaves that change, if they were read ahead
}

// branch makes a new branch of root, in which the given leaves are new.
func (b *builder) branch(root *pieces.Root, position uint8, buckets []bucket) (err error) {
	if len(buckets) == 0 {
		return nil
	}
	leaves := b.read
	if leaves == nil {
		leaves, err = b.Base.leaves(buckets)
	}
	if err != nil {
		return err
	}
	old, err := b.Base.branches(func(other uint8) bool { return other == position })
	if err != nil {
		return err
	}
	links := slices.Clone(old[position])
	for _, at := range buckets {
		entries, err := b.leaf(leaves[at], b.changes[at])
		if err != nil {
			return err
		}
		root.Len += len(entries) - len(leaves[at])
		links, err = b.replace(links, pieces.Link{Height: leafHeight, Position: at.leaf()}, node{entries: entries})
		if err != nil {
			return err
		}
	}
	root.Links, err = b.replace(root.Links, pieces.Link{Height: branchHeight, Position: position}, node{links: links})
	return err
}

// replace writes a node of the index, and puts it at its position among links. A node
// with nothing below it is left out.
func (b *builder) replace(links []pieces.Link, place pieces.Link, n node) ([]pieces.Link, error) {
	links = slices.DeleteFunc(links, func(l pieces.Link) bool { return l.Position == place.Position })
	var content []byte
	below := n.links
	if place.Height == leafHeight {
		content, below = writeLeaf(n.entries)
	}
	if len(below) == 0 {
		return links, nil
	}
	place.ID = pieces.NewID()
	b.nodes.note(place.ID, n)
	i, _ := slices.BinarySearchFunc(links, place.Position, func(l pieces.Link, p uint8) int { return cmp.Compare(l.Position, p) })
	return slices.Insert(links, i, place), b.slot.Put(place.ID, below, b.keys.Encode(place.ID, below, content))
}

// leaf writes the parts of one leaf that are new, and returns all its entries.
func (b *builder) leaf(old []Entry, changes []*Change) (entries []Entry, err error) {
	changed := make(map[string]bool, len(changes))
	for _, c := range changes {
		changed[c.Key] = true
	}
	kept := slices.DeleteFunc(slices.Clone(old), func(e Entry) bool { return changed[e.Key] })
	write := func(c *Change) error {
		id := pieces.NewID()
		entries = append(entries, Entry{c.Key, id, c.Hash})
		// The piece waits for its commit, without the spare room that compression needed.
		return b.slot.Put(id, nil, slices.Clone(b.keys.Encode(id, nil, c.Content)))
	}
	if b.rewritesAll {
		err = b.Base.Parts(kept, func(parts []Part) error {
			parts, err := b.Conversion.Apply(parts)
			for i := 0; i < len(parts) && err == nil; i++ {
				err = write(NewChange(parts[i].Key, parts[i].Content))
			}
			return err
		})
	} else {
		entries = kept
	}
	for _, c := range changes {
		if c.Content != nil && err == nil {
			err = write(c)
		}
	}
	sorts.Func(entries, func(a, b Entry) int { return cmp.Compare(a.Key, b.Key) })
	return entries, err
}
