package steps

import (
	"errors"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/shape"
)

// keep decides for every element before it removes any.
func (r *Run) keep(scopes []*scope) error {
	var filter *call
	rule := r.step.Keep.String()
	if IsFilter(r.step.Func) {
		filter, rule = r.newCall(), "func "+r.step.Func.Name
	} else if r.step.Keep == nil {
		return nil
	}
	clear(r.loaded)
	r.useInputs(scopes)
	var gone []*scope
	for _, s := range scopes {
		keep, err := r.keeps(s, filter)
		switch {
		case r.runner.Exhausted():
			return nil
		case errors.Is(err, ErrNeedsGame):
			return err
		case r.notes != nil:
			r.notes.kept(s, err)
		case r.onSamples:
		case err != nil:
			if c := r.report(s, change.Skipped, "", false); c != nil {
				why := "since its formula failed: " + err.Error()
				if missing, ok := errors.AsType[*formula.MissingError](err); ok {
					why = "for want of " + missing.Name
				}
				r.explain(c, s.place, " keeps it, "+why)
			}
		case !keep && s.parent != nil && s.index != inKeyIndex:
			if c := r.report(s, change.Dropped, "", false); c != nil {
				r.explain(c, s.place, " keeps only "+rule)
			}
			addScope(&gone, s)
		}
	}
	lists := map[*Node]bool{}
	for _, s := range gone {
		s.place.remove()
		s.parent.touch()
		lists[s.parent.node] = true
	}
	for list := range lists {
		if list.Form != List {
			continue
		}
		kids := list.Kids
		list.Kids = kids[:0]
		for _, kid := range kids {
			if kid.Exists() {
				addNode(&list.Kids, kid)
			}
		}
		clear(kids[len(list.Kids):])
	}
	return nil
}

// IsFilter reports whether a function decides which elements stay, and sets no fields. f may be nil.
func IsFilter(f *decl.Func) bool { return f != nil && shape.Ref(f.Gives).Shape().Kind == shape.Bool }

// keeps asks the step's function about an element, or its formula if filter is nil.
func (r *Run) keeps(s *scope, filter *call) (bool, error) {
	if filter != nil {
		result, _, err := filter.invoke(s)
		return result.Bool(), err
	}
	d, err := r.runner.Run(Parsed(r.step.Keep), s)
	keep, isBool := d.(bool)
	if err == nil && !isBool {
		err = &formula.Error{Msg: "keep needs true or false", Mismatch: true}
	}
	return keep, err
}
