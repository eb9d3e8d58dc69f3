package persist

import (
	"errors"
	"sync"
	"weak"

	"github.com/carryover-go/carryover/internal/cache"
	"github.com/carryover-go/carryover/internal/parts"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
)

// knownLinks has the links of revisions and pieces that this process has written or
// found intact. They never change, so an autosave need not read them again.
type knownLinks struct {
	ofPieces    cache.Map[pieces.ID, []pieces.Link]
	ofRevisions cache.Map[revisionKey, []pieces.Link]
	nodes       parts.Nodes
}

// revisionKey tells a revision from one with the same number in another file.
type revisionKey struct {
	slot       string
	number     uint64
	id         backend.WriteID
	time       int64
	generation uint64
}

func keyOf(slot string, e *backend.Entry, generation uint64) revisionKey {
	return revisionKey{slot, e.Number, e.ID, e.Time, generation}
}

//go:noinline
func (k *knownLinks) notePiece(id pieces.ID, links []pieces.Link) {
	const most = 8192 // About 10 MB, if each is a full node of an index.
	k.ofPieces.Put(id, most, links)
}

func (k *knownLinks) noteChunks(chunks []pieces.Chunk) {
	for _, c := range chunks {
		k.notePiece(c.ID, nil)
	}
}

//go:noinline
func (k *knownLinks) noteRevision(slot string, e *backend.Entry, generation uint64, links []pieces.Link) {
	const most = 1024
	k.ofRevisions.Put(keyOf(slot, e, generation), most, links)
}

// index returns an index that reads from source what neither fresh nor k has.
//
//go:noinline
func (k *knownLinks) index(fresh map[pieces.ID][]pieces.Link, source pieces.Source) pieces.Index {
	return func(ids []pieces.ID) (map[pieces.ID][]pieces.Link, error) {
		index := make(map[pieces.ID][]pieces.Link, len(ids))
		var unknown []pieces.ID
		for _, id := range ids {
			links, known := fresh[id]
			if !known {
				links, known = k.ofPieces.Get(id)
			}
			if _, twice := index[id]; !known && !twice {
				pieces.AddID(&unknown, id)
			}
			index[id] = links
		}
		read, err := source.Index(unknown)
		for _, id := range unknown {
			if links, readable := read[id]; readable {
				k.notePiece(id, links)
				index[id] = links
			} else {
				delete(index, id)
			}
		}
		return index, err
	}
}

// linksOf returns the links of a slot's stored revisions. sound is false if some could
// not be read for damage. After another error it still returns all that it could read.
func (f *File) linksOf(slot string, entries []backend.Entry) (all []pieces.Link, sound bool, err error) {
	sound = true
	for i := range entries {
		e := &entries[i]
		if !e.Linked || e.Number == 0 {
			continue
		}
		generation := f.generation.Load()
		links, known := f.known.ofRevisions.Get(keyOf(slot, e, generation))
		var failed error
		if !known {
			failed = f.readRevision(slot, e.Number, func(stored []byte) error {
				header, err := pieces.ReadHeader(stored)
				links = header.Links
				return err
			})
		}
		switch {
		case errors.Is(failed, ErrDamaged), errors.Is(failed, ErrNoRevision):
			// If it is gone because the slot has moved on, the commit will conflict.
			sound = false
		case failed != nil:
			err = failed
		case !known:
			f.known.noteRevision(slot, e, generation, links)
		}
		pieces.AddLinks(&all, links...)
	}
	return all, sound, err
}

// liveTrees has the trees that games in this process read their parts from, by slot.
// It does not keep them alive.
type liveTrees struct {
	mu     sync.Mutex
	bySlot map[string][]weak.Pointer[parts.Tree]
	// sweepAt is the number of slots at which to look for those that have no trees left.
	sweepAt int
}

func (l *liveTrees) add(slot string, tree *parts.Tree) {
	l.mu.Lock()
	if l.bySlot == nil {
		l.bySlot = map[string][]weak.Pointer[parts.Tree]{}
	}
	if len(l.bySlot) >= l.sweepAt {
		for other := range l.bySlot {
			l.sweep(other)
		}
		l.sweepAt = 2*len(l.bySlot) + 64
	}
	l.bySlot[slot] = append(l.sweep(slot), weak.Make(tree))
	l.mu.Unlock()
}

func (l *liveTrees) inUse(slot string) (trees []*parts.Tree) {
	l.mu.Lock()
	for _, pointer := range l.sweep(slot) {
		if tree := pointer.Value(); tree != nil {
			trees = append(trees, tree)
		}
	}
	l.mu.Unlock()
	return trees
}

// sweep forgets the slot's trees that are no longer in use, and returns the others. It
// needs the lock.
func (l *liveTrees) sweep(slot string) []weak.Pointer[parts.Tree] {
	pointers, kept := l.bySlot[slot], 0
	for _, pointer := range pointers {
		if tree := pointer.Value(); tree != nil && tree.InUse() {
			pointers[kept] = pointer
			kept++
		}
	}
	if kept == 0 {
		delete(l.bySlot, slot)
		return nil
	}
	l.bySlot[slot] = pointers[:kept]
	return pointers[:kept]
}

// rescue gives each live tree of a slot its own copy of the pieces that it needs and
// that remaining does not have, before they are removed from source.
func (f *File) rescue(slot string, source pieces.Source, remaining pieces.Forest) error {
	for _, tree := range f.live.inUse(slot) {
		needed, err := pieces.Forest{Links: tree.Root.Links, Index: f.known.index(nil, tree.Over(source))}.Minus(remaining)
		if err == nil {
			err = tree.Rescue(needed.All(), source)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
