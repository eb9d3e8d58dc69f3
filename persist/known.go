package persist

import (
	"errors"
	"maps"
	"slices"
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

func keyOf(slot string, e backend.Entry, generation uint64) revisionKey {
	return revisionKey{slot, e.Number, e.ID, e.Time, generation}
}

func (k *knownLinks) notePiece(id pieces.ID, links []pieces.Link) {
	const most = 8192 // About 10 MB, if each is a full node of an index.
	k.ofPieces.Put(id, most, links)
}

func (k *knownLinks) noteChunks(chunks []pieces.Chunk) {
	for _, c := range chunks {
		k.notePiece(c.ID, nil)
	}
}

func (k *knownLinks) noteRevision(key revisionKey, links []pieces.Link) {
	const most = 1024
	k.ofRevisions.Put(key, most, links)
}

// index returns an index that reads from source what neither fresh nor k has.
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
				unknown = append(unknown, id)
			}
			index[id] = links
		}
		read, err := source.Index(unknown)
		for _, id := range unknown {
			delete(index, id)
		}
		for id, links := range read {
			k.notePiece(id, links)
		}
		maps.Copy(index, read)
		return index, err
	}
}

// linksOf returns the links of a slot's stored revisions. sound is false if some could
// not be read for damage. After another error it still returns all that it could read.
func (f *File) linksOf(slot string, entries []backend.Entry) (all []pieces.Link, sound bool, err error) {
	sound = true
	for _, e := range entries {
		if !e.Linked || e.Number == 0 {
			continue
		}
		key := keyOf(slot, e, f.generation.Load())
		links, known := f.known.ofRevisions.Get(key)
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
			f.known.noteRevision(key, links)
		}
		all = append(all, links...)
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
	defer l.mu.Unlock()
	if l.bySlot == nil {
		l.bySlot = map[string][]weak.Pointer[parts.Tree]{}
	}
	if len(l.bySlot) >= l.sweepAt {
		for other := range l.bySlot {
			l.inUseLocked(other)
		}
		l.sweepAt = 2*len(l.bySlot) + 64
	}
	l.inUseLocked(slot)
	l.bySlot[slot] = append(l.bySlot[slot], weak.Make(tree))
}

func (l *liveTrees) slots() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.bySlot))
}

func (l *liveTrees) inUse(slot string) []*parts.Tree {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.inUseLocked(slot)
}

// inUseLocked also forgets the slot's other trees.
func (l *liveTrees) inUseLocked(slot string) (trees []*parts.Tree) {
	kept := l.bySlot[slot][:0]
	for _, pointer := range l.bySlot[slot] {
		if tree := pointer.Value(); tree != nil && tree.InUse() {
			trees = append(trees, tree)
			kept = append(kept, pointer)
		}
	}
	if len(kept) == 0 {
		delete(l.bySlot, slot)
	} else {
		l.bySlot[slot] = kept
	}
	return trees
}

// rescue gives each live tree of a slot its own copy of the pieces that it needs and
// that remaining does not have, before they are removed from source.
func (f *File) rescue(slot string, source pieces.Source, remaining pieces.Forest) error {
	for _, tree := range f.live.inUse(slot) {
		needed, err := pieces.Forest{Links: tree.Root.Links, Index: f.known.index(nil, tree.Over(source))}.Minus(remaining)
		if err == nil {
			err = tree.Rescue(slices.Concat(needed.Certain, needed.Doubtful), source)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
