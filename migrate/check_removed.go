package migrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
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
			v.Position = c.findingAt("", g.path).Position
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
	v, origin := asVariable(g.field, g.From), g.path
	if g.node != nil {
		origin = g.node.Traced().Origin
	}
	if names, _ := paths.Parse(origin); len(names) == 1 {
		old, _ := s.release.Lookup(names[0])
		v.Default, v.Description = old.Default, old.Description
	}
	return v
}

func (c *checker) replaced(s *survey, r steps.Replacement) {
	step, verb, to := c.steps[r.Step], "renames", paths.Join(r.To)
	fix := c.edit(r.Step)
	fix.Rename, fix.Drop = names{r.To: "old_" + r.To}, []string{"old_" + r.To}
	if slices.Contains(step.Move, r.Rename) {
		aside := "old_" + placeOf(r.To).field
		verb, to, fix.Rename, fix.Move, fix.Drop = "moves", r.To, nil, names{r.To: paths.Join(aside)}, []string{aside}
	}
	f := c.findingAt(RuleRemoved, paths.Extend(r.In, to))
	f.Position, f.step = r.Position, fix
	f.Message = fmt.Sprintf("step %d %s %s onto %s, and so replaces the value that %[4]s has in saves of version %d",
		step.Version, verb, r.From, r.To, s.release.Version())
	c.add(r.Step+1, f)
}

func (c *checker) removed(s *survey, g *group, heir heir, homes homes, added []decl.Variable) Finding {
	f := c.findingAt(RuleRemoved, g.path)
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
		f.step.Set, f.step.Drop = names{heir.Name: reference(g.field) + " * FACTOR"}, []string{g.field}
	default:
		f.Position, f.Doubtful = heir.Position, heir.doubtful
		f.Message += "was it renamed to " + heir.Name + "?"
		f.step.Rename = names{g.field: heir.Name}
	}
	return f
}

// leadsNowhere is for a name that step number i gave, and that is not declared.
func (c *checker) leadsNowhere(g *group, i int, heir heir) Finding {
	step, f := c.steps[i], c.findingAt(RuleStepUnknownName, g.path)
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

// homes lists the fields that an update adds, by their container, name and shape,
// in order to suggest where a removed one has moved.
type homes map[home][]string

type home struct {
	within, name, shape string
}

// homesOf returns the element that a path is in, the rest of the path, and the
// ways to know it: by its last name, and by all of them, as "stats.gold" is Stats.Gold.
func homesOf(path string, s *shape.Shape) (within, rest string, all [2]home) {
	pattern, start := patternOf(path), 0
	for i, segment := range pattern {
		if segment.Kind != paths.One {
			start = i + 1
		}
	}
	within, rest = pattern[:start].String(), pattern[start:].String()
	kind := content(s).Stored.String()
	return within, rest, [2]home{{within, "all " + string(letters(rest)), kind}, {within, string(letters(pattern[len(pattern)-1].Name)), kind}}
}

// eachField calls visit for a place and, unless that returns false, for its fields.
func eachField(path string, s *shape.Shape, depth int, visit func(path string, s *shape.Shape) bool) {
	if s == nil || !visit(path, s) || content(s).Kind != shape.Record || depth == 0 {
		return
	}
	for _, m := range content(s).Members {
		eachField(value.PathToField(path, m.Name), m.Shape, depth-1, visit)
	}
}

const moveDepth = 3

func newHomes(added []*group) homes {
	h := homes{}
	for _, g := range added {
		for _, path := range g.all {
			eachField(path, g.To, moveDepth, func(path string, s *shape.Shape) bool {
				_, rest, all := homesOf(path, s)
				h[all[0]], h[all[1]] = append(h[all[0]], rest), append(h[all[1]], rest)
				return len(h) < maxPairs
			})
		}
	}
	return h
}

// find returns the moves that give a field that is gone, or its own fields, the
// only new place of the same name and type. A place is given once.
func (h homes) find(g *group) (in string, moves names) {
	moves = names{}
	eachField(g.path, g.From, moveDepth, func(path string, s *shape.Shape) bool {
		_, from, all := homesOf(path, s)
		for _, key := range all {
			if to := h[key]; len(to) == 1 && placeOf(to[0]).in != placeOf(from).in {
				moves[from] = to[0]
				_, _, taken := homesOf(paths.Extend(key.within, to[0]), s)
				delete(h, taken[0])
				delete(h, taken[1])
				return false
			}
		}
		return true
	})
	if len(moves) == 0 {
		return "", nil
	}
	// The same record may be stored in other places, which need the same move.
	_, first, _ := homesOf(g.path, g.From)
	var ins []string
	for _, path := range g.all {
		if within, rest, _ := homesOf(path, g.From); rest == first {
			ins = append(ins, within)
		}
	}
	return strings.Join(ins, " | "), moves
}
