package steps

import (
	"errors"
	"fmt"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/convert"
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
}

func sources(f *decl.Func) (all []formula.Source) {
	for _, m := range shape.Ref(f.Takes).Shape().Members {
		source, _ := formula.ParseSource(m.Name, f.From[m.Name]) // the declarations have been checked
		source.Optional = m.Shape.Kind == shape.Optional
		all = append(all, source)
	}
	return all
}

// FuncInputs returns the fields that a function reads. f may be nil.
func FuncInputs(f *decl.Func) (inputs []formula.Input) {
	if f == nil {
		return nil
	}
	for _, source := range sources(f) {
		if source.Name != "" {
			inputs = append(inputs, source.Input)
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
	for _, m := range c.takes.Members {
		c.converters = append(c.converters, convert.Converter{Path: paths.Of(m.Name), To: m.Shape, Itemize: true, Embedded: &r.Embedded})
	}
	return c
}

// run fills in one outcome for each field of the function's result.
func (c *call) run(s *scope, outcomes []outcome) error {
	if c == nil {
		return nil
	}
	r, f := c.r, c.r.step.Func
	argument, partial, err := c.gather(s)
	r.trace.ran(r, "", err)
	var result value.Value
	switch {
	case err != nil:
	case r.trace != nil:
		result = r.trace.sample(c.gives, f.Name)
	case f.Call == nil:
		return fmt.Errorf("%w: %s runs the Go function %s; load the save in the game, or build the game's own savetool, "+
			"whose main function is cli.Main(schema)", ErrNeedsGame, r.label, f.Name)
	default:
		var out coerce.Value
		if out, err = f.Call(coerce.Value(argument)); err == nil && value.Value(out).Shape() != c.gives.Stored {
			err = fmt.Errorf("it gave %s, which is not what it declares", value.Value(out).Describe())
		}
		result = r.Objects.Adopt(value.Value(out))
	}
	if err != nil {
		why := r.setback(s, "func "+f.Name, FuncInputs(f), err)
		for i := range outcomes {
			outcomes[i].why = why
		}
		return nil
	}
	r.runner.Spend((argument.Size() + argument.Objects().Size() + result.Size()) / 8)
	for name, field := range result.Items() {
		outcomes[0].result = &r.nodes.take(1)[0]
		outcomes[0].result.Value = field
		if partial[name.Text()] {
			outcomes[0].why = &setback{partial: true}
		}
		outcomes = outcomes[1:]
	}
	return nil
}

// gather packs the argument, which has a copy of each object that it leads to. partial has
// the scope's own fields of which the argument holds only a part.
func (c *call) gather(s *scope) (argument value.Value, partial map[string]bool, err error) {
	var graph *convert.Graph
	if c.r.Objects.Len() > 0 {
		graph = c.r.NewGraph()
	}
	c.buffer = pack.AppendList(c.buffer[:0], len(c.sources))
	for i := range c.sources {
		c.converters[i].Changes, c.converters[i].Graph = c.converters[i].Changes[:0], graph
		if err := c.appendField(s, i); err != nil {
			return argument, nil, err
		}
	}
	if graph == nil {
		argument = value.Packed(c.takes, string(c.buffer))
	} else if linked, err := graph.Finish([]value.Object{{Shape: c.takes, Data: string(c.buffer)}}); err != nil {
		return argument, nil, err
	} else {
		argument = linked[0]
	}
	for i, source := range c.sources {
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
	source := c.sources[i]
	var v value.Value
	if source.Name == "" {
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
