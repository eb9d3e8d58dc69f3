package boltfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/record"
)

// A slot's pieces are kept in packs, each with a range of IDs that no other overlaps.
// One key for each piece would be simpler, but opening a file checks every page of
// keys, and a large world has a hundred thousand pieces.
//
// Dropping a piece only sets a bit beside its pack, until enough of the pack is
// dropped to be worth rewriting. The two buckets exist from the file's first piece on.
const (
	packBucket    = "carryover.packs"   // key → a bucket with one record.Pack
	droppedBucket = "carryover.dropped" // the same key → a bit for each piece, and a checksum

	mostPackPieces = 256
	mostPackBytes  = 256 << 10

	// valueOffset is where the value of a bucket with one key begins in its first
	// page: after the page's header, one element and the key.
	valueOffset = 16 + 16 + len(recordKey)
)

// slotPrefix begins the keys of a slot's packs, and those of no other slot's.
func slotPrefix(slot string) []byte {
	const room = 2 + len(backend.PieceID{}) + checksumSize
	key := binary.BigEndian.AppendUint16(make([]byte, 0, len(slot)+room), uint16(len(slot)))
	return append(key, slot...)
}

// packKey ends with the pack's last ID, so a search for an ID finds the one pack that
// can have it, and then with a checksum.
func packKey(slot string, last backend.PieceID) []byte {
	return withChecksum(append(slotPrefix(slot), last[:]...), nil)
}

// splitPackKey is the inverse of packKey.
func splitPackKey(key []byte) (slot string, last backend.PieceID, ok bool) {
	key, ok = withoutChecksum(key, nil)
	if !ok || len(key) < 2 || len(key) != 2+int(binary.BigEndian.Uint16(key))+len(last) {
		return "", last, false
	}
	idAt := len(key) - len(last)
	return string(key[2:idAt]), backend.PieceID(key[idAt:]), true
}

const checksumSize = 4

// withChecksum appends to b the checksum of context and b.
func withChecksum(b, context []byte) []byte {
	return binary.BigEndian.AppendUint32(b, frame.Checksum(context, b))
}

func withoutChecksum(b, context []byte) ([]byte, bool) {
	n := len(b) - checksumSize
	if n < 0 || binary.BigEndian.Uint32(b[n:]) != frame.Checksum(context, b[:n]) {
		return nil, false
	}
	return b[:n], true
}

// pack is a stored pack, whose bytes die with its transaction. If neither of its
// headers can be read, it has no pieces.
type pack struct {
	record.Pack
	key     []byte
	last    backend.PieceID
	stored  []byte
	body    []byte
	dropped [mostPackPieces / 8]byte
}

func (p *pack) isDropped(i int) bool { return p.dropped[i/8]&(1<<(i%8)) != 0 }
func (p *pack) drop(i int)           { p.dropped[i/8] |= 1 << (i % 8) }

// spans reports whether id lies in the pack's range.
func (p *pack) spans(id backend.PieceID) bool {
	return compareIDs(id, p.last) <= 0 && (p.Len() == 0 || compareIDs(p.ID(0), id) <= 0)
}

func compareIDs(a, b backend.PieceID) int { return bytes.Compare(a[:], b[:]) }

// piece returns piece i, mended if need be, or nil if it is lost.
func (p *pack) piece(i int) []byte {
	start, end := p.Span(i)
	data, ok := p.Piece(i, p.body[start:end])
	if !ok {
		data, _ = p.Mend(i, p.body, valueOffset+p.HeaderSize)
	}
	return data
}

// appendKept appends the pieces that are neither dropped nor lost.
func (p *pack) appendKept(pieces []backend.Piece) []backend.Piece {
	for i := range p.Len() {
		if p.isDropped(i) {
			continue
		}
		if data := p.piece(i); data != nil {
			pieces = append(pieces, backend.Piece{ID: p.ID(i), Data: data})
		}
	}
	return pieces
}

// usage returns how many pieces are not dropped, and the bytes that they take.
func (p *pack) usage() (kept, size int) {
	kept = p.Len()
	for _, b := range p.dropped {
		kept -= bits.OnesCount8(b)
	}
	for i := range p.Len() {
		if !p.isDropped(i) {
			start, end := p.Span(i)
			size += end - start
		}
	}
	return kept, size
}

