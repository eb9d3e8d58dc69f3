package steps

import (
	"errors"
	"fmt"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/diff"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Parsed returns the formula behind a declared one.
func Parsed(f *decl.Formula) *formula.Formula { return (*formula.Formula)(f) }

// Targets returns the names that a step's formulas or its function set.
func Targets(step decl.Step) (names []string) {
	for _, a := range step.Set {
		names = append(names, a.Name)
	}
	if step.Func != nil {
		for _, m := range shape.Ref(step.Func.Gives).Shape().Members {
			names = append(names, m.Name)
		}
	}
	return names
}

// Inputs returns what a step's formulas or its function read.
func Inputs(step decl.Step) (inputs []formula.Input) {
	for _, a := range step.Set {
		inputs = append(inputs, Parsed(a.Formula).Reads()...)
	}
	if step.Keep != nil {
		inputs = append(inputs, Parsed(step.Keep).Reads()...)
	}
	return append(inputs, FuncInputs(step.Func)...)
}

// outcome is what one target of one scope is to get: a result, or a reason why not.
type outcome struct {
	result *Node
	why    *setback
}

// setback is a formula that was skipped or that failed, or a value that a
// function replaces although it read only a part.
type setback struct {
	missing, failure string
	partial          bool
}

// compute runs every formula, and marks its inputs, before any target changes.
func (r *Run) compute(scopes []*scope) error {
	targets := Targets(r.step)
	if len(targets) == 0 && (r.step.Func == nil || IsFilter(r.step.Func)) {
		return nil
	}
	if r.runner.Spend(len(scopes) * len(targets)); r.runner.Exhausted() {
		return nil
	}
	clear(r.loaded)
	r.trace.readFormulas(r, scopes)
	outcomes, call := make([]outcome, len(scopes)*len(targets)), r.newCall()
	for i, s := range scopes {
		own := outcomes[i*len(targets):][:len(targets)]
		for j, a := range r.step.Set {
			if own[j] = r.evaluate(s, a); r.runner.Exhausted() {
				return nil
			}
		}
		if err := call.run(s, own); err != nil || r.runner.Exhausted() {
			return err
		}
	}
	for i, o := range outcomes {
		r.assign(scopes[i/len(targets)], i%len(targets), targets[i%len(targets)], o)
	}
	return nil
}

func (r *Run) evaluate(s *scope, a decl.Assignment) outcome {
	d, err := r.runner.Run(Parsed(a.Formula), s)
	r.trace.ran(r, a.Name, err)
	if err != nil {
		return outcome{why: r.setback(s, a.Name, Parsed(a.Formula).Reads(), err)}
	}
	r.reportDiscarded(s, a.Name)
	n := &r.nodes.take(1)[0]
	if r.become(n, d); n.Dirty && s.parent == nil {
		n.mark().inferred, _ = formula.Infer(d)
	}
	return outcome{result: n}
}

// reportDiscarded reports the values that the last formula gave up where two keys became one.
// Its rule asked for that, so they are no loss.
func (r *Run) reportDiscarded(s *scope, target string) {
	for _, lost := range r.runner.Discarded() {
		where := paths.Of(target).With(paths.Segment{Kind: paths.Item, Name: lost.Key})
		if c := r.reportAt(s, change.Dropped, where, target+"["+lost.Key, false); c != nil {
			old := new(Node)
			r.become(old, lost.Value)
			c.Old, c.Reason = r.Shown(old), fmt.Sprintf("%s: two keys became %q, and %q keeps the other value", r.label, lost.Key, lost.Rule)
		}
	}
}

// setback also marks the inputs of what gave no result: dropping one now loses
// what was to be carried over.
func (r *Run) setback(s *scope, target string, inputs []formula.Input, err error) *setback {
	why := &setback{}
	var wanted string
	if missing, ok := errors.AsType[*formula.MissingError](err); ok && (r.trace == nil || !missing.InMap) {
		why.missing, wanted = missing.Name, r.label+" could not compute "+target+" from it without "+missing.Name
	} else {
		why.failure = r.label + " failed for " + target + ": " + err.Error()
		wanted = why.failure
	}
	r.runner.Spend(len(inputs) + len(wanted)/8)
	for _, in := range inputs {
		if n := s.input(in.Where, in.Name); n.Exists() && (n.Dirty || n.Failure() != "" || !n.Value.Inner().IsZero()) {
			n.mark().wanted = wanted
		}
	}
	return why
}

func (r *Run) assign(s *scope, i int, name string, o outcome) {
	old := r.field(s.node, name)
	switch {
	case o.why == nil:
	case o.why.partial:
		r.trace.fault(r, "", "replaces "+name+", of which it reads only a part")
		if c := r.report(s, change.Dropped, name, true); c != nil {
			c.Old, c.Reason = r.Shown(old), r.label+" replaces it, and "+r.step.Func.Name+" read only a part of it"
		}
	case o.why.missing != "":
		if c := r.report(s, change.Skipped, name, false); c != nil {
			c.Old, c.Reason = r.Shown(old), r.label+" needs "+o.why.missing+", which is not in the save"
			c.New = c.Old
		}
		return
	default:
		was := old
		if !old.Exists() {
			old = &Node{Name: name}
			s.node.put(old)
		}
		r.trace.computed(r, old, was, i)
		if pointedTo := r.storage(old); pointedTo != nil {
			pointedTo.mark().failure = o.why.failure
		}
		old.mark().failure = o.why.failure
		s.touch()
		return
	}
	n := o.result
	if n.Name = name; s.parent == nil || !r.unchanged(old, n) {
		if c := r.report(s, change.Computed, name, false); c != nil {
			c.Old, c.New, c.Reason = r.Shown(old), r.Shown(n), r.label+": "+r.source(i)
		}
	}
	if was := old.read(); was.wanted != "" || was.undeclared {
		n.mark().wanted, n.mark().undeclared = was.wanted, was.undeclared
	}
	if goType := old.goType(); goType != "" {
		n.mark().goType = goType
	}
	if old.Exists() && n.Computed && n.Value.Kind() == shape.String && hasNamedValues(old.storedShape()) && old.storedShape().Type == shape.Other {
		n.mark().storedShape = old.storedShape() // so that a later like still finds it
	}
	r.trace.computed(r, n, old, i)
	if r.step.Func != nil && old.Exists() {
		r.noteReplaced(s, old)
	}
	if pointedTo := r.storage(old); pointedTo != nil && r.storage(n) == nil {
		// Pointers to this field see its new value, as they would in Go.
		*pointedTo, *n = *n, Node{Name: name, Value: old.Value, marks: n.marks}
		pointedTo.marks, n.mark().inferred = nil, value.Value{}
	}
	s.node.put(n)
	s.touch()
}

func (r *Run) source(i int) string {
	if r.step.Func != nil {
		return "func " + r.step.Func.Name
	}
	return r.step.Set[i].Formula.String()
}

func (r *Run) unchanged(old, now *Node) bool {
	if !old.Exists() || old.Failure() != "" || r.trace != nil {
		return false
	}
	if s := old.Value.Shape(); s == now.Value.Shape() && !old.Dirty && s.Kind.IsScalar() && old.Value.Objects() == nil {
		return old.Value.Equal(now.Value)
	}
	before, after := r.Shown(old), r.Shown(now)
	if before.Objects() != nil || after.Objects() != nil {
		return before == after // comparing what they lead to would take the whole save each time
	}
	return diff.Same(before, after)
}
