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

// Targets returns the names that a step's formulas or its function set. No step has both.
//
//go:noinline
func Targets(step *decl.Step) []string {
	var members []shape.Member
	if step.Func != nil {
		members = shape.Ref(step.Func.Gives).Shape().Members
	}
	names := make([]string, len(step.Set)+len(members))
	for i := range step.Set {
		names[i] = step.Set[i].Name
	}
	for i := range members {
		names[i] = members[i].Name
	}
	return names
}

// Inputs returns what a step's formulas or its function read.
func Inputs(step *decl.Step) (inputs []formula.Input) {
	for i := range step.Set {
		inputs = addInputs(inputs, Parsed(step.Set[i].Formula).Reads()...)
	}
	if step.Keep != nil {
		inputs = addInputs(inputs, Parsed(step.Keep).Reads()...)
	}
	return addInputs(inputs, FuncInputs(step.Func)...)
}

//go:noinline
func addInputs(inputs []formula.Input, more ...formula.Input) []formula.Input {
	return append(inputs, more...)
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
	r.useInputs(scopes)
	outcomes, call := make([]outcome, len(scopes)*len(targets)), r.newCall()
	for i, s := range scopes {
		own := outcomes[i*len(targets):][:len(targets)]
		for j := range r.step.Set {
			own[j] = r.evaluate(s, &r.step.Set[j])
			if r.runner.Exhausted() {
				return nil
			}
		}
		if call == nil {
			continue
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

func (r *Run) evaluate(s *scope, a *decl.Assignment) outcome {
	d, err := r.runner.Run(Parsed(a.Formula), s)
	if r.notes != nil {
		r.notes.ran(a.Name, err)
	}
	if err != nil {
		return outcome{why: r.setback(s, a.Name, Parsed(a.Formula).Reads(), err)}
	}
	r.reportDiscarded(s, a.Name)
	n := r.newNode()
	if r.become(n, d); n.Dirty && s.parent == nil {
		n.mark().inferred, _ = formula.Infer(d)
	}
	return outcome{result: n}
}

// reportDiscarded reports the values that the last formula gave up where two keys became one.
// Its rule asked for that, so they are no loss.
func (r *Run) reportDiscarded(s *scope, target string) {
	for _, lost := range r.runner.Discarded() {
		where := paths.Path{{Name: target}, {Kind: paths.Item, Name: lost.Key}}
		if c := r.reportAt(s, change.Dropped, where, target+"["+lost.Key, false); c != nil {
			old := new(Node)
			r.become(old, lost.Value)
			r.explain(c, old, fmt.Sprintf(": two keys became %q, and %q keeps the other value", lost.Key, lost.Rule))
		}
	}
}

// setback also marks the inputs of what gave no result: dropping one now loses
// what was to be carried over.
func (r *Run) setback(s *scope, target string, inputs []formula.Input, err error) *setback {
	why := &setback{}
	var wanted string
	if missing, ok := errors.AsType[*formula.MissingError](err); ok && (!r.onSamples || !missing.InMap) {
		why.missing, wanted = missing.Name, r.label+" could not compute "+target+" from it without "+missing.Name
	} else {
		why.failure = r.label + " failed for " + target + ": " + err.Error()
		wanted = why.failure
	}
	r.runner.Spend(len(inputs) + len(wanted)/8)
	for _, in := range inputs {
		if n := s.input(in.Where, in.Name); n.holdsSomething() {
			n.mark().wanted = wanted
		}
	}
	return why
}

// assign gives target number i of the step its outcome.
func (r *Run) assign(s *scope, i int, name string, o outcome) {
	old := r.field(s.node, name)
	switch {
	case o.why == nil:
	case o.why.partial:
		if r.notes != nil {
			r.notes.readPart(name)
		}
		if c := r.report(s, change.Dropped, name, true); c != nil {
			r.explain(c, old, " replaces it, and "+r.step.Func.Name+" read only a part of it")
		}
	case o.why.missing != "":
		if c := r.report(s, change.Skipped, name, false); c != nil {
			r.explain(c, old, " needs "+o.why.missing+", which is not in the save")
		}
		return
	default:
		failed := old
		if !old.Exists() {
			failed = &Node{Name: name}
			s.node.put(failed)
		}
		r.traceResult(failed, old, i)
		if pointedTo := r.storage(failed); pointedTo != nil {
			pointedTo.mark().failure = o.why.failure
		}
		failed.mark().failure = o.why.failure
		s.touch()
		return
	}
	n := o.result
	n.Name = name
	if s.parent == nil || !r.unchanged(old, n) {
		if c := r.report(s, change.Computed, name, false); c != nil {
			r.explain(c, old, ": "+r.source(i))
			c.New = r.Shown(n)
		}
	}
	if was := old.read(); was.wanted != "" || was.undeclared {
		m := n.mark()
		m.wanted, m.undeclared = was.wanted, was.undeclared
	}
	if goType := old.goType(); goType != "" {
		n.mark().goType = goType
	}
	existed := old.Exists()
	if existed && n.Computed && n.Value.Kind() == shape.String {
		if of := old.storedShape(); hasNamedValues(of) && of.Type == shape.Other {
			n.mark().storedShape = of // so that a later like still finds it
		}
	}
	r.traceResult(n, old, i)
	if existed && r.step.Func != nil {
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
	if !old.Exists() || old.Failure() != "" || r.onSamples {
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
