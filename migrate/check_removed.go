package migrate

import (
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/migrate/internal/steps"
)

// checkRemoved finds the values that a save of one release has no place for.
func (c *checker) checkRemoved(s *survey) {
	for _, r := range s.Replaced {
		c.replaced(s, r)
	}
	gone, added := groups(s.risks, convert.FieldDropped), groups(s.risks, convert.FieldAdded)
	olds, news := map[string][]decl.Variable{}, map[string][]decl.Variable{}
	for _, g := range gone {
		olds[g.ins[0]] = append(olds[g.ins[0]], s.oldVariable(g))
	}
	for _, g := range added {
		v, declared := c.current.Lookup(g.field)
		if g.in != "" || !declared {
			v = asVariable(g.field, g.To)
			v.Position = c.findingAt("", g.Path).Position
		}
		for _, in := range g.ins {
			news[in] = append(news[in], v)
		}
	}
	heirs, homes := map[string]map[string]heir{}, newHomes(added)
	for in := range olds {
		heirs[in] = findHeirs(olds[in], news[in])
	}
	// The moves that keep a name are found first, so that no guess takes their places.
	moves := map[*group]*draft{}
	for _, g := range gone {
		if heir := heirs[g.ins[0]][g.field]; heir.Name == "" || heir.doubtful && !isSameRecord(g, heir) {
			moves[g] = c.newStep("")
			moves[g].In, moves[g].Move = homes.find(g)
		}
	}
	for _, g := range gone {
		heir := heirs[g.ins[0]][g.field]
		if named := g.node.Traced().Named; named > 0 && c.steps[named-1].Version > c.latest {
			c.add(named, c.leadsNowhere(g, named-1, heir))
		} else {
			c.add(0, c.removed(s, g, heir, homes, moves[g]))
		}
	}
}

// isSameRecord reports whether a record that is gone and its heir have the same fields.
func isSameRecord(g *group, heir heir) bool {
	return g.From != nil && g.From.Content().Kind == shape.Record && g.From.Stored == shape.Ref(heir.Shape).Shape()
}

func (s *survey) oldVariable(g *group) decl.Variable {
	v, origin := asVariable(g.field, g.From), g.Path
	if g.node != nil {
		origin = g.node.Traced().Origin
	}
	if len(origin) == 1 {
		old, _ := s.release.Lookup(origin[0].Name)
		v.Default, v.Description = old.Default, old.Description
	}
	return v
}

func (c *checker) replaced(s *survey, r steps.Replacement) {
	step, verb, to := c.steps[r.Step], "renames", paths.Of(r.To)
	fix := c.edit(r.Step)
	fix.Rename, fix.Drop = names{r.To: "old_" + r.To}, []string{"old_" + r.To}
	if slices.Contains(step.Move, r.Rename) {
		verb = "moves"
		to, _ = paths.ParsePath(r.To) // the declarations have been checked
		aside := "old_" + to[len(to)-1].Name
		fix.Rename, fix.Move, fix.Drop = nil, names{r.To: paths.Of(aside).String()}, []string{aside}
	}
	f := c.findingAt(RuleRemoved, r.In.With(to...))
	f.Position, f.step = r.Position, fix
	f.Message = fmt.Sprintf("step %d %s %s onto %s, and so replaces the value that %[4]s has in saves of version %d",
		step.Version, verb, r.From, r.To, s.release.Version())
	c.add(r.Step+1, f)
}

func (c *checker) removed(s *survey, g *group, heir heir, homes homes, move *draft) Finding {
	f := c.findingAt(RuleRemoved, g.Path)
	f.step = c.newStep(g.in)
	f.Message = fmt.Sprintf("%v is in saves of version %d but is no longer declared, so its value would be lost; ", g, s.release.Version())
	if heir.Name == "" && len(move.Move) == 0 {
		move.In, move.Move = homes.guess(g)
		f.Doubtful = move.Move != nil
	}
	switch {
	case g.Key:
		f.step, f.Message = nil, f.Message+`it is part of a map's keys, so rebuild the map with "set"`
	case move != nil && len(move.Move) > 0:
		f.step = move
		f.Message += "was it moved?"
	case heir.Name == "":
		f.Message += `drop it if that is meant, or else carry it over with "rename" or "set"`
		f.step.Drop = []string{g.field}
	case heir.newUnits:
		f.Position = heir.Position
		f.Message += fmt.Sprintf("if %s is the same thing in other units (the default was %v and is %v), write the factor in place of FACTOR",
			heir.Name, s.oldVariable(g).Default, heir.Default)
		// FACTOR does not parse, so a guess cannot ship unread.
		f.step.Set, f.step.Drop = names{heir.Name: formula.Reference(g.field) + " * FACTOR"}, []string{g.field}
	default:
		f.Position, f.Doubtful = heir.Position, heir.doubtful
		f.Message += "was it renamed to " + heir.Name + "?"
		f.step.Rename = names{g.field: heir.Name}
	}
	return f
}

// leadsNowhere is for a name that step number i gave, and that is not declared.
func (c *checker) leadsNowhere(g *group, i int, heir heir) Finding {
	step, f := c.steps[i], c.findingAt(RuleStepUnknownName, g.Path)
	f.Position, f.step = g.node.Traced().Position, c.newStep(g.in)
	f.step.Drop = []string{g.field}
	f.Message = fmt.Sprintf("step %d writes %v, which is not declared and which no step renames or drops afterwards", step.Version, g)
	if heir.Name == "" {
		return f
	}
	f.Doubtful = heir.doubtful && nameLikeness(g.field, heir.Name) < alike
	f.Message += "; did you mean " + heir.Name + "?"
	fix := c.edit(i)
	if r := slices.IndexFunc(step.Rename, func(r decl.Rename) bool { return r.To == g.field }); r >= 0 {
		fix.Rename, f.step = names{step.Rename[r].From: heir.Name}, fix
	} else if source, ok := step.Spec().Set[g.field]; ok {
		fix.Set, fix.unset, f.step = names{heir.Name: source}, g.field, fix
	} else if g.in != "" || len(step.Move) > 0 || step.Func != nil {
		f.step = nil
	}
	return f
}
