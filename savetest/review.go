package savetest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/paths"
)

// review is a change that probably harms a release's saves, but that the developer
// may mean. It fails the test until it is fixed, or accepted with -savetest.accept.
type review struct {
	release *release
	place   paths.Pattern // today's, if it is about one
	what    string
	example string
	advice  string
	// formula is the fix for the value at the place, which it calls %[1]s.
	formula string
	// goType goes in the schema's Types along with that.
	goType string
	// isLoss is true if a load would report a lost value. That needs a step, and cannot be accepted.
	isLoss bool
}

// line is how the change is shown, and how a release's folder lists it once it is
// accepted. It has the effect in it, so a further change is not accepted with it.
func (c review) line() string {
	if c.place == nil {
		return c.what
	}
	return fmt.Sprintf("%v: %s", c.place, c.what)
}

func (s *suite) review(c review) {
	if !slices.Contains(c.release.accepted, c.line()) {
		s.reviews = append(s.reviews, c)
	}
}

func readAccepted(dir string) (lines []string, _ error) {
	data, err := os.ReadFile(filepath.Join(dir, acceptedFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range strings.Lines(string(data)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines, err
}

// accept records each change in the folder of the release that it concerns.
func (s *suite) accept() error {
	all := s.reviews
	s.reviews = nil
	for _, c := range all {
		if c.isLoss {
			s.reviews = append(s.reviews, c)
			continue
		}
		r := c.release
		r.accepted = append(r.accepted, c.line())
		s.log("accepted for version", r.version, "-", c.line())
		if err := os.WriteFile(filepath.Join(r.dir, acceptedFile), []byte(strings.Join(r.accepted, "\n")+"\n"), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// reviewsError shows each place once, for the latest release that it concerns, and
// then the fixes for all of them.
func (s *suite) reviewsError() error {
	if len(s.reviews) == 0 {
		return nil
	}
	var text strings.Builder
	var shown []review
	for _, c := range s.reviews {
		isShown := func(other review) bool {
			return other.line() == c.line() || c.place != nil && slices.Equal(other.place, c.place)
		}
		if !slices.ContainsFunc(shown, isShown) {
			shown = append(shown, c)
		}
	}
	for i, c := range shown {
		isAlike := func(other review) bool { return other.what == c.what && other.release == c.release }
		if slices.IndexFunc(shown, isAlike) < i {
			continue
		}
		fmt.Fprintf(&text, "\nFrom version %d, %s", c.release.version, c.line())
		for _, other := range shown[i+1:] {
			if isAlike(other) {
				fmt.Fprintf(&text, "\n\tand so in %v", other.place)
			}
		}
		if c.example != "" {
			fmt.Fprintf(&text, "\n\t%s", c.example)
		}
		fmt.Fprintf(&text, "\n\t%s.", c.advice)
	}
	s.writeFixes(&text, shown)
	if slices.ContainsFunc(shown, func(c review) bool { return !c.isLoss }) {
		text.WriteString("\nIf that is meant, run this test once with -savetest.accept, and commit what it records.")
	}
	return errors.New("the update changes what old saves mean:" + text.String())
}

func (s *suite) writeFixes(text *strings.Builder, changes []review) {
	latest := s.latest()
	if latest == nil {
		return
	}
	version := max(s.decls.Version(), latest.version+1)
	steps := specsOf(s.decls, version)
	own, isFixed := len(steps), false
	var types []string
	for _, c := range changes {
		in, field, source, ok := c.assignment()
		if ok && in != "" {
			in, ok = s.everyRoute(c.place)
		}
		// A new step runs on the latest release's saves too, so it suits only a change since then.
		if !ok || c.release != latest {
			continue
		}
		i := slices.IndexFunc(steps, func(step decl.StepSpec) bool { return in == "" && step.IsPlain() })
		if j := slices.IndexFunc(steps[own:], func(step decl.StepSpec) bool { return in != "" && step.In == in }); j >= 0 {
			i = own + j
		}
		if i < 0 {
			i, steps = len(steps), append(steps, decl.StepSpec{Version: version, In: in, Set: map[string]string{}})
		}
		if steps[i].Set[field] == "" {
			steps[i].Set[field], isFixed = source, true
		}
		if c.goType != "" && !slices.Contains(types, c.goType) {
			types = append(types, c.goType)
		}
	}
	if !isFixed {
		return
	}
	if version > s.decls.Version() {
		fmt.Fprintf(text, "\nRaise Version to %d.", version)
	}
	if types != nil {
		fmt.Fprintf(text, "\nThe types to paste, in Types:\n\t%s,", strings.Join(types, ",\n\t"))
	}
	s.writeSteps(text, "The steps to paste", steps)
}

// assignment puts the fix in a step's terms: the records to pick, their field, and
// a formula that goes through the lists and maps between that field and the place.
func (c review) assignment() (in, field, source string, ok bool) {
	last := len(c.place) - 1
	for last >= 0 && c.place[last].Kind != paths.One {
		last--
	}
	isInKey := func(s paths.Segment) bool { return s.Kind == paths.Key }
	if c.formula == "" || last < 0 || slices.ContainsFunc(c.place[:len(c.place)-1], isInKey) {
		return "", "", "", false
	}
	source = c.formula
	for _, segment := range slices.Backward(c.place[last+1:]) {
		if segment.Kind == paths.Each {
			source = "map(%[1]s, " + strings.ReplaceAll(source, "%[1]s", "#") + ")"
		} else if !strings.HasPrefix(source, "rename(") { // which renames a map's keys by itself
			source = "mapKeys(%[1]s, string(" + strings.ReplaceAll(source, "%[1]s", "int(#)") + "))"
		}
	}
	field = c.place[last].Name
	return c.place[:last].String(), field, fmt.Sprintf(source, formula.Reference(field)), true
}

// everyRoute returns the "in" that picks the records which hold a place, wherever
// their type is stored. A type that holds itself has too many routes to list, so its
// records are picked with like(…), provided that no other type is stored alike.
func (s *suite) everyRoute(pattern paths.Pattern) (in string, ok bool) {
	at, found := s.root.at(pattern)
	if !found { // a key inside a marshaler's JSON
		return pattern[:len(pattern)-1].String(), true
	}
	var routes []string
	ok = true
	for _, p := range s.places {
		if p.shape == at.site.owner {
			routes = append(routes, p.pattern.String())
		} else if p.shape.Stored == at.site.owner.Stored {
			ok = false
		}
	}
	isInKey := func(route string) bool { return strings.Contains(route, "[key]") }
	if len(routes) < mostRoutes && !slices.ContainsFunc(routes, isInKey) {
		return strings.Join(routes, " | "), true
	}
	first := slices.IndexFunc(routes, func(route string) bool { return !isInKey(route) })
	return "like(" + routes[max(first, 0)] + ")", ok && first >= 0
}

func (s *suite) writeSteps(text *strings.Builder, title string, steps []decl.StepSpec) {
	if len(steps) > 0 {
		fmt.Fprintf(text, "\n%s, in place of any of the same version:", title)
	}
	for _, step := range steps {
		if step.Func != nil && s.isGo() {
			fmt.Fprintf(text, "\n\t// Keep the step with the Func %q here.", step.Func.Name)
		} else {
			fmt.Fprintf(text, "\n\t%s,", s.spell(step))
		}
	}
}

func (s *suite) spell(step decl.StepSpec) string {
	if s.isGo() {
		return step.Go()
	}
	return step.JSON()
}
