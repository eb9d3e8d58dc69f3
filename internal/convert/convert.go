// Package convert is the one rule by which a value of one shape becomes a value
// of another: a conversion is lossless, or it is reported.
//
// [Convert] makes the best of a value and says what it changed, [Exact] refuses
// any loss, and [Risks] says from two shapes alone what could be lost.
package convert

import (
	"strings"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Converter converts values to one declared shape, and gathers the changes. It
// is compiled once for each stored shape that it meets, and is not safe for
// concurrent use.
type Converter struct {
	// Path is the path of the value, which a report's paths start with. It may
	// change between calls.
	Path paths.Path
	// To is the declared shape.
	To *shape.Shape
	// Default is the value's own default, packed, or "" for To's.
	Default string
	// Itemize gives each place a change of its own.
	Itemize bool
	// Embedded explains the values with shapes of their own inside an Input.
	Embedded *Embeddings
	// Graph is set for the variables of a save that shares objects.
	Graph *Graph
	// Review says what must be looked at although its shape has not changed.
	Review shape.Review
	// Keeper is set if what is not declared may go to an Unknown.
	Keeper Keeper
	// Changes are in the order in which each first happened.
	Changes []*change.Change

	strict  bool
	key     *keyFault // set while a map's key is converted
	roots   map[*shape.Shape]*place
	grouped map[group]*change.Change
	detail  func() string // more on why the last value did not fit, or nil
	err     error

	// reference is set by Tree, and converts a reference.
	reference func(p *place, b []byte, data string) ([]byte, string, Outcome)
}

type group struct {
	pattern string
	kind    change.Kind
}

// Outcome is what became of a value as a whole.
type Outcome uint8

// The outcomes.
const (
	Kept    Outcome = iota // it is the same thing, though parts of it may have changed
	Retyped                // it is another kind of thing, with nothing lost
	Empty                  // it was an empty optional or null, and To has no such value
	Gone                   // its enum member or variant is not declared
	Misfit                 // it does not fit
)

// Fits reports whether there is a converted value.
func (o Outcome) Fits() bool { return o <= Retyped }

// Append appends v as shape To, or else the default, and reports either. The
// error is for a result over the limits, or a shape that needs the game's own code.
func (c *Converter) Append(b []byte, v value.Value) ([]byte, error) {
	b, _ = c.root(v).fill(b, v.Packed())
	return b, c.finish(b)
}

// Try is Append, but if v as a whole does not fit it appends and reports nothing.
func (c *Converter) Try(b []byte, v value.Value) ([]byte, Outcome, error) {
	out, _, outcome := c.root(v).convert(b, v.Packed())
	if !outcome.Fits() {
		out = out[:len(b)]
	}
	return out, outcome, c.finish(out)
}

// Convert is Append for one value, with all that it leads to.
func (c *Converter) Convert(v value.Value) (value.Value, error) {
	if v.Shape() == c.To.Stored && c.To.Reviews&c.Review == 0 {
		return v, nil
	}
	if v.Objects() != nil {
		c.Graph, c.roots = &Graph{Objects: v.Objects()}, nil
	}
	b, err := c.Append(make([]byte, 0, v.Size()+v.Size()/4+16), v)
	if err != nil {
		return value.Value{}, err
	}
	if c.Graph == nil {
		return value.Packed(c.To, string(b)), nil
	}
	values, err := c.Graph.Finish([]value.Object{{Shape: c.To, Data: string(b)}})
	if err != nil {
		return value.Value{}, err
	}
	return values[0], nil
}

func (c *Converter) root(v value.Value) *place {
	from := v.Shape()
	if c.roots[from] == nil {
		if c.roots == nil {
			c.roots = map[*shape.Shape]*place{}
		}
		c.roots[from] = (&place{run: c, from: from, to: c.To}).choose()
	}
	return c.roots[from]
}

// draft returns the table that the links of the output lead into, or nil.
func (c *Converter) draft() *value.Objects {
	if c.Graph == nil {
		return nil
	}
	return &c.Graph.draft
}

func (c *Converter) finish(b []byte) error {
	c.overfull(b)
	return c.err
}

// overfull ends a conversion that has failed, or whose defaults have made it
// larger than a save can be.
func (c *Converter) overfull(b []byte) bool {
	if len(b) > limit.Bytes && c.err == nil {
		c.err = errs.Errorf("%v would be %w", c.Path, limit.CheckSize(int64(len(b))))
	}
	return c.err != nil
}

// Refusal is why [Exact] refused a value.
type Refusal struct {
	// Path is the part that did not fit, from inside the value, such as [2].HP.
	Path   paths.Path
	Reason string
}

func (r *Refusal) Error() string {
	if len(r.Path) == 0 {
		return r.Reason
	}
	return "at " + r.Path.String() + ", " + r.Reason
}

// Detail is what Error adds to "v is not a T", or "".
func (r *Refusal) Detail() string {
	if len(r.Path) > 0 {
		return r.Error()
	}
	_, detail, _ := strings.Cut(r.Reason[max(0, strings.Index(r.Reason, " is not ")):], ": ")
	return detail
}

// Exact converts v with no loss at all. A field that v lacks gets its default,
// from fallback if that is not "".
func Exact(v value.Value, to *shape.Shape, fallback string) (value.Value, error) {
	if v.IsZero() {
		return v, &Refusal{Reason: "nothing is not " + to.WithArticle()}
	}
	return (&Converter{To: to, Default: fallback, strict: true}).Convert(v)
}

// counts adds a change to the group that p has for its kind, and reports false if it has none yet.
func (p *place) counts(kind change.Kind) bool {
	for _, row := range p.rows {
		if row.Kind == kind {
			row.Count++
			return true
		}
	}
	return false
}

// report notes a change at p. old and now are packed, or empty where there is no
// such value. If why is "", it is worked out from old, for the first change of a group only.
func (p *place) report(kind change.Kind, old string, now []byte, why string) {
	c := p.run
	if p.counts(kind) {
		return
	}
	lossy := kind == change.Dropped || kind == change.FellBack
	if c.strict && !lossy || c.err != nil {
		return
	}
	row := &change.Change{Kind: kind, Pattern: p.pattern(), Count: 1, Lossy: lossy}
	if !c.Itemize {
		// The levels of a recursive shape are different places with one pattern.
		g := group{row.Pattern.String(), kind}
		earlier := c.grouped[g]
		if earlier != nil {
			row = earlier
		}
		p.rows = append(p.rows, row)
		if earlier != nil {
			row.Count++
			return
		}
		if c.grouped == nil {
			c.grouped = map[group]*change.Change{}
		}
		c.grouped[g] = row
	}
	row.Path = p.path()
	if old != "" {
		row.Old, _ = p.read(old)
	}
	if len(now) > 0 {
		row.New = c.draft().Packed(p.to, string(now))
	}
	if why == "" && kind == change.Converted {
		why = "from " + row.Old.Inner().Shape().String() + " to " + p.to.String()
	} else if why == "" {
		why = p.whyNot(row.Old)
	}
	if failure := p.failure(old); failure != "" {
		why = failure
	}
	row.Reason = why
	row.Old = Storable(row.Old)
	c.Changes = append(c.Changes, row)
	if c.strict {
		c.err = &Refusal{row.Path, row.Reason}
	}
}

// Storable returns what was Input as an any, or else as its JSON, so that no
// report holds a value that could not be saved.
func Storable(v value.Value) value.Value {
	if v.Kind() != shape.Input {
		return v
	}
	if stored, outcome, _ := (&Converter{To: shape.Any.Shape()}).Try(nil, v); outcome.Fits() {
		return value.Packed(shape.Any.Shape(), string(stored))
	}
	return value.String(v.String())
}

// explain gives the detail of why the last value did not fit.
//
//go:noinline
func (c *Converter) explain(why string) { c.detail = func() string { return why } }
