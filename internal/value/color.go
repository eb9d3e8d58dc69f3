package value

import (
	"cmp"
	"slices"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/sorts"
)

const (
	// maxRounds bounds how far paint looks around an object.
	maxRounds = 32
	// maxPainted bounds the work of breaking ties. Past it, keys that tie stay in the
	// draft's order: the graph is saved just as well, but its bytes may vary.
	maxPainted = 1 << 18
)

// paint gives each object a color that does not depend on the draft's numbering.
//
// An object that is reached only through a map's keys has no first place, since Go's
// maps have no order. So it is told from the others by a hash of its bytes, which is
// then refined, round by round, with the colors of what it leads to and of what leads
// to it. Objects that still tie are almost always interchangeable.
func (l *linker) paint() {
	for n := range l.drafts {
		l.drafts[n].color = uint64(l.drafts[n].number)
	}
	if len(l.queue) == len(l.drafts) {
		return
	}
	for round, before := 0, 0; round < maxRounds; round++ {
		l.painted += len(l.drafts)
		next := make([]uint64, len(l.drafts))
		for i := range l.roots {
			l.spread(&l.roots[i], uint64(i), next)
		}
		for n := range l.drafts {
			d := &l.drafts[n]
			color := mix(d.color, l.hash(&d.piece))
			next[n] += color
			l.spread(&d.piece, color, next)
		}
		distinct := map[uint64]bool{}
		for n, color := range next {
			if l.drafts[n].number == 0 {
				l.drafts[n].color = color
				distinct[color] = true
			}
		}
		if len(distinct) == before {
			return
		}
		before = len(distinct)
	}
}

// spread adds to the next color of each object that p links to. It is a sum, so the
// order of a map's entries means nothing.
func (l *linker) spread(p *piece, color uint64, next []uint64) {
	for i, s := range p.sites {
		here := mix(color, uint64(i))
		if s.keyed == nil {
			_, n := pack.LinkAt(p.data, int(s.at))
			next[n] += here
			continue
		}
		for _, entry := range s.keyed.entries {
			l.spread(&entry.piece, mix(here, l.hash(&entry.piece)), next)
		}
	}
}

// hash is of p's bytes, with each object's number, or else its color, for a link.
func (l *linker) hash(p *piece) (h uint64) {
	done := 0
	for _, s := range p.sites {
		h = mixBytes(h, p.data[done:s.at])
		if s.keyed != nil {
			var sum uint64
			for _, entry := range s.keyed.entries {
				sum += l.hash(&entry.piece)
			}
			h, done = mix(h, sum), int(s.at)+s.keyed.size
			continue
		}
		kind, n := pack.LinkAt(p.data, int(s.at))
		d := &l.drafts[n]
		mark := uint64(d.number)
		if mark == 0 {
			mark = d.color
		}
		h = mix(mix(h, uint64(kind)), mark)
		done = int(s.at) + pack.LinkSize
	}
	return mixBytes(h, p.data[done:])
}

// standsAlone reports whether an entry's objects have no other links, in or out, so
// that it cannot matter which of two such entries with equal bytes comes first.
func (l *linker) standsAlone(entry *piece) bool {
	return !slices.ContainsFunc(entry.sites, func(s site) bool {
		if s.keyed != nil {
			return true
		}
		_, n := pack.LinkAt(entry.data, int(s.at))
		return l.drafts[n].number == 0 && (l.drafts[n].links > 1 || len(l.drafts[n].sites) > 0)
	})
}

// sortEntries puts entries in the order of their hashes. Those that tie keep their order,
// so a graph that is canonical already stays as it is.
func (l *linker) sortEntries(entries []*keyedEntry) {
	for i, entry := range entries {
		entry.hash, entry.index = l.hash(&entry.piece), i
	}
	sorts.Func(entries, func(a, b *keyedEntry) int {
		if a.hash == b.hash {
			return a.index - b.index
		}
		return cmp.Compare(a.hash, b.hash)
	})
}

func mix(h, word uint64) uint64 {
	h = (h*0xff51afd7ed558ccd + word + 1) * 0x9e3779b97f4a7c15
	return h ^ h>>29
}

func mixBytes(h uint64, data string) uint64 {
	for i := range len(data) {
		h = mix(h, uint64(data[i]))
	}
	return h
}
