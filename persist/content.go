package persist

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/carryover-go/carryover/internal/parts"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// content is a revision on its way from its stored form to a snapshot. It is opened
// while the back end lends its bytes, and completed afterwards, since the back end
// cannot be asked for pieces meanwhile.
type content struct {
	pieces.Opened
	// snap has an empty map for each variable that is kept in parts.
	snap snapshot.Snapshot
}

// open checks and unseals a stored revision, and decodes it if it is not in chunks.
func (f *File) open(stored []byte) (c *content, err error) {
	c = new(content)
	c.Opened, err = f.keys.Unpack(stored)
	if err == nil && len(c.Chunks) == 0 {
		err = c.snap.UnmarshalBinary(c.Snapshot)
	}
	c.Snapshot = nil
	return c, err
}

// complete reads and decodes the chunks of a revision that has any.
func (f *File) complete(slot string, n uint64, c *content) error {
	if len(c.Chunks) == 0 {
		return nil
	}
	data, err := f.keys.Join(c.Summary, f.source(slot))
	if err == nil {
		err = c.snap.UnmarshalBinary(data)
	}
	if err == nil {
		f.known.noteChunks(c.Chunks)
	}
	return f.explainPieces(slot, n, err)
}

// whole returns a completed revision with its parts in their maps.
func (f *File) whole(slot string, n uint64, c *content) (snapshot.Snapshot, error) {
	if len(c.Trees) == 0 {
		return c.snap, nil
	}
	trees := map[string]*parts.Tree{}
	for name, root := range c.Trees {
		trees[name] = parts.NewTree(root, c.Key, f.keys, f.source(slot), new(parts.Nodes))
	}
	snap, err := parts.Join(c.snap, trees)
	return snap, f.explainPieces(slot, n, err)
}

// explainPieces explains an error from reading a revision's pieces. A piece that is
// gone is no damage if the revision has been pruned since it was opened.
func (f *File) explainPieces(slot string, n uint64, err error) error {
	if !errors.Is(err, ErrDamaged) {
		return err
	}
	if _, isMissing := errors.AsType[*pieces.MissingError](err); isMissing {
		r, failed := f.record(slot)
		if failed != nil {
			return failed
		}
		if !slices.ContainsFunc(r.Entries, func(e backend.Entry) bool { return e.Number == n }) {
			return noRevision(slot, n)
		}
	}
	return f.unreadable(slot, n, err)
}

// source reads a slot's pieces.
//
//go:noinline
func (f *File) source(slot string) pieces.Source {
	const most = 4096 // in one call to the back end
	return func(ids []pieces.ID, use func(int, []byte) error) error {
		for first := 0; first < len(ids); first += most {
			err := f.use(func() error {
				return f.backend.ReadPieces(f.ctx, slot, ids[first:min(first+most, len(ids))], func(i int, data []byte) error {
					return use(first+i, data)
				})
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// liveTrees returns a revision's trees for a game to keep. They outlive f's context.
func (f *File) liveTrees(slot string, key pieces.KeyID, roots map[string]pieces.Root) map[string]*parts.Tree {
	if len(roots) == 0 {
		return nil
	}
	trees := make(map[string]*parts.Tree, len(roots))
	for name, root := range roots {
		trees[name] = parts.NewTree(root, key, f.keys, f.WithContext(context.Background()).source(slot), &f.known.nodes)
		f.live.add(slot, trees[name])
	}
	return trees
}

// content returns a completed revision.
func (f *File) content(slot string, n uint64) (c *content, err error) {
	err = f.readRevision(slot, n, func(stored []byte) error {
		c, err = f.open(stored)
		return err
	})
	if err == nil {
		err = f.complete(slot, n, c)
	}
	return c, err
}

// revision returns a revision as one snapshot.
func (f *File) revision(slot string, n uint64) (snapshot.Snapshot, error) {
	c, err := f.content(slot, n)
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	return f.whole(slot, n, c)
}

// copyOf returns a revision that decodes, in the form in which it is stored, for
// adding to a slot. If parts is not nil it checks those too.
func (f *File) copyOf(slot string, n uint64, parts *pieceChecker) (*addition, error) {
	source := f.source(slot)
	a := &addition{copyPieces: func(p *packer, links []pieces.Link) error { return p.copyLacking(links, source) }}
	var c *content
	err := f.readRevision(slot, n, func(stored []byte) (err error) {
		a.stored = bytes.Clone(stored)
		c, err = f.open(stored)
		return err
	})
	if err == nil {
		err = f.complete(slot, n, c)
	}
	if err == nil && parts != nil {
		err = f.explainPieces(slot, n, parts.check(c.Links))
	}
	return a, err
}

// pieceChecker checks the pieces of one slot's revisions, and each of them once.
type pieceChecker struct {
	source pieces.Source
	sound  []pieces.Link // of the revisions that have passed
}

func (p *pieceChecker) check(links []pieces.Link) error {
	index := p.source.Index
	surplus, err := pieces.Forest{Links: links, Index: index}.Minus(pieces.Forest{Links: p.sound, Index: index})
	if err != nil {
		return err
	}
	ids := surplus.All()
	err = p.source.All(ids, func(i int, data []byte) error {
		_, err := pieces.Check(ids[i], data)
		return err
	})
	if err == nil {
		p.sound = append(p.sound, links...)
	}
	return err
}
