package migrate

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// checkRetyped finds the saved values that may not fit their new shape.
func (c *checker) checkRetyped(s *survey) {
	flat := map[string][2]coerce.Type{}
	for _, pair := range s.kept {
		if old, now := pair[0], pair[1]; old.Type != now.Type && old.Type != coerce.Other && now.Type != coerce.Other {
			flat[now.Name] = [2]coerce.Type{old.Type, now.Type}
		}
	}
	for _, g := range groups(s.risks, convert.MayNotFit, convert.TooLong, convert.KeysCollide) {
		f := c.findingAt(RuleRetypeLoses, g.Path)
		from, to, what := fmt.Sprint(g.From), fmt.Sprint(g.To), "the type of "
		f.Example = coerce.Value(g.Example)
		fitted, verb := fitting(g)
		if types, ok := flat[f.Name]; ok {
			// These fit whole or not at all, so the finding is about the variable.
			from, to, f.Path, f.Example = types[0].String(), types[1].String(), "", wholeExample(types[0], g.Example)
			g.all = g.all[:1]
			if g.depth > 0 {
				g.Path, g.To = g.Path[:1], shapeOfType(types[1])
			}
		} else if g.From == nil {
			from = "record"
		} else if g.Key {
			what = "the type of the keys of "
		}
		loss := "some saved values would fall back to the default"
		switch {
		case g.Cause == convert.TooLong:
			loss = fmt.Sprintf("elements after the first %d would be lost", g.To.Len)
		case g.Cause == convert.KeysCollide:
			loss = "two keys could become one"
		case g.Key:
			loss = "some entries could be lost"
		case !f.Example.IsZero():
			loss = fmt.Sprintf("a saved %v would fall back to the default", f.Example)
		}
		source, advice := formula.Reference(g.field), "write a formula that converts it, or paste this one as it is to accept that"
		if fitted != "" {
			source, advice = forEach(source, g.depth, fitted), "this formula "+verb+" it instead"
		}
		f.Message = fmt.Sprintf("%s%v was %s in version %d and is now %s, so %s; %s", what, g, from, s.release.Version(), to, loss, advice)
		f.step = c.newStep(g.in)
		f.step.Set = names{g.field: source}
		c.add(0, f)
	}
	for _, g := range groups(s.risks, convert.MemberGone) {
		c.add(0, c.membersGone(g, s.release.Version()))
	}
}

func shapeOfType(t coerce.Type) *shape.Shape { return shape.Ref(t.Shape()).Shape() }

// wholeExample returns a value of type t that holds the scalar v, or any if v is absent.
func wholeExample(t coerce.Type, v value.Value) coerce.Value {
	if v.IsZero() {
		v = convert.Hardest(shapeOfType(t.Elem()))[0]
	}
	held := coerce.Value(v).Any()
	if t.IsList() {
		held = []any{held}
	} else if t.IsMap() {
		held = map[string]any{"key": held}
	}
	whole, _ := coerce.To(t, held) // v is of the element's type
	return whole
}

func isDeep(segment paths.Segment) bool { return segment.Kind == paths.Deep }

// forEach returns a formula that applies another, which calls its subject #, to each
// value that is some lists or maps deep in subject.
func forEach(subject string, depth int, body string) string {
	if depth == 0 {
		return strings.ReplaceAll(body, "#", subject)
	}
	return "map(" + subject + ", " + strings.Repeat("map(#, ", depth-1) + body + strings.Repeat(")", depth)
}

// fitting returns the formula that keeps as much of # as fits, and what that does, or "".
func fitting(g *group) (source, verb string) {
	switch from, to := g.From, g.To; {
	case g.Key, slices.ContainsFunc(g.Path[len(g.Path)-g.depth:], isDeep):
		return "", ""
	case g.Cause == convert.TooLong:
		return fmt.Sprintf("#[:%d]", to.Len), "cuts"
	case from != nil && from.Kind.IsInt() && to.Kind.IsInt() && from.Kind != shape.Uint64:
		return clamping(to, "#"), "clamps"
	}
	if g.From != nil && g.From.Kind.IsFloat() && g.To.GoType == reflect.TypeFor[time.Duration]() {
		return "round(# * 1000000000)", "takes it as seconds and converts"
	}
	return rounding(g.From, g.To, "#"), "rounds"
}

func clamping(to *shape.Shape, source string) string {
	least, greatest := to.Kind.Range()
	if to.Kind == shape.Uint64 {
		return "max(" + source + ", 0)"
	}
	return fmt.Sprintf("clamp(%s, %d, %d)", source, least, greatest)
}

// rounding returns the formula that makes a float fit, or "".
func rounding(from, to *shape.Shape, source string) string {
	switch {
	case from == nil || !from.Kind.IsFloat():
	case to.Kind == shape.Int:
		return "round(" + source + ")"
	case to.Kind.IsInt():
		return clamping(to, "round("+source+")")
	case to.Kind == shape.Float32:
		return "float32(" + source + ")"
	}
	return ""
}

