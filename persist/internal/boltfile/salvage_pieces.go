package boltfile

import (
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/pages"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// wholeness is how much of a revision, or of all under one piece, is intact.
type wholeness int8

const (
	broken wholeness = iota + 1
	// lacksParts still loads. Only reading one of the lost parts fails.
	lacksParts
	whole
)

// foundPieces is every copy of one slot's pieces that a scan came across. No two
// pieces have one ID, so a copy in a stale pack is as good as any.
type foundPieces struct {
	file   io.ReaderAt
	copies map[backend.PieceID][]pieceCopy
	judged map[backend.PieceID]judgement
}

type pieceCopy struct {
	pack  *record.LocatedPack
	index int
}

type judgement struct {
	wholeness
	links []pieces.Link
}

func newFoundPieces(file io.ReaderAt, packs []*record.LocatedPack) *foundPieces {
	f := &foundPieces{file: file, copies: map[backend.PieceID][]pieceCopy{}, judged: map[backend.PieceID]judgement{}}
	for _, p := range packs {
		for i := range p.Len() {
			f.copies[p.ID(i)] = append(f.copies[p.ID(i)], pieceCopy{p, i})
		}
	}
	return f
}

// read returns a piece from its first copy that is intact or can be mended, or nil.
func (f *foundPieces) read(id backend.PieceID) ([]byte, error) {
	for _, c := range f.copies[id] {
		start, end := c.pack.Span(c.index)
		stored, err := f.readAt(c.pack.Body+int64(start), end-start)
		if err != nil {
			return nil, err
		}
		if data, ok := c.pack.Piece(c.index, stored); ok {
			return data, nil
		}
	}
	for _, c := range f.copies[id] {
		body, err := f.readAt(c.pack.Body, c.pack.BodySize())
		if err != nil {
			return nil, err
		}
		if data, ok := c.pack.Mend(c.index, body, int(c.pack.Body%pages.Size)); ok {
			return data, nil
		}
	}
	return nil, nil
}

// readAt gives zeros for what lies past the end of a file that was cut.
func (f *foundPieces) readAt(offset int64, size int) ([]byte, error) {
	data := make([]byte, size)
	if _, err := f.file.ReadAt(data, offset); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return data, nil
}

// judge says how much is intact of what a manifest links to. A link of height 0 is a
// chunk of the snapshot itself, and a higher one leads to parts.
func (f *foundPieces) judge(links []pieces.Link) (wholeness, error) {
	result := whole
	for _, link := range links {
		under, err := f.judgePiece(link)
		if err != nil {
			return broken, err
		}
		if link.Height > 0 {
			under = max(under, lacksParts)
		}
		result = min(result, under)
	}
	return result, nil
}

func (f *foundPieces) judgePiece(link pieces.Link) (wholeness, error) {
	if j, known := f.judged[link.ID]; known {
		return j.wholeness, nil
	}
	f.judged[link.ID] = judgement{wholeness: broken}
	data, err := f.read(link.ID)
	if err != nil {
		return broken, err
	}
	links, err := pieces.Check(link.ID, data)
	tooHigh := slices.ContainsFunc(links, func(l pieces.Link) bool { return l.Height >= link.Height })
	if errors.Is(err, snapshot.ErrDamaged) || tooHigh {
		return broken, nil
	} else if err != nil {
		return broken, err
	}
	under, err := f.judge(links)
	j := judgement{max(under, lacksParts), links}
	f.judged[link.ID] = j
	return j.wholeness, err
}

// addReachable adds to kept the intact pieces that links, which were judged, lead to.
func (f *foundPieces) addReachable(kept map[backend.PieceID]bool, links []pieces.Link) {
	for _, link := range links {
		if j := f.judged[link.ID]; j.wholeness > broken && !kept[link.ID] {
			kept[link.ID] = true
			f.addReachable(kept, j.links)
		}
	}
}

// copyTo stores the pieces that a slot's revisions lead to. If the slot has staged
// pieces, it stores all: a save that is under way or a running game may need them.
func (f *foundPieces) copyTo(b *builder, slot salvagedSlot) error {
	kept := map[backend.PieceID]bool{}
	f.addReachable(kept, slot.links)
	ids := maps.Keys(kept)
	if slot.list.Staged {
		ids = maps.Keys(f.copies)
	}
	for _, id := range slices.SortedFunc(ids, compareIDs) {
		data, err := f.read(id)
		if err == nil && data != nil {
			err = b.addPiece(slot.list.Slot, backend.Piece{ID: id, Data: data})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
