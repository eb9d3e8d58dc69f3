package migrate

import (
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/paths"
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
	for _, g := range gone {
		heir := heirs[g.ins[0]][g.field]
		if named := g.node.Traced().Named; named > 0 && c.steps[named-1].Version > c.latest {
			c.add(named, c.leadsNowhere(g, named-1, heir))
		} else {
			c.add(0, c.removed(s, g, heir, homes, news[g.ins[0]]))
		}
	}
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

func (c *checker) removed(s *survey, g *group, heir heir, homes homes, added []decl.Variable) Finding {
	f := c.findingAt(RuleRemoved, g.Path)
	f.step = c.newStep(g.in)
	f.Message = fmt.Sprintf("%v is in saves of version %d but is no longer declared, so its value would be lost; ", g, s.release.Version())
	switch in, moves := homes.find(g); {
	case g.Key:
		f.step, f.Message = nil, f.Message+`it is part of a map's keys, so rebuild the map with "set"`
	case len(moves) > 0 && (heir.Name == "" || heir.doubtful):
		f.step.In, f.step.Move = in, moves
		f.Message += "was it moved?"
	case heir.Name == "":
		f.Message += `drop it if that is meant, or else carry it over with "rename" or "set"`
		f.step.Drop = []string{g.field}
		// Beside a new field of its type it may have been renamed, and a drop must not be pasted unread.
		if g.in != "" {
			old := s.oldVariable(g)
			f.Doubtful = slices.ContainsFunc(added, func(v decl.Variable) bool { return sameKind(old, v) })
		}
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
