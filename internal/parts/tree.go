// Package parts keeps a large map as one piece for each entry, under an index that
// is made of pieces too. Changing a few entries makes a new tree that shares all the
// rest with the old one. docs/pieces.md gives the bytes.
//
// The index always has two levels of 64 branches, chosen by the hash of a key. A
// piece therefore has the same position in every tree that holds it, which is what
// lets package pieces compare trees without reading them through.
package parts

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/carryover-go/carryover/internal/cache"
	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/internal/sorts"
)

const (
	fanOut       = 64
	branchHeight = pieces.MostHeight
	leafHeight   = branchHeight - 1
)

// bucket numbers the leaves. Its high six bits are the branch.
type bucket uint16

func bucketOf(key string) bucket { return bucket(xxh3.HashString(key) % (fanOut * fanOut)) }

func (b bucket) branch() uint8 { return uint8(b / fanOut) }
func (b bucket) leaf() uint8   { return uint8(b % fanOut) }

// Entry is one part as the index has it.
type Entry struct {
	// Key is the map's key, packed.
	Key  string
	ID   pieces.ID
	Hash pieces.Hash // of the part's content
}

// Tree is one stored state of a map. It is immutable, and safe for concurrent use.
type Tree struct {
	Root pieces.Root
	// Key is the one that sealed all of its pieces.
	Key pieces.KeyID

	keys   pieces.Keys
	source pieces.Source
	nodes  *Nodes
	users  atomic.Int32

	mu      sync.Mutex
	rescued map[pieces.ID][]byte
}

// Nodes has the nodes of indexes that were lately read or written, which trees share.
// Saving the parts that a game has got then reads nothing.
type Nodes struct{ byID cache.Map[pieces.ID, node] }

// node is a branch, which has links, or a leaf, which has entries.
type node struct {
	links   []pieces.Link
	entries []Entry
}

func (n *Nodes) note(id pieces.ID, known node) {
	const most = 2048 // About 3 MB, in a world of 100,000 parts.
	n.byID.Put(id, most, known)
}

// NewTree returns a tree whose pieces the source has. It has one user.
//
//go:noinline
func NewTree(root pieces.Root, key pieces.KeyID, keys pieces.Keys, source pieces.Source, nodes *Nodes) *Tree {
	t := &Tree{Root: root, Key: key, keys: keys, source: source, nodes: nodes}
	t.users.Store(1)
	return t
}

// Retain adds a user. A nil tree, which is an empty one, needs none.
func (t *Tree) Retain() {
	if t != nil {
		t.users.Add(1)
	}
}

// Release removes a user.
func (t *Tree) Release() {
	if t != nil {
		t.users.Add(-1)
	}
}

// InUse reports whether the tree has users.
func (t *Tree) InUse() bool { return t.users.Load() > 0 }

// Len returns the number of parts.
func (t *Tree) Len() int {
	if t == nil {
		return 0
	}
	return t.Root.Len
}

// Rescue copies pieces into memory, before the slot that has them lets them go.
func (t *Tree) Rescue(ids []pieces.ID, from pieces.Source) error {
	var lacking []pieces.ID
	for _, id := range ids {
		if t.rescuedPiece(id) == nil {
			pieces.AddID(&lacking, id)
		}
	}
	return from(lacking, func(i int, data []byte) error {
		t.mu.Lock()
		if t.rescued == nil {
			t.rescued = map[pieces.ID][]byte{}
		}
		t.rescued[lacking[i]] = slices.Clone(data)
		t.mu.Unlock()
		return nil
	})
}

func (t *Tree) rescuedPiece(id pieces.ID) []byte {
	t.mu.Lock()
	data := t.rescued[id]
	t.mu.Unlock()
	return data
}

// Read is the tree's [pieces.Source]. It looks among the rescued pieces last, since
// a piece is rescued before it is removed and may go during the call.
func (t *Tree) Read(ids []pieces.ID, use func(i int, data []byte) error) error {
	return t.readOver(t.source, ids, use)
}

