package convert

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// sharing keeps the identity of the objects that kept values lead to.
//
// An Unknown must stand alone, since the game may copy it anywhere, so it has its own table
// of objects. Each gets an id, by which it is one object again when the values are put back:
//
//   - An object that only kept values lead to is copied into each Unknown, under one id.
//   - A declared record is not copied. Its own Unknown takes the id, and so follows it.
//   - Any other declared object has no room for an id. It is copied, and that is reported.
type sharing struct {
	graph   *Graph
	waiting []*unknown
	seed    []byte // a hash of the save's objects, so that ids differ between saves
	sources map[int]value.Value
	numbers map[int]int // what [Graph.source] calls each object
	ids     map[int]int64
	// records has the draft of each source object that is declared as a record with an Unknown.
	records  map[int]declaredRecord
	labeled  []int // those of records that a kept value leads to
	reported map[string]*change.Change

	written     map[int]bool
	copiedAgain int
}

type declaredRecord struct{ draft, slot int }

// finish writes the Unknowns that hold links, once all that is declared has been converted.
func (s *sharing) finish() error {
	g := s.graph
	s.survey()
	size := 0
	for _, u := range s.waiting {
		data := u.write(s)
		if u.run.err != nil {
			return u.run.err
		}
		size += len(data)
		if err := limit.CheckSize(int64(size)); err != nil {
			return errs.Errorf("with what each Unknown in %v keeps, the save would be %w", u.run.Path, err)
		}
		g.draft.Set(u.draft, string(pack.AppendBytes(nil, data)))
	}
	for _, n := range s.labeled {
		s.label(s.records[n], s.ids[n])
	}
	return nil
}

func newSharing(g *Graph) *sharing {
	return &sharing{graph: g, sources: map[int]value.Value{}, numbers: map[int]int{}, ids: map[int]int64{},
		records: map[int]declaredRecord{}, reported: map[string]*change.Change{}, written: map[int]bool{}}
}

// survey sets s.seed and s.records.
func (s *sharing) survey() {
	g, hash := s.graph, fnv.New64a()
	for n := range g.Objects.Len() {
		hash.Write([]byte(g.Objects.At(n).Data))
	}
	s.seed = hash.Sum(nil)
	for f, r := range g.converted {
		first, isUsed := g.becomes[f.n]
		if slot := unknownField(f.to); slot >= 0 && isUsed && first == r.n && !isView(g.draft.At(r.n).Data) {
			s.records[f.n] = declaredRecord{r.n, slot}
		}
	}
}

// isView reports whether a record only stands for a struct whose fields live elsewhere,
// as one that is embedded does. Its Unknown is then another record's.
func isView(record string) bool {
	return slices.ContainsFunc(pack.Split(record), func(field string) bool {
		return pack.IsLink(field) && pack.LinkKind(field[1]) == pack.Alias
	})
}

// number returns the number that an object goes by after the steps.
func (s *sharing) number(n int) int {
	current, ok := s.numbers[n]
	if !ok {
		var source value.Value
		current, source = s.graph.source(n)
		s.numbers[n], s.sources[current] = current, source
	}
	return current
}

// object returns an object's id, and the value to copy. That is absent if there is no need for one.
func (s *sharing) object(u *unknown, o *keptObject) (id int64, source value.Value) {
	_, isRecord := s.records[o.n]
	id, ok := s.ids[o.n]
	if !ok {
		hash := fnv.New64a()
		fmt.Fprintf(hash, "%x %v %d %s", s.seed, o.from.path, o.n, s.sources[o.n].Packed())
		id = int64(hash.Sum64() >> 1)
		s.ids[o.n] = id
		if isRecord {
			s.labeled = append(s.labeled, o.n)
		}
	}
	if isRecord && !o.hasHome {
		return id, value.Value{}
	}
	if _, isDeclared := s.graph.becomes[o.n]; isDeclared && !isRecord {
		s.reportSplit(u.run, o.from)
	}
	return id, s.sources[o.n]
}

// reportSplit reports, once, that a kept value has only a copy of a declared object.
func (s *sharing) reportSplit(c *Converter, v *keptValue) {
	if v.isSplit {
		return
	}
	v.isSplit = true
	if row := s.reported[v.pattern.String()]; row != nil && !c.Itemize {
		row.Count++
		return
	}
	row := &change.Change{Kind: change.Dropped, Path: v.path, Pattern: v.pattern, Count: 1, Lossy: true,
		Reason: "it shared an object with a declared place, and now keeps a copy; only a struct with an Unknown stays one object"}
	s.reported[v.pattern.String()] = row
	c.Changes = append(c.Changes, row)
}

// count bounds the bytes of the objects that are copied into a second or later Unknown.
func (s *sharing) count(u *unknown, n, size int) {
	if s.written[n] {
		s.copiedAgain += size
	}
	s.written[n] = true
	if s.copiedAgain > maxCopied {
		u.run.err = errs.Errorf("%v is not declared, and a copy of what it shares for each Unknown is over the limit of 32 MiB", u.current.path)
	}
}

// label ends the bytes of a record's Unknown with the record's id.
func (s *sharing) label(record declaredRecord, id int64) {
	draft, n := &s.graph.draft, record.draft
	before, field, after := cutField(draft.At(n).Data, record.slot)
	if pack.IsLink(field) {
		_, n, _ = pack.ReadLink(field)
		before, field, after = "", draft.At(n).Data, ""
	}
	data := []byte(value.Packed(shape.Unknown.Shape(), field).Text())
	if len(data) == 0 {
		data = new(unknown).write(nil)
	}
	b := pack.AppendBytes([]byte(before), pack.AppendInt(data, id))
	draft.Set(n, string(b)+after)
}
