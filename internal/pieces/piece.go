// Package pieces is the form in which a revision is stored: a snapshot as it is, or a
// manifest with the pieces that it links to. The revisions of a slot share pieces.
// docs/pieces.md gives the bytes.
//
// Links are never sealed, so finding which pieces are in use needs no key.
package pieces

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/internal/limit"
)

// format is that of pieces and manifests, which the save file's format 3 brought.
const format = 3

// ID names one piece in every copy of it. No two pieces have the same one.
type ID = [16]byte

var lastID atomic.Uint64

// NewID returns an ID that sorts after those made before it. A database then writes
// a save's pieces side by side, which is far cheaper than at random places.
func NewID() (id ID) {
	lastID.CompareAndSwap(0, uint64(time.Now().UnixNano()))
	binary.BigEndian.PutUint64(id[:], lastID.Add(1))
	binary.BigEndian.PutUint64(id[8:], rand.Uint64())
	return id
}

// Hash tells whether two contents are the same.
type Hash = [16]byte

// HashOf returns the hash of content.
//
//go:noinline
func HashOf(content []byte) Hash { return xxh3.Hash128(content).Bytes() }

// Link leads from a manifest or a piece to another piece.
type Link struct {
	ID ID
	// Height is 0 for a piece that has no links, and otherwise one more than that of
	// its links.
	Height uint8
	// Position is which child of its parent a piece with links is. It is the same in
	// every revision that has the piece, so two trees can be compared branch by branch.
	Position uint8
}

const (
	linkSize = 18
	// MostHeight is that of the links from a manifest to an index of parts.
	MostHeight = 2
)

// AddLinks appends to a list of links.
//
//go:noinline
func AddLinks(links *[]Link, more ...Link) { *links = append(*links, more...) }

// AddID appends to a list of IDs.
//
//go:noinline
func AddID(ids *[]ID, id ID) { *ids = append(*ids, id) }

// packLinks returns the bytes of links, after a prefix of so many zeros.
//
//go:noinline
func packLinks(prefix int, links []Link) []byte {
	b := make([]byte, prefix+linkSize*len(links))
	for i := range links {
		packed := (*[linkSize]byte)(b[prefix+linkSize*i:])
		packed[0] = links[i].Height
		packed[1] = links[i].Position
		copy(packed[2:], links[i].ID[:])
	}
	return b
}

//go:noinline
func readLinks(b []byte) (links []Link, ok bool) {
	if len(b) == 0 || len(b)%linkSize != 0 {
		return nil, len(b) == 0
	}
	links = make([]Link, len(b)/linkSize)
	for i := range links {
		packed := (*[linkSize]byte)(b[linkSize*i:])
		if packed[0] > MostHeight {
			return nil, false
		}
		links[i] = Link{ID: ID(packed[2:]), Height: packed[0], Position: packed[1]}
	}
	return links, true
}

// A piece begins with a checksum of its ID and all that follows.
const (
	formatAt    = 4
	keyAt       = 5
	linkCountAt = 13
	linksAt     = 17
)

// Encode returns a piece's bytes.
func (k Keys) Encode(id ID, links []Link, content []byte) []byte {
	b := packLinks(linksAt, links)
	b[formatAt] = format
	binary.BigEndian.PutUint64(b[keyAt:], uint64(k.current))
	binary.BigEndian.PutUint32(b[linkCountAt:], uint32(len(links)))
	b = k.appendBox(b, content, contextOf(id, b), len(links) == 0)
	binary.BigEndian.PutUint32(b, frame.Checksum(id[:], b[formatAt:]))
	return b
}

// contextOf returns what a piece's box is sealed with, given all that comes before the box.
//
//go:noinline
func contextOf(id ID, start []byte) []byte {
	context := make([]byte, len(id)+len(start)-formatAt)
	copy(context, id[:])
	copy(context[len(id):], start[formatAt:])
	return context
}

// Check returns the links of the piece with the given ID, if data is that piece and
// is intact.
func Check(id ID, data []byte) ([]Link, error) {
	if len(data) < linksAt || binary.BigEndian.Uint32(data) != frame.Checksum(id[:], data[formatAt:]) {
		return nil, frame.Damaged("its piece %x fails its checksum", id)
	}
	if data[formatAt] > format {
		return nil, errs.Errorf("%w: a piece has format %d and this build reads up to %d; update the game or tool",
			frame.ErrNewerFormat, data[formatAt], format)
	}
	size := int64(binary.BigEndian.Uint32(data[linkCountAt:])) * linkSize
	if data[formatAt] == format && size <= int64(len(data)-linksAt) {
		if links, ok := readLinks(data[linksAt : linksAt+size]); ok {
			return links, nil
		}
	}
	return nil, frame.Damaged("its piece %x is malformed", id)
}

// Decode checks a piece, appends its content to b, and returns its links.
func (k Keys) Decode(b []byte, id ID, data []byte) (content []byte, links []Link, err error) {
	return k.decode(b, id, data, limit.Bytes)
}

func (k Keys) decode(b []byte, id ID, data []byte, most int) (content []byte, links []Link, err error) {
	links, err = Check(id, data)
	if err != nil {
		return nil, nil, err
	}
	key, boxAt := KeyID(binary.BigEndian.Uint64(data[keyAt:])), linksAt+linkSize*len(links)
	content, err = k.appendUnboxed(b, key, data[boxAt:], contextOf(id, data[:boxAt]), most)
	return content, links, err
}

// Source lends the bytes of some pieces to use, each with its index in ids, in any
// order. It passes over a piece that it does not have. use does not call the Source.
type Source func(ids []ID, use func(i int, data []byte) error) error

// All is the Source's call for pieces that must be there.
func (s Source) All(ids []ID, use func(i int, data []byte) error) error {
	found := make([]bool, len(ids))
	err := s(ids, func(i int, data []byte) error {
		found[i] = true
		return use(i, data)
	})
	if i := slices.Index(found, false); err == nil && i >= 0 {
		return &MissingError{ids[i]}
	}
	return err
}

// MissingError is a piece that a revision links to and its slot does not have. It
// matches ErrDamaged, though the cause may be that the revision has been pruned.
type MissingError struct{ ID ID }

func (e *MissingError) Error() string {
	return fmt.Sprintf("%v: its piece %x is gone", frame.ErrDamaged, e.ID)
}

func (e *MissingError) Unwrap() error { return frame.ErrDamaged }
