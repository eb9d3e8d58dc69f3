package steps

import (
	"errors"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// ErrNeedsGame is migrate.ErrNeedsGame.
var ErrNeedsGame = errors.New("the save needs the game's own code")

// call runs a step's Go function.
type call struct {
	r            *Run
	takes, gives *shape.Shape
	sources      []formula.Source
	converters   []convert.Converter
	buffer       []byte

	// shared, if not nil, is the function with the fields from the nodes in outer decoded already.
	shared func(coerce.Value) (coerce.Value, error)
	outer  []*Node
	// withoutOuter is the shape of its argument, which lacks those fields.
	withoutOuter *shape.Shape
}

//go:noinline
func sources(f *decl.Func) []formula.Source {
	members := shape.Ref(f.Takes).Shape().Members
	all := make([]formula.Source, len(members))
	for i := range members {
		m, source := &members[i], &all[i]
		*source, _ = formula.ParseSource(m.Name, f.From[m.Name]) // the declarations have been checked
		source.Optional = m.Shape.Kind == shape.Optional
	}
	return all
}

// FuncInputs returns the fields that a function reads. f may be nil.
func FuncInputs(f *decl.Func) (inputs []formula.Input) {
	if f == nil {
		return nil
	}
	all := sources(f)
	for i := range all {
		if all[i].Name != "" {
			inputs = addInputs(inputs, all[i].Input)
		}
	}
	return inputs
}

// newCall returns nil if the step has no function.
func (r *Run) newCall() *call {
	f := r.step.Func
	if f == nil {
		return nil
	}
	c := &call{r: r, takes: shape.Ref(f.Takes).Shape(), gives: shape.Ref(f.Gives).Shape(), sources: sources(f)}
	c.converters = make([]convert.Converter, len(c.sources))
	for i := range c.converters {
		m, to := &c.takes.Members[i], &c.converters[i]
		to.Path, to.To, to.Itemize, to.Embedded = paths.Of(m.Name), m.Shape, true, &r.Embedded
	}
	return c
}

// run fills in one outcome for each field of the function's result.
func (c *call) run(s *scope, outcomes []outcome) error {
	r := c.r
	result, partial, err := c.invoke(s)
	if errors.Is(err, ErrNeedsGame) {
		return err
	}
	if err != nil {
		why := r.setback(s, "func "+r.step.Func.Name, FuncInputs(r.step.Func), err)
		for i := range outcomes {
			outcomes[i].why = why
		}
		return nil
	}
	for name, field := range result.Items() {
		outcomes[0].result = r.newNode()
		outcomes[0].result.Value = field
		if partial[name.Text()] {
			outcomes[0].why = &setback{partial: true}
		}
		outcomes = outcomes[1:]
	}
	return nil
}

// invoke calls the function for one scope.
func (c *call) invoke(s *scope) (result value.Value, partial map[string]bool, err error) {
	r, f := c.r, c.r.step.Func
	isShared := c.shared != nil && c.sharesOuterFields(s)
	argument, partial, err := c.gather(s, isShared)
	if r.notes != nil {
		r.notes.ran("", err)
	}
	switch {
	case err != nil:
		return result, nil, err
	case r.onSamples:
		return r.sample(c.gives, f.Name), partial, nil
	case f.Call == nil:
		return result, nil, errs.Errorf("%w: %s runs the Go function %s; load the save in the game, or build the game's own savetool, "+
			"whose main function is cli.Main(schema)", ErrNeedsGame, r.label, f.Name)
	}
	r.runner.Spend((argument.Size() + argument.Objects().Size()) / 8)
	call := f.Call
	if isShared {
		call = c.shared
	} else if err := c.share(s, argument); err != nil {
		return result, nil, err
	}
	out, err := call(coerce.Value(argument))
	result = r.Objects.Adopt(value.Value(out))
	if err == nil && result.Shape() != c.gives.Stored {
		err = errs.Errorf("it gave %s, which is not what it declares", result.Describe())
	}
	r.runner.Spend(result.Size() / 8)
	return result, partial, err
}

// worthSharing is the size from which the fields that come from the root or the parent are
// decoded once for all the elements that read them.
const worthSharing = 1 << 10

func isOuter(source *formula.Source) bool { return source.Name != "" && source.Where != formula.Own }

// share starts to share the outer fields of an argument with later calls, if they are large.
func (c *call) share(s *scope, argument value.Value) (err error) {
	c.shared, c.outer = nil, c.outer[:0]
	size := 0
	for i := range c.sources {
		source := &c.sources[i]
		if !isOuter(source) {
			continue
		}
		field := argument.Field(c.takes.Members[i].Name)
		if field.Objects() != nil {
			return nil // the element's own fields may point into it
		}
		size += field.Size()
		addNode(&c.outer, s.input(source.Where, source.Name))
	}
	if share := c.r.step.Func.Share; size >= worthSharing && share != nil {
		var rest decl.Definition
		rest, c.shared, err = share(coerce.Value(argument))
		c.withoutOuter = shape.Ref(rest).Shape()
	}
	return err
}

// sharesOuterFields reports whether s reads the same outer fields as the scope that share had.
func (c *call) sharesOuterFields(s *scope) bool {
	outer := c.outer
	for i := range c.sources {
		source := &c.sources[i]
		if !isOuter(source) {
			continue
		}
		if s.input(source.Where, source.Name) != outer[0] {
			return false
		}
		outer = outer[1:]
	}
	return true
}

// gather packs the argument, which has a copy of each object that it leads to. partial has
// the scope's own fields of which the argument holds only a part.
func (c *call) gather(s *scope, isShared bool) (argument value.Value, partial map[string]bool, err error) {
	var graph *convert.Graph
	if c.r.Objects.Len() > 0 {
		graph = c.r.NewGraph()
	}
	takes := c.takes
	if isShared {
		takes = c.withoutOuter
	}
	c.buffer = appendHead(c.buffer[:0], false, len(takes.Members))
	for i := range c.sources {
		converter := &c.converters[i]
		converter.Changes, converter.Graph = converter.Changes[:0], graph
		if isShared && isOuter(&c.sources[i]) {
			continue
		}
		if err := c.appendField(s, i); err != nil {
			return argument, nil, err
		}
	}
	if graph == nil {
		argument = value.Packed(takes, string(c.buffer))
	} else if linked, err := graph.Finish([]value.Object{{Shape: takes, Data: string(c.buffer)}}); err != nil {
		return argument, nil, err
	} else {
		argument = linked[0]
	}
	for i := range c.sources {
		source := &c.sources[i]
		whole, err := judge(c.converters[i].Changes)
		if err != nil {
			return argument, nil, err
		}
		if !whole && source.Where == formula.Own {
			if partial == nil {
				partial = map[string]bool{}
			}
			partial[source.Name] = true
		}
	}
	return argument, partial, nil
}

func (c *call) appendField(s *scope, i int) (err error) {
	source := &c.sources[i]
	var v value.Value
	if source.IsElement {
		v = c.r.Close(s.place)
	} else if source.Name == "" {
		v = s.key(source.Level)
	} else if n := s.input(source.Where, source.Name); n.Failure() != "" {
		return &formula.Failed{Reason: n.Failure()}
	} else if n.Exists() {
		v = c.r.Close(n)
	}
	switch {
	case v.IsZero() && source.Optional:
		c.buffer = append(c.buffer, pack.Nil)
	case v.IsZero():
		err = &formula.MissingError{Name: c.takes.Members[i].Name}
	default:
		c.buffer, err = c.converters[i].Append(c.buffer, v)
	}
	return err
}

// judge refuses an argument that got a default. whole is false if it left
// something out.
func judge(changes []*change.Change) (whole bool, _ error) {
	whole = true
	for _, c := range changes {
		switch {
		case c.Kind == change.FellBack:
			return false, &formula.Error{Msg: "it cannot take " + c.Path.String() + ": " + c.Reason, Mismatch: true}
		case c.Kind == change.Added && c.New.Kind() != shape.Optional:
			return false, &formula.MissingError{Name: c.Path.String(), InMap: strings.HasPrefix(c.Reason, "empty")}
		case c.Kind == change.Dropped:
			whole = false
		}
	}
	return whole, nil
}