// Over is Read with another source under the rescued pieces.
func (t *Tree) Over(source pieces.Source) pieces.Source {
	return func(ids []pieces.ID, use func(int, []byte) error) error { return t.readOver(source, ids, use) }
}

func (t *Tree) readOver(source pieces.Source, ids []pieces.ID, use func(i int, data []byte) error) error {
	found := make([]bool, len(ids))
	err := source(ids, func(i int, data []byte) error {
		found[i] = true
		return use(i, data)
	})
	for i := 0; i < len(ids) && err == nil; i++ {
		if found[i] {
			continue
		}
		if data := t.rescuedPiece(ids[i]); data != nil {
			err = use(i, data)
		}
	}
	return err
}

func linkAt(links []pieces.Link, position uint8) (pieces.Link, bool) {
	i := slices.IndexFunc(links, func(l pieces.Link) bool { return l.Position == position })
	if i < 0 {
		return pieces.Link{}, false
	}
	return links[i], true
}

// read returns the nodes that links lead to, in order.
func (t *Tree) read(links []pieces.Link) ([]node, error) {
	nodes := make([]node, len(links))
	var ids []pieces.ID
	places := make([]int, len(links)) // among links, of each of ids
	for i, l := range links {
		var known bool
		nodes[i], known = t.nodes.byID.Get(l.ID)
		if !known {
			places[len(ids)] = i
			pieces.AddID(&ids, l.ID)
		}
	}
	err := pieces.Source(t.Read).All(ids, func(i int, data []byte) error {
		content, below, err := t.keys.Decode(nil, ids[i], data)
		n := &nodes[places[i]]
		switch {
		case err != nil:
		case links[places[i]].Height == leafHeight:
			n.entries, err = readLeaf(content, below)
		default:
			n.links = below
		}
		if err == nil {
			t.nodes.note(ids[i], *n)
		}
		return err
	})
	return nodes, err
}

// branches returns the links to the leaves of those branches that are wanted.
func (t *Tree) branches(wanted func(position uint8) bool) (byPosition [fanOut][]pieces.Link, err error) {
	if t == nil {
		return byPosition, nil
	}
	links := slices.DeleteFunc(slices.Clone(t.Root.Links), func(l pieces.Link) bool { return !wanted(l.Position) })
	nodes, err := t.read(links)
	for i, l := range links {
		byPosition[l.Position%fanOut] = nodes[i].links
	}
	return byPosition, err
}

// leaves returns the entries of some distinct buckets, each in the order of its keys.
func (t *Tree) leaves(buckets []bucket) (map[bucket][]Entry, error) {
	var needed [fanOut]bool
	for _, b := range buckets {
		needed[b.branch()] = true
	}
	branches, err := t.branches(func(position uint8) bool { return needed[position%fanOut] })
	if err != nil {
		return nil, err
	}
	var links []pieces.Link
	var found []bucket
	for _, b := range buckets {
		if l, exists := linkAt(branches[b.branch()], b.leaf()); exists {
			links = append(links, l)
			found = append(found, b)
		}
	}
	leaves := make(map[bucket][]Entry, len(links))
	if len(links) == 0 {
		return leaves, nil
	}
	nodes, err := t.read(links)
	for i, b := range found {
		leaves[b] = nodes[i].entries
	}
	return leaves, err
}

// A leaf's content has, for each of its links, the part's hash, the length of its
// key, and the key.
func readLeaf(content []byte, links []pieces.Link) ([]Entry, error) {
	const hashSize = len(pieces.Hash{})
	entries := make([]Entry, len(links))
	text := string(content)
	at := 0
	for i, l := range links {
		length, n := binary.Uvarint(content[min(at+hashSize, len(content)):])
		keyAt := at + hashSize + n
		if n <= 0 || length > uint64(len(content)-keyAt) {
			return nil, frame.Damaged("its index of parts is malformed")
		}
		entries[i] = Entry{Key: text[keyAt : keyAt+int(length)], ID: l.ID, Hash: pieces.Hash(content[at : at+hashSize])}
		at = keyAt + int(length)
	}
	return entries, nil
}