// openPack reads the pack under a key of the bucket of packs.
func (t *tx) openPack(key []byte) (*pack, error) {
	slot, last, ok := splitPackKey(key)
	holder := t.bolt.Bucket([]byte(packBucket)).Bucket(key)
	if !ok || holder == nil {
		return nil, damaged("the file's index of pieces fails its checksum")
	}
	p := &pack{key: key, last: last, stored: holder.Get([]byte(recordKey))}
	header, body, err := record.ParsePack(p.stored)
	if err != nil && !errors.Is(err, record.ErrBad) {
		return nil, err
	}
	if err != nil || header.File != t.head.File || header.Slot != slot || header.Len() > mostPackPieces || header.ID(header.Len()-1) != last {
		p.Slot = slot
		return p, nil
	}
	p.Pack, p.body = header, body
	if stored := t.bolt.Bucket([]byte(droppedBucket)).Get(key); stored != nil {
		dropped, ok := withoutChecksum(stored, key)
		if !ok {
			return nil, damaged("the file's index of pieces fails its checksum")
		}
		copy(p.dropped[:], dropped)
	}
	return p, nil
}

// keysAround returns the keys of the slot's packs on either side of id: the last that
// ends before it, and the first that does not. Either is nil if there is none.
func (t *tx) keysAround(slot string, id backend.PieceID) (before, from []byte) {
	packs := t.bolt.Bucket([]byte(packBucket))
	if packs == nil {
		return nil, nil
	}
	prefix, c := slotPrefix(slot), packs.Cursor()
	// bbolt's Last never returns if this transaction has emptied a bucket of several pages.
	if first, _ := c.First(); first == nil {
		return nil, nil
	}
	from, _ = c.Seek(append(prefix, id[:]...))
	if from == nil {
		before, _ = c.Last()
	} else {
		before, _ = c.Prev()
	}
	if !bytes.HasPrefix(before, prefix) {
		before = nil
	}
	if !bytes.HasPrefix(from, prefix) {
		from = nil
	}
	return before, from
}

// packFrom returns the slot's first pack that does not end before id, or nil.
func (t *tx) packFrom(slot string, id backend.PieceID) (*pack, error) {
	_, key := t.keysAround(slot, id)
	if key == nil {
		return nil, nil
	}
	return t.openPack(key)
}

// packKeys returns the keys that begin with prefix, in order.
func (t *tx) packKeys(prefix []byte) (keys [][]byte) {
	packs := t.bolt.Bucket([]byte(packBucket))
	if packs == nil {
		return nil
	}
	c := packs.Cursor()
	for key, _ := c.Seek(prefix); key != nil && bytes.HasPrefix(key, prefix); key, _ = c.Next() {
		keys = append(keys, key)
	}
	return keys
}

// eachPack visits the packs whose keys begin with prefix, in order.
func (t *tx) eachPack(prefix []byte, visit func(*pack) error) error {
	for _, key := range t.packKeys(prefix) {
		p, err := t.openPack(key)
		if err != nil {
			return err
		}
		if err := visit(p); err != nil {
			return err
		}
	}
	return nil
}

// packLen returns how many of the first pieces make one pack.
func packLen(pieces []backend.Piece) (n, size int) {
	for n < min(len(pieces), mostPackPieces) && size < mostPackBytes {
		size += len(pieces[n].Data)
		n++
	}
	return n, size
}

// putPack stores pieces, whose IDs ascend and overlap no other pack's, as one pack.
func (t *tx) putPack(slot string, pieces []backend.Piece) error {
	if _, err := t.bolt.CreateBucketIfNotExists([]byte(droppedBucket)); err != nil {
		return err
	}
	packs, err := t.bolt.CreateBucketIfNotExists([]byte(packBucket))
	if err != nil {
		return err
	}
	packs.FillPercent = 0.9 // Keys are mostly added at the end.
	holder, err := packs.CreateBucket(packKey(slot, pieces[len(pieces)-1].ID))
	if err != nil {
		return err
	}
	stored := record.EncodePack(t.head.Origin, slot, pieces)
	t.added += int64(len(stored))
	return holder.Put([]byte(recordKey), stored)
}

func (t *tx) putDropped(p *pack) error {
	used := p.dropped[:(p.Len()+7)/8]
	return t.bolt.Bucket([]byte(droppedBucket)).Put(p.key, withChecksum(bytes.Clone(used), p.key))
}

func (t *tx) removePack(key []byte) error {
	if err := t.bolt.Bucket([]byte(droppedBucket)).Delete(key); err != nil {
		return err
	}
	return t.bolt.Bucket([]byte(packBucket)).DeleteBucket(key)
}
