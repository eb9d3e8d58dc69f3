package pieces

import (
	"errors"
	"slices"

	"github.com/carryover-go/carryover/internal/frame"
)

// Index returns the links of some pieces, by ID. It leaves out one that it cannot read.
type Index func(ids []ID) (map[ID][]Link, error)

// Index reads links from the source.
//
//go:noinline
func (s Source) Index(ids []ID) (map[ID][]Link, error) {
	index := make(map[ID][]Link, len(ids))
	err := s(ids, func(i int, data []byte) error {
		links, err := Check(ids[i], data)
		if errors.Is(err, frame.ErrDamaged) {
			return nil
		}
		index[ids[i]] = links
		return err
	})
	return index, err
}

// Forest is the pieces that some revisions lead to.
type Forest struct {
	Links []Link
	Index Index
}

// Surplus is what one forest has and another does not.
type Surplus struct {
	// Certain are not in the other forest. Doubtful may be, under a piece of it that
	// cannot be read.
	Certain, Doubtful []ID
	// Unreadable are those of them whose own links cannot be read, so that what is
	// under them is not listed.
	Unreadable []ID
}

// All returns the pieces that are certain or doubtful.
func (s *Surplus) All() []ID { return append(slices.Clip(s.Certain), s.Doubtful...) }

// branch is the links of both forests at one position.
type branch struct {
	ours, theirs []Link
	doubtful     bool
}

// Minus returns the pieces of f that other does not have. It passes over each branch
// that the two share, so its cost follows the difference and not the size. It reads
// each index once for each level.
func (f Forest) Minus(other Forest) (s Surplus, err error) {
	branches := []branch{{ours: f.Links, theirs: other.Links}}
	for depth := 0; len(branches) > 0; depth++ {
		var parents []branch
		for _, b := range branches {
			parents = s.compare(b, parents)
		}
		if depth == MostHeight {
			break // A sound tree has ended, and a forged one must not go on.
		}
		branches, err = s.descend(parents, f.Index, other.Index)
		if err != nil {
			return Surplus{}, err
		}
	}
	return s, nil
}

// compare notes the links that only our side of b has. It appends to parents those of
// them that have links of their own, grouped by position with the other side's.
func (s *Surplus) compare(b branch, parents []branch) []branch {
	only := make(map[ID]bool, len(b.ours))
	for _, l := range b.ours {
		only[l.ID] = true
	}
	for _, l := range b.theirs {
		delete(only, l.ID)
	}
	type position struct{ height, child uint8 }
	places := map[position]int{}
	for _, l := range b.ours {
		if !only[l.ID] {
			continue
		}
		delete(only, l.ID)
		if b.doubtful {
			AddID(&s.Doubtful, l.ID)
		} else {
			AddID(&s.Certain, l.ID)
		}
		if l.Height == 0 {
			continue
		}
		i, exists := places[position{l.Height, l.Position}]
		if !exists {
			i = len(parents)
			places[position{l.Height, l.Position}] = i
			parents = append(parents, branch{doubtful: b.doubtful})
		}
		AddLinks(&parents[i].ours, l)
	}
	for j := 0; j < len(b.theirs) && len(places) > 0; j++ {
		l := b.theirs[j]
		if i, exists := places[position{l.Height, l.Position}]; exists && !only[l.ID] {
			only[l.ID] = true // From here on it marks the links that have been taken.
			AddLinks(&parents[i].theirs, l)
		}
	}
	return parents
}

// descend replaces the links of each branch with those of the pieces that they lead to.
func (s *Surplus) descend(parents []branch, ours, theirs Index) ([]branch, error) {
	var ourIDs, theirIDs []ID
	for _, p := range parents {
		addIDs(&ourIDs, p.ours)
		addIDs(&theirIDs, p.theirs)
	}
	ourLinks, err := lookUp(ours, ourIDs)
	if err != nil {
		return nil, err
	}
	theirLinks, err := lookUp(theirs, theirIDs)
	branches := make([]branch, len(parents))
	for i, p := range parents {
		b := &branches[i]
		b.doubtful = p.doubtful
		for _, l := range p.ours {
			links, readable := ourLinks[l.ID]
			AddLinks(&b.ours, links...)
			if !readable {
				AddID(&s.Unreadable, l.ID)
			}
		}
		for _, l := range p.theirs {
			links, readable := theirLinks[l.ID]
			AddLinks(&b.theirs, links...)
			b.doubtful = b.doubtful || !readable
		}
	}
	return branches, err
}

func lookUp(index Index, ids []ID) (map[ID][]Link, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return index(ids)
}

func addIDs(ids *[]ID, links []Link) {
	for _, l := range links {
		AddID(ids, l.ID)
	}
}
