package boltfile

import (
	"context"
	"slices"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/record"
)

// ReadPieces lends the bytes of a slot's pieces to use. It mends a piece that one
// damaged page has harmed, and gives nil for one that it cannot mend.
func (f *File) ReadPieces(ctx context.Context, slot string, ids []backend.PieceID, use func(i int, data []byte) error) error {
	return f.view(ctx, func(t *tx) error { return t.readPieces(slot, ids, use) })
}

func (t *tx) readPieces(slot string, ids []backend.PieceID, use func(i int, data []byte) error) (err error) {
	var p *pack
	for i, id := range ids {
		if p == nil || p.Len() == 0 || !p.spans(id) {
			p, err = t.packFrom(slot, id)
			if err != nil {
				return err
			}
		}
		if p == nil {
			continue
		}
		at, found := p.Find(id)
		if !found || p.isDropped(at) {
			continue
		}
		if err := use(i, p.piece(at)); err != nil {
			return err
		}
	}
	return nil
}

// ListPieces visits each of a slot's pieces, in the order of their IDs.
func (f *File) ListPieces(ctx context.Context, slot string, visit func(id backend.PieceID, size int) error) error {
	return f.view(ctx, func(t *tx) error {
		return t.eachPack(slotPrefix(slot), func(p *pack) error {
			for i := range p.Len() {
				if p.isDropped(i) {
					continue
				}
				// This is the stored length, which escaping can make a few bytes more.
				start, end := p.Span(i)
				if err := visit(p.ID(i), end-start); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// DamagedPieces returns the slots whose stored pieces have any damage, in byte order.
// ReadPieces hides damage that it can mend, but a second fault there would cost data.
func (f *File) DamagedPieces(ctx context.Context) (slots []string, err error) {
	err = f.view(ctx, func(t *tx) error {
		slots, err = t.damagedPieces()
		return err
	})
	return slots, err
}

func (t *tx) damagedPieces() (slots []string, err error) {
	err = t.eachPack(nil, func(p *pack) error {
		if p.Len() == 0 || !record.PackIsIntact(p.stored) {
			slots = append(slots, p.Slot)
		}
		return nil
	})
	slices.Sort(slots)
	return slices.Compact(slots), err
}

const (
	// smallPack is the size below which a pack joins a neighbour that is small too.
	// Each pack costs a page of parity, and a read when the file is opened.
	smallPack = 32 << 10
	// mostReclaimed bounds the bytes that one write moves in order to free the space of
	// dropped pieces. The rest waits for a later drop, or for compaction.
	mostReclaimed = 8 << 20
)

// repacking applies one write's changes to a slot's packs.
type repacking struct {
	*tx
	slot string
	// loose are the pieces to be stored: new ones, and those of packs that were removed.
	loose []backend.Piece
}

func (t *tx) writePieces(w *backend.Write) error {
	if w.DropAllPieces || w.Erase {
		for _, key := range t.packKeys(slotPrefix(w.Record.Slot)) {
			if err := t.removePack(key); err != nil {
				return err
			}
		}
	}
	// The new pieces come first, so that they win over stored ones with the same IDs.
	r := repacking{tx: t, slot: w.Record.Slot, loose: slices.Clone(w.AddPieces)}
	if err := r.drop(slices.SortedFunc(slices.Values(w.DropPieces), compareIDs)); err != nil {
		return err
	}
	if err := r.makeWayFor(w.AddPieces); err != nil {
		return err
	}
	return r.store()
}

// loosen removes a pack, whose pieces are then to be stored anew.
func (r *repacking) loosen(p *pack) error {
	r.loose = p.appendKept(r.loose)
	return r.removePack(p.key)
}

// drop marks pieces as dropped, and loosens each pack that is then a third unused.
func (r *repacking) drop(ids []backend.PieceID) error {
	reclaimed := 0
	for len(ids) > 0 {
		p, err := r.packFrom(r.slot, ids[0])
		if p == nil {
			return err
		}
		before := p.dropped
		for ; len(ids) > 0 && compareIDs(ids[0], p.last) <= 0; ids = ids[1:] {
			if i, found := p.Find(ids[0]); found {
				p.drop(i)
			}
		}
		if p.dropped == before {
			continue
		}
		kept, size := p.usage()
		_, whole := p.Span(p.Len() - 1)
		if kept == 0 || 3*size < 2*whole && reclaimed < mostReclaimed {
			reclaimed += size
			err = r.loosen(p)
		} else {
			err = r.putDropped(p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// makeWayFor loosens each pack in whose range a new piece falls. That is rare, since
// new IDs mostly sort last.
func (r *repacking) makeWayFor(pieces []backend.Piece) error {
	var next *pack
	sorted := slices.SortedFunc(slices.Values(pieces), comparePieces)
	for _, piece := range sorted {
		if next == nil || compareIDs(piece.ID, next.last) > 0 {
			var err error
			next, err = r.packFrom(r.slot, piece.ID)
			if next == nil {
				return err
			}
		}
		if next.spans(piece.ID) {
			if err := r.loosen(next); err != nil {
				return err
			}
			next = nil
		}
	}
	return nil
}

func comparePieces(a, b backend.Piece) int { return compareIDs(a.ID, b.ID) }

// store packs the loose pieces into the gaps between the packs that remain.
func (r *repacking) store() error {
	slices.SortStableFunc(r.loose, comparePieces)
	rest := slices.CompactFunc(r.loose, func(a, b backend.Piece) bool { return a.ID == b.ID })
	for len(rest) > 0 {
		before, after := r.keysAround(r.slot, rest[0].ID)
		gap := len(rest)
		if after != nil {
			_, end, _ := splitPackKey(after)
			gap, _ = slices.BinarySearchFunc(rest, backend.Piece{ID: end}, comparePieces)
		}
		n, size := packLen(rest[:max(gap, 1)])
		pieces := rest[:n:n]
		rest = rest[n:]

		if size < smallPack && n == gap {
			var err error
			pieces, err = r.joinSmall(pieces, before, after)
			if err != nil {
				return err
			}
		}
		if err := r.putPack(r.slot, pieces); err != nil {
			return err
		}
	}
	return nil
}

// joinSmall removes each neighbour that is small, and returns pieces with its own.
func (r *repacking) joinSmall(pieces []backend.Piece, neighbours ...[]byte) ([]backend.Piece, error) {
	for _, key := range neighbours {
		if key == nil {
			continue
		}
		p, err := r.openPack(key)
		if err != nil {
			return nil, err
		}
		kept, size := p.usage()
		if kept == 0 || size >= smallPack || kept+len(pieces) > mostPackPieces {
			continue
		}
		pieces = p.appendKept(pieces)
		if err := r.removePack(key); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(pieces, comparePieces)
	return pieces, nil
}
