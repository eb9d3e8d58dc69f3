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
		for i, root := range l.roots {
			l.spread(root, uint64(i), next)
		}
		for n, d := range l.drafts {
			next[n] += mix(d.color, l.hash(d.piece))
			l.spread(d.piece, mix(d.color, l.hash(d.piece)), next)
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
func (l *linker) spread(p piece, color uint64, next []uint64) {
	for i, s := range p.sites {
		here := mix(color, uint64(i))
		if s.keyed == nil {
			_, n, _ := pack.ReadLink(p.data[s.at:])
			next[n] += here
			continue
		}
		for _, entry := range s.keyed.entries {
			l.spread(entry, mix(here, l.hash(entry)), next)
		}
	}
}

// hash is of p's bytes, with each object's number, or else its color, for a link.
func (l *linker) hash(p piece) (h uint64) {
	done := 0
	for _, s := range p.sites {
		h = mixBytes(h, p.data[done:s.at])
		if s.keyed != nil {
			var sum uint64
			for _, entry := range s.keyed.entries {
				sum += l.hash(entry)
			}
			h, done = mix(h, sum), int(s.at)+s.keyed.size
			continue
		}
		kind, n, _ := pack.ReadLink(p.data[s.at:])
		h = mix(mix(h, uint64(kind)), cmp.Or(uint64(l.drafts[n].number), l.drafts[n].color))
		done = int(s.at) + pack.LinkSize
	}
	return mixBytes(h, p.data[done:])
}

// standsAlone reports whether an entry's objects have no other links, in or out, so
// that it cannot matter which of two such entries with equal bytes comes first.
func (l *linker) standsAlone(entry piece) bool {
	return !slices.ContainsFunc(entry.sites, func(s site) bool {
		if s.keyed != nil {
			return true
		}
		_, n, _ := pack.ReadLink(entry.data[s.at:])
		return l.drafts[n].number == 0 && (l.drafts[n].links > 1 || len(l.drafts[n].sites) > 0)
	})
}

// sortEntries puts entries in the order of their hashes, which it returns.
func (l *linker) sortEntries(entries []piece) []uint64 {
	type hashed struct {
		piece
		hash uint64
	}
	all := make([]hashed, len(entries))
	for i, entry := range entries {
		all[i] = hashed{entry, l.hash(entry)}
	}
	// The index breaks ties, so a graph that is canonical already stays as it is.
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	sorts.Func(order, func(i, j int) int { return cmp.Or(cmp.Compare(all[i].hash, all[j].hash), i-j) })
	hashes := make([]uint64, len(all))
	for i, from := range order {
		entries[i], hashes[i] = all[from].piece, all[from].hash
	}
	return hashes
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
