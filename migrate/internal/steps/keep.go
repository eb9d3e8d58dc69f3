package steps

import (
	"errors"
	"slices"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/shape"
)

// keep decides for every element before it removes any.
func (r *Run) keep(scopes []*scope) error {
	keeps, rule := r.keeps, r.step.Keep.String()
	if IsFilter(r.step.Func) {
		keeps, rule = r.newCall().keeps, "func "+r.step.Func.Name
	} else if r.step.Keep == nil {
		return nil
	}
	clear(r.loaded)
	r.trace.readFormulas(r, scopes)
	var gone []*scope
	for _, s := range scopes {
		keep, err := keeps(s)
		switch missing, _ := errors.AsType[*formula.MissingError](err); {
		case r.runner.Exhausted():
			return nil
		case errors.Is(err, ErrNeedsGame):
			return err
		case r.trace != nil && r.step.Keep == nil:
			r.trace.ran(r, "", err)
		case r.trace != nil:
			r.trace.kept(r, s, err)
		case err != nil:
			if c := r.report(s, change.Skipped, "", false); c != nil {
				if c.Old, c.Reason = r.Shown(s.place), r.label+" keeps it, since its formula failed: "+err.Error(); missing != nil {
					c.Reason = r.label + " keeps it, for want of " + missing.Name
				}
				c.New = c.Old
			}
		case !keep && s.parent != nil && s.index != inKeyIndex:
			if c := r.report(s, change.Dropped, "", false); c != nil {
				c.Old, c.Reason = r.Shown(s.place), r.label+" keeps only "+rule
			}
			gone = append(gone, s)
		}
	}
	lists := map[*Node]bool{}
	for _, s := range gone {
		s.place.remove()
		s.parent.touch()
		lists[s.parent.node] = true
	}
	for list := range lists {
		if list.Form == List {
			list.Kids = slices.DeleteFunc(list.Kids, func(kid *Node) bool { return !kid.Exists() })
		}
	}
	return nil
}

// IsFilter reports whether a function decides which elements stay, and sets no fields. f may be nil.
func IsFilter(f *decl.Func) bool { return f != nil && shape.Ref(f.Gives).Shape().Kind == shape.Bool }

func (c *call) keeps(s *scope) (bool, error) {
	result, _, err := c.invoke(s)
	return result.Bool(), err
}

func (r *Run) keeps(s *scope) (bool, error) {
	d, err := r.runner.Run(Parsed(r.step.Keep), s)
	keep, isBool := d.(bool)
	if err == nil && !isBool {
		err = &formula.Error{Msg: "keep needs true or false", Mismatch: true}
	}
	return keep, err
}
