package pieces

import (
	"math/rand/v2"

	"github.com/klauspost/compress/s2"

	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// A snapshot of up to mostInline bytes is stored whole. A larger one is cut into
// chunks, which average 64 KiB.
const (
	mostInline = 1 << 20
	leastChunk = 32 << 10
	mostChunk  = 256 << 10
	cutMask    = uint64(1<<15-1) << 49
)

// IsLarge reports whether a snapshot's bytes are stored in chunks.
func IsLarge(snap []byte) bool { return len(snap) > mostInline }

// Pack returns a snapshot's bytes as they are to be stored, which is snap itself if a
// manifest would gain nothing. It gives each new chunk to put, and links to those of
// reusable that have the same content instead of making them again.
func (k Keys) Pack(snap []byte, trees map[string]Root, reusable []Chunk, put func(ID, []byte) error) ([]byte, error) {
	compress := !IsLarge(snap) && compressesWell(snap)
	if !IsLarge(snap) && !compress && k.current == 0 && len(trees) == 0 {
		return snap, nil
	}
	header, err := snapshot.ReadHeader(snap)
	if err != nil {
		return nil, err
	}
	s := Summary{Hash: HashOf(snap), Size: len(snap), Trees: trees}
	if !IsLarge(snap) {
		return k.manifest(&header, &s, snap, compress), nil
	}
	known := make(map[Hash]ID, len(reusable))
	for _, c := range reusable {
		known[c.Hash] = c.ID
	}
	for rest := snap; len(rest) > 0; {
		content := rest[:cut(rest)]
		rest = rest[len(content):]
		c := Chunk{Hash: HashOf(content), Size: len(content)}
		id, isKnown := known[c.Hash]
		if !isKnown {
			id = NewID()
			known[c.Hash] = id
			if err := put(id, k.Encode(id, nil, content)); err != nil {
				return nil, err
			}
		}
		c.ID = id
		s.Chunks = append(s.Chunks, c)
	}
	return k.manifest(&header, &s, nil, false), nil
}

// compressesWell judges a small snapshot by a sample from its middle. Compression
// that saves little would cost a quarter of a save's time for no gain.
func compressesWell(snap []byte) bool {
	const least, sample = 16 << 10, 4 << 10
	if len(snap) < least {
		return false
	}
	middle := len(snap) / 2
	var room [sample + 64]byte
	block := s2.Encode(room[:], snap[middle:middle+sample]) //nolint:staticcheck // S2 is the stored format.
	return len(block)*5 <= sample*2
}

// gear gives each byte a random number for the rolling hash. Another table would move
// the cuts, and harm nothing but the sharing with earlier revisions.
var gear = func() (table [256]uint64) {
	random := rand.NewPCG(3, 3)
	for i := range table {
		table[i] = random.Uint64()
	}
	return table
}()

// cut returns the length of the first chunk of data. A cut depends only on the 64
// bytes before it, so an edit moves no cut beyond the next one, even if it changes
// the length of what it edits.
func cut(data []byte) int {
	data = data[:min(len(data), mostChunk)]
	var hash uint64
	for i := leastChunk; i < len(data); i++ {
		hash = hash<<1 + gear[data[i]]
		if hash&cutMask == 0 {
			return i + 1
		}
	}
	return len(data)
}

// Opened is a stored revision that has passed its checks.
type Opened struct {
	Header
	Summary
	// Snapshot is the snapshot's bytes, unless they are in chunks. They may be the
	// stored bytes themselves, whose own checksums are then still to be checked.
	Snapshot []byte
}

// Unpack opens a stored revision of either form.
func (k Keys) Unpack(stored []byte) (o Opened, err error) {
	if !IsManifest(stored) {
		if err := k.Accept(0); err != nil {
			// Only sound bytes are known to have no key.
			if damage := snapshot.Verify(stored); damage != nil {
				return o, damage
			}
			return o, err
		}
		return Opened{Snapshot: stored}, nil
	}
	header, body, err := manifestFrame.Unseal(stored)
	if err == nil {
		o.Header, err = ReadHeader(stored)
	}
	if err == nil {
		o.Summary, err = k.Summary(o.Header)
	}
	if err == nil && len(o.Chunks) == 0 {
		o.Snapshot, err = k.appendUnboxed(nil, o.Key, body, header, o.Size)
	}
	o.summary, o.context = nil, nil // They lie in stored, which may only be lent.
	return o, err
}

// Join reads a snapshot's chunks, and returns its bytes.
func (k Keys) Join(s Summary, source Source) ([]byte, error) {
	ids := make([]ID, 0, len(s.Chunks))
	type place struct{ start, size int }
	places := make(map[ID]place, len(s.Chunks)) // of each chunk's first use, since a snapshot may repeat one
	size := 0
	for _, c := range s.Chunks {
		first, seen := places[c.ID]
		if !seen {
			first = place{size, c.Size}
			places[c.ID] = first
			AddID(&ids, c.ID)
		}
		size += first.size
		if size > s.Size {
			break
		}
	}
	if size != s.Size {
		return nil, frame.Damaged("its chunks do not add up to its size")
	}
	snap := make([]byte, size)
	err := source.All(ids, func(i int, data []byte) error {
		p := places[ids[i]]
		_, _, err := k.decode(snap[p.start:p.start:p.start+p.size], ids[i], data, p.size)
		return err
	})
	if err != nil {
		return nil, err
	}
	at := 0
	for _, c := range s.Chunks {
		first := places[c.ID]
		if first.start != at {
			copy(snap[at:], snap[first.start:first.start+first.size])
		}
		at += first.size
	}
	if HashOf(snap) != s.Hash {
		return nil, frame.Damaged("its chunks are not those that were saved")
	}
	return snap, nil
}
