package savetest

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// results is what the saves of earlier releases loaded as in one release: by the
// save's name, the text of values by their paths. Declarations show that a formula was
// edited, but only this shows an edit to Legacy, or to what a Go step looks up.
type results map[string]map[string]string

// mostResults bounds the values that are recorded at one place of one save.
const mostResults = 8

// resultsIn loads the saves in the folders as far as a release, with today's code.
func (s *suite) resultsIn(released *decl.Set) (results, error) {
	spec := decl.Spec{Version: released.Version(), Oldest: min(s.decls.Oldest(), released.Version()), Variables: released.Variables()}
	for _, step := range s.decls.Steps() {
		if step.Version <= released.Version() {
			spec.Steps = append(spec.Steps, step.Spec())
		}
	}
	then, err := decl.New(spec)
	if err != nil {
		return nil, err
	}
	all := results{}
	for _, r := range s.releases {
		for _, save := range r.saves {
			now, report, err := migrate.Reconcile(save.snap, then)
			// What only the game's own types can convert is left to the other checks.
			if err == nil && (save.legacy || len(report.Changes) > 0) {
				name := filepath.ToSlash(strings.TrimPrefix(save.name, filepath.Dir(r.dir)+string(filepath.Separator)))
				all[name] = changedValues(save, now, report)
			}
		}
	}
	return all, nil
}

// changedValues returns the values that Legacy read, or that a step computed.
func changedValues(save found, now snapshot.Snapshot, report migrate.Report) map[string]string {
	var computed []paths.Pattern
	for _, c := range report.Changes {
		if patterns, err := paths.ParsePatterns(c.Pattern()); err == nil && c.Kind == migrate.Computed {
			computed = append(computed, patterns[0].With(paths.Segment{Kind: paths.Deep}))
		}
	}
	values, counts := map[string]string{}, map[string]int{}
	walkSave(now, func(path paths.Path, v value.Value) bool {
		// A marshaler may write one value in several ways.
		if !v.Kind().IsScalar() || v.Shape().Via != 0 {
			return true
		}
		if save.legacy || slices.ContainsFunc(computed, func(p paths.Pattern) bool { return p.Matches(path) }) {
			place := path.Pattern().String()
			counts[place]++
			if counts[place] <= mostResults {
				values[path.String()] = fmt.Sprintf("%.200v", v)
			}
		}
		return true
	})
	return values
}

// recordResults returns the file for this version, or nil if it would be empty. It uses
// the declarations as they will be read back, in which no default is left to chance.
func (s *suite) recordResults(declarations []byte) ([]byte, error) {
	released, err := decl.Parse(declarations)
	if err != nil {
		return nil, err
	}
	all, err := s.resultsIn(released)
	maps.DeleteFunc(all, func(_ string, values map[string]string) bool { return len(values) == 0 })
	if err != nil || len(all) == 0 {
		return nil, err
	}
	return indented(all)
}

// checkResults compares what the latest release recorded with what today's code gives.
func (s *suite) checkResults(latest *release) error {
	var recorded results
	if err := readFile(filepath.Join(latest.dir, resultsFile), &recorded); err != nil || recorded == nil {
		return err
	}
	today, err := s.resultsIn(latest.decls)
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		for _, path := range slices.Sorted(maps.Keys(recorded[name])) {
			if now, ok := today[name][path]; ok && now != recorded[name][path] {
				s.review(review{release: latest, what: fmt.Sprintf("%s loaded with %s as %s, and now has %s", name, path, recorded[name][path], now),
					advice: "Players who skip that release would get another result than those who played it; undo the edit to Legacy or to the Go step"})
				break
			}
		}
	}
	return err
}