func (c *checker) membersGone(g *group, release int) Finding {
	f := c.findingAt(RuleMemberRemoved, g.Path)
	f.Message = fmt.Sprintf(`%v can hold "%s" in saves of version %d, which is no longer declared, so such values would be lost; `,
		g, strings.Join(g.members, `" or "`), release)
	heirs, orphans, isGuess := memberHeirs(g)
	advice, inside := "was it renamed?", joinPatterns(g.all, " | ")
	if len(orphans) > 0 {
		advice = "remove them if that is meant, or else give them another"
	}
	f.step = c.newStep(inside)
	isUnion := g.To.Kind == shape.Union
	f.Doubtful = isGuess
	holder := c.declaredAt(g.Path[:max(1, len(g.Path)-1)])
	inArray := holder != nil && holder.Kind == shape.Array // where removing an element would shift the rest
	switch {
	case g.Key && c.declaredAt(g.Path) == nil:
		f.step, advice = nil, `it is part of a map's keys, so rebuild the map with "set"`
	case g.depth > 0 && !g.Key && !inArray && len(orphans) > 0:
		var tests []string
		for _, name := range orphans {
			if tests = append(tests, "# != "+strconv.Quote(name)); isUnion {
				tests[len(tests)-1] = strconv.Quote(name) + " not in #"
			}
		}
		f.step.Keep = strings.Join(tests, " && ")
	case g.Key || isUnion:
		f.step.Rename, f.step.Drop = heirs, orphans
	case slices.ContainsFunc(g.Path[len(g.Path)-g.depth:], isDeep):
		f.step = nil
	default:
		subject, source := formula.Reference(g.field), ""
		if g.depth > 0 {
			subject = "#"
		}
		for _, name := range g.members {
			heir := "MEMBER" // which does not parse, so it cannot ship unread
			if heirs[name] != "" {
				heir = strconv.Quote(heirs[name])
			}
			source += fmt.Sprintf("%s == %q ? %s : ", subject, name, heir)
		}
		source += subject
		if g.depth > 0 {
			source = forEach(formula.Reference(g.field), g.depth, source)
		}
		f.step.In, f.step.Set = g.in, names{g.field: source}
		if len(orphans) > 0 {
			advice = "write what they become in place of MEMBER"
		}
	}
	f.Message += advice
	return f
}

// memberHeirs gives each member that is gone a new one, while there are any: one with
// nearly its name, else one with its number or its shape, else any other. It is a
// guess unless it has the name or, in an enum, the number.
func memberHeirs(g *group) (heirs names, orphans []string, isGuess bool) {
	heirs = names{}
	var left []shape.Member
	for _, m := range g.To.Members {
		if g.From != nil && g.From.Find(m.Name) < 0 {
			left = append(left, m)
		}
	}
	pair := func(isSure bool, fits func(old, now shape.Member) bool) {
		for _, name := range g.members {
			old := shape.Member{Name: name, Number: -1}
			if g.From != nil && g.From.Find(name) >= 0 {
				old = g.From.Members[g.From.Find(name)]
			}
			if i := slices.IndexFunc(left, func(now shape.Member) bool { return fits(old, now) }); i >= 0 && heirs[name] == "" {
				heirs[name], isGuess = left[i].Name, isGuess || !isSure
				left = slices.Delete(left, i, i+1)
			}
		}
	}
	pair(true, func(old, now shape.Member) bool { return nameLikeness(old.Name, now.Name) >= sure })
	pair(true, func(old, now shape.Member) bool { return now.Shape == nil && old.Number == now.Number })
	pair(false, func(old, now shape.Member) bool { return old.Shape != nil && old.Shape.Stored == now.Shape.Stored })
	pair(false, func(_, _ shape.Member) bool { return true })
	orphans = slices.DeleteFunc(slices.Clone(g.members), func(name string) bool { return heirs[name] != "" })
	return heirs, orphans, isGuess
}

// checkNumbering notes members with new numbers. That is an error where some
// release stored the numbers alone, which would now mean other members.
func (c *checker) checkNumbering(surveys []*survey) {
	plain := map[string]int{}
	for _, s := range surveys {
		for _, r := range s.risks {
			if r.Cause == convert.IntToEnum {
				plain[r.Path.String()] = s.release.Version()
			}
		}
	}
	for _, s := range surveys {
		for _, g := range groups(s.risks, convert.Renumbered) {
			f := c.findingAt(RuleRenumbered, g.Path)
			f.Message = fmt.Sprintf("in %v, %q has another number than in version %d; ", g, g.Member, s.release.Version())
			if i := slices.IndexFunc(g.all, func(path paths.Pattern) bool { return plain[path.String()] != 0 }); i >= 0 {
				f.Message += fmt.Sprintf("saves of version %d have plain numbers there, which would now mean other members, so put the numbers back, "+
					"or turn them into names with a step", plain[g.all[i].String()])
			} else {
				f.Level = LevelNote
				f.Message += "saves go by name, but an array that is indexed by it needs a step"
			}
			c.add(0, f)
		}
	}
}

func (c *checker) checkDefaults(s *survey) {
	for _, pair := range s.kept {
		old, now := pair[0], pair[1]
		if old.Default == now.Default || now.Type == coerce.Other && !shapeOf(now).Kind.IsScalar() {
			continue
		}
		_, retyped := c.seen[findingKey{rule: RuleRetypeLoses, name: now.Name}]
		if was, _ := now.Coerce(old.Default); !was.Equal(now.Default) && !retyped {
			c.add(0, Finding{Rule: RuleDefaultChanged, Level: LevelNote, Name: now.Name, Position: now.Position,
				Message: fmt.Sprintf("the default of %s was %v in version %d and is now %v; old saves keep their value, "+
					`so if its units changed it needs a "set" step`, now.Name, old.Default, s.release.Version(), now.Default)})
		}
	}
}
