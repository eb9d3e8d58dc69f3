package pieces

import (
	"slices"

	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/sequence"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/persist/snapshot"
)

const manifestMagic = "\x89CARRYM\n"

var manifestFrame = frame.Kind{Magic: manifestMagic, Format: format}

// IsManifest reports whether a stored revision is a manifest, and not a snapshot.
//
//go:noinline
func IsManifest(stored []byte) bool {
	return len(stored) >= len(manifestMagic) && string(stored[:len(manifestMagic)]) == manifestMagic
}

// Header is what a stored revision tells without a key and without its body.
type Header struct {
	// The snapshot's header has no Labels if the revision is a manifest.
	snapshot.Header
	Key KeyID
	// Links has those of the snapshot's chunks, in order, and then those of each tree.
	Links []Link

	summary []byte // a box
	context []byte // all that comes before the summary
}

// ReadHeader reads the header of a stored revision, of either form.
func ReadHeader(stored []byte) (h Header, err error) {
	if !IsManifest(stored) {
		h.Header, err = snapshot.ReadHeader(stored)
		return h, err
	}
	header, _, err := manifestFrame.CutHeader(stored)
	if err != nil {
		return Header{}, err
	}
	ok := sequence.Read(header, func(r *sequence.Reader) {
		h.Game = r.Text()
		h.Version = r.Count(limit.Version)
		h.Fingerprint = r.Number()
		h.Key = KeyID(r.Number())
		links, ok := readLinks(r.Bytes())
		r.Require(ok && h.Version > 0)
		h.Links = links
		h.context = header[:len(header)-r.Left()]
		h.summary = r.Bytes()
	})
	if !ok {
		return Header{}, frame.Damaged("its manifest is malformed")
	}
	return h, nil
}

// Verify checks the length and checksums of a stored revision, but not its pieces.
func Verify(stored []byte) error {
	if !IsManifest(stored) {
		return snapshot.Verify(stored)
	}
	_, _, err := manifestFrame.Unseal(stored)
	return err
}

// Summary is the part of a manifest's header that a key seals.
type Summary struct {
	Labels map[string]string
	// Hash and Size are those of the snapshot's bytes.
	Hash Hash
	Size int
	// Chunks hold those bytes. There are none if the manifest's body holds them.
	Chunks []Chunk
	// Trees hold the parts of the variables that are kept in parts, by name. Each of
	// those is an empty map in the snapshot.
	Trees map[string]Root
}

// Chunk is one run of a large snapshot's bytes.
type Chunk struct {
	ID   ID
	Hash Hash
	Size int
}

// Root is the top of an index of parts.
type Root struct {
	Len   int // how many parts it has
	Links []Link
}

// Equal reports whether r and other are the same tree.
func (r Root) Equal(other Root) bool { return r.Len == other.Len && slices.Equal(r.Links, other.Links) }

// Summary opens the header of a stored revision. For a snapshot it has only labels.
func (k Keys) Summary(h Header) (s Summary, err error) {
	if h.summary == nil {
		return Summary{Labels: h.Labels}, k.Accept(0)
	}
	plain, err := k.appendUnboxed(nil, h.Key, h.summary, h.context, limit.Bytes)
	if err != nil {
		return Summary{}, err
	}
	links := h.Links
	ok := sequence.Read(plain, func(r *sequence.Reader) {
		s.Labels = map[string]string{}
		for range r.Count(r.Left()) {
			name := r.Text()
			s.Labels[name] = r.Text()
		}
		s.Hash = readHash(r)
		s.Size = r.Count(limit.Bytes)
		s.Chunks = make([]Chunk, r.Count(len(links)))
		for i := range s.Chunks {
			s.Chunks[i] = Chunk{ID: links[i].ID, Hash: readHash(r), Size: r.Count(mostChunk)}
		}
		links = links[len(s.Chunks):]
		s.Trees = map[string]Root{}
		for range r.Count(r.Left()) {
			name, count, n := r.Text(), r.Count(limit.Parts), r.Count(len(links))
			s.Trees[name] = Root{Len: count, Links: links[:n:n]}
			links = links[n:]
		}
	})
	if !ok || len(links) > 0 {
		return Summary{}, frame.Damaged("its manifest is malformed")
	}
	return s, nil
}

//go:noinline
func readHash(r *sequence.Reader) (h Hash) {
	b := r.Bytes()
	r.Require(len(b) == len(h))
	copy(h[:], b)
	return h
}

// manifest returns a manifest. inline is the snapshot, unless that is in chunks.
func (k Keys) manifest(h *snapshot.Header, s *Summary, inline []byte, compress bool) []byte {
	var links []Link
	summary := sequence.Append(nil, func(w sequence.Writer) {
		w.Counts(len(h.Labels))
		for _, name := range sorts.Keys(h.Labels) {
			w.Text(name)
			w.Text(h.Labels[name])
		}
		w.Bytes(s.Hash[:])
		w.Counts(s.Size, len(s.Chunks))
		for _, c := range s.Chunks {
			w.Bytes(c.Hash[:])
			w.Counts(c.Size)
			AddLinks(&links, Link{ID: c.ID})
		}
		w.Counts(len(s.Trees))
		for _, name := range sorts.Keys(s.Trees) {
			root := s.Trees[name]
			w.Text(name)
			w.Counts(root.Len, len(root.Links))
			AddLinks(&links, root.Links...)
		}
	})

	b := sequence.Append(make([]byte, frame.Size), func(w sequence.Writer) {
		w.Text(h.Game)
		w.Counts(h.Version)
		w.Numbers(h.Fingerprint, uint64(k.current))
		w.Bytes(packLinks(0, links))
	})
	box := k.appendBox(nil, summary, b[frame.Size:], false)
	b = sequence.Append(b, func(w sequence.Writer) { w.Bytes(box) })
	headerLen := len(b) - frame.Size
	if inline != nil {
		b = k.appendBox(b, inline, b[frame.Size:], compress)
	}
	manifestFrame.Seal(b, headerLen)
	return b
}