func writeLeaf(entries []Entry) (content []byte, links []pieces.Link) {
	links = make([]pieces.Link, len(entries))
	content = make([]byte, 0, 24*len(entries))
	for i, e := range entries {
		links[i] = pieces.Link{ID: e.ID}
		content = binary.AppendUvarint(append(content, e.Hash[:]...), uint64(len(e.Key)))
		content = append(content, e.Key...)
	}
	return content, links
}

// Find returns the entries of those keys that the tree has.
func (t *Tree) Find(keys ...string) (found []Entry, err error) {
	buckets := make([]bucket, len(keys))
	for i, key := range keys {
		buckets[i] = bucketOf(key)
	}
	sorts.Func(buckets, cmp.Compare)
	leaves, err := t.leaves(slices.Compact(buckets))
	for _, key := range keys {
		leaf := leaves[bucketOf(key)]
		if i := slices.IndexFunc(leaf, func(e Entry) bool { return e.Key == key }); i >= 0 {
			found = append(found, leaf[i])
		}
	}
	return found, err
}

// Entries visits every entry, a branch at a time.
func (t *Tree) Entries(visit func([]Entry) error) error {
	if t == nil {
		return nil
	}
	for _, link := range t.Root.Links {
		entries, err := t.entriesOf(link)
		if err == nil {
			err = visit(entries)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// entriesOf returns the entries of one branch, leaf by leaf.
func (t *Tree) entriesOf(branch pieces.Link) (entries []Entry, err error) {
	nodes, err := t.read([]pieces.Link{branch})
	if err != nil {
		return nil, err
	}
	var links []pieces.Link
	for position := range uint8(fanOut) {
		if l, exists := linkAt(nodes[0].links, position); exists {
			pieces.AddLinks(&links, l)
		}
	}
	leaves, err := t.read(links)
	for _, leaf := range leaves {
		entries = append(entries, leaf.entries...)
	}
	return entries, err
}

func bucketsOf(branch uint8) []bucket {
	buckets := make([]bucket, fanOut)
	for i := range buckets {
		buckets[i] = bucket(branch)%fanOut*fanOut + bucket(i)
	}
	return buckets
}

// Part is an entry's key with its content, which [Encode] makes.
type Part struct {
	Key     string
	Content []byte
}

// Parts reads the entries' parts, and visits them in order, in batches of about a
// megabyte. The first batch is one part, since their size is not known before.
func (t *Tree) Parts(entries []Entry, visit func([]Part) error) error {
	const batchBytes, mostInBatch = 1 << 20, 4096
	for n := 1; len(entries) > 0; {
		batch := entries[:min(n, len(entries))]
		entries = entries[len(batch):]
		ids := make([]pieces.ID, len(batch))
		for i, e := range batch {
			ids[i] = e.ID
		}
		parts, size := make([]Part, len(batch)), 1
		err := pieces.Source(t.Read).All(ids, func(i int, data []byte) error {
			content, _, err := t.keys.Decode(nil, ids[i], data)
			if err == nil && pieces.HashOf(content) != batch[i].Hash {
				err = frame.Damaged("a part is not the one that was saved")
			}
			parts[i] = Part{batch[i].Key, content}
			size += len(content)
			return err
		})
		if err == nil {
			err = visit(parts)
		}
		if err != nil {
			return err
		}
		n = max(1, min(8*n, mostInBatch, batchBytes/(size/len(batch)+1)))
	}
	return nil
}

// AllParts is Parts for every entry.
func (t *Tree) AllParts(visit func([]Part) error) error {
	return t.Entries(func(entries []Entry) error { return t.Parts(entries, visit) })
}
