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
	argument     []byte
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
	partial, err := c.gather(s)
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
		if out, err = f.Call(coerce.Value(value.Packed(c.takes, string(c.argument)))); err == nil && value.Value(out).Shape() != c.gives.Stored {
			err = fmt.Errorf("it gave %s, which is not what it declares", value.Value(out).Describe())
		}
		result = value.Value(out)
	}
	if err != nil {
		why := r.setback(s, "func "+f.Name, FuncInputs(f), err)
		for i := range outcomes {
			outcomes[i].why = why
		}
		return nil
	}
	r.runner.Spend((len(c.argument) + result.Size()) / 8)
	_, data := pack.Len(result.Packed())
	for i, m := range c.gives.Members {
		outcomes[i].result = &r.nodes.take(1)[0]
		if outcomes[i].result.Value, data = value.Read(m.Shape, data); partial[m.Name] {
			outcomes[i].why = &setback{partial: true}
		}
	}
	return nil
}

// gather packs the argument. partial has the scope's own fields of which the
// argument holds only a part.
func (c *call) gather(s *scope) (partial map[string]bool, err error) {
	c.argument = pack.AppendList(c.argument[:0], len(c.sources))
	for i, source := range c.sources {
		v := s.key(source.Level)
		if source.Name != "" {
			v = value.Value{}
			if n := s.input(source.Where, source.Name); n.Failure() != "" {
				return nil, &formula.Failed{Reason: n.Failure()}
			} else if n.Exists() {
				v = c.r.Close(n)
			}
		}
		switch converter := &c.converters[i]; {
		case v.IsZero() && source.Optional:
			c.argument = append(c.argument, pack.Nil)
		case v.IsZero():
			return nil, &formula.MissingError{Name: c.takes.Members[i].Name}
		default:
			converter.Changes = converter.Changes[:0]
			if c.argument, err = converter.Append(c.argument, v); err != nil {
				return nil, err
			}
			whole, err := judge(converter.Changes)
			if err != nil {
				return nil, err
			}
			if !whole && source.Where == formula.Own {
				if partial == nil {
					partial = map[string]bool{}
				}
				partial[source.Name] = true
			}
		}
	}
	return partial, nil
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
