package savetest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/diff"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
)

// mostCalls is how many answers of each Go step a release records.
const mostCalls = 100

// call is one answer that a Go step gave as it was released. Declarations cannot
// hold its code, so this is how an edit to it is found.
type call struct {
	Version int             `json:"version"`
	Func    string          `json:"func"`
	Amended string          `json:"amended,omitempty"`
	In      json.RawMessage `json:"in"`
	Out     json.RawMessage `json:"out,omitempty"` // none if it failed
}

func exactJSON(v coerce.Value) []byte { return value.Value(v).AppendJSON(nil, value.Exact) }

// recordCalls returns the file of this version's Go steps, or nil if it has none.
// Their arguments are those that earlier releases' saves give, and generated ones.
func (s *suite) recordCalls() ([]byte, error) {
	var mu sync.Mutex
	calls := map[int]map[string]call{}
	watched, err := s.withSteps(func(specs []decl.StepSpec) {
		for i, spec := range specs {
			if spec.Func == nil || spec.Func.Call == nil || s.hasCallsOf(spec) {
				continue
			}
			watcher := *spec.Func
			watcher.Share = nil // or some calls would pass it by
			calls[i], specs[i].Func = map[string]call{}, &watcher
			watcher.Call = func(in coerce.Value) (coerce.Value, error) {
				out, err := spec.Func.Call(in)
				c := call{spec.Version, spec.Func.Name, spec.Amended, exactJSON(in), nil}
				if err == nil {
					c.Out = exactJSON(out)
				}
				mu.Lock()
				defer mu.Unlock()
				calls[i][string(c.In)] = c
				return out, err
			}
		}
	})
	if err != nil || len(calls) == 0 {
		return nil, err
	}
	for _, r := range s.releases { // they have all just migrated with no error
		for _, save := range r.allSaves() {
			if !sharesObjects(save) { // an argument is recorded as plain JSON
				_, _, _ = migrate.Reconcile(save, watched)
			}
		}
	}
	var lines [][]byte
	for _, i := range slices.Sorted(maps.Keys(calls)) {
		if len(calls[i]) == 0 { // as when earlier releases are not recorded
			f, g := watched.Steps()[i].Func, s.newGenerator(nil)
			for range mostCalls {
				g.budget = mostElements
				_, _ = f.Call(coerce.Value(g.draw(spot{}, shape.Ref(f.Takes).Shape(), value.Value{})))
			}
		}
		all := slices.SortedFunc(maps.Values(calls[i]), func(a, b call) int { return cmp.Or(len(a.In)-len(b.In), bytes.Compare(a.In, b.In)) })
		for n := range min(len(all), mostCalls) { // evenly, from the shortest to the longest
			line, err := json.Marshal(all[n*len(all)/min(len(all), mostCalls)])
			if err != nil {
				return nil, err
			}
			lines = append(lines, line)
		}
	}
	return fmt.Appendf(nil, "[\n%s\n]\n", bytes.Join(lines, []byte(",\n"))), nil
}

func (s *suite) hasCallsOf(spec decl.StepSpec) bool {
	return slices.ContainsFunc(s.releases, func(r *release) bool {
		return r.decls != nil && slices.ContainsFunc(r.decls.Steps(), func(old decl.Step) bool {
			return old.Func != nil && old.Func.Name == spec.Func.Name && old.Version == spec.Version && old.Amended == spec.Amended
		})
	})
}

// replayCalls reports the shortest recorded call that now has another answer.
func (s *suite) replayCalls(r *release) error {
	path := filepath.Join(r.dir, callsFile)
	var calls []call
	if err := readFile(path, &calls); err != nil {
		return err
	}
	steps := s.decls.Steps()
	for _, c := range calls {
		i := slices.IndexFunc(steps, func(step decl.Step) bool {
			return step.Func != nil && step.Func.Name == c.Func && step.Version == c.Version && step.Amended == c.Amended
		})
		if i < 0 || steps[i].Func.Call == nil { // it was amended, or else the release check speaks
			continue
		}
		f := steps[i].Func
		in, err := readJSON(c.In, f.Takes)
		if err != nil {
			return fmt.Errorf("%s: %s no longer takes %s: %w", path, c.Func, c.In, err)
		}
		want, _ := readJSON(c.Out, f.Gives)
		got, err := f.Call(coerce.Value(in))
		if diff.Same(value.Value(got), want) && (err != nil) == (c.Out == nil) {
			continue
		}
		answer := fmt.Sprint(got)
		if err != nil {
			answer = "an error: " + err.Error()
		}
		return fmt.Errorf("the Go step %s of version %d was edited after its release: for %v it gave %s, and now it gives %s; "+
			"saves that have passed it keep the old answer, so add a new step, or say why in Amended", c.Func, c.Version, in, cmp.Or(string(c.Out), "an error"), answer)
	}
	return nil
}

func readJSON(text []byte, as decl.Definition) (value.Value, error) {
	node, faults := jsonfile.Parse(text)
	if len(faults) > 0 {
		return value.Value{}, errors.New(faults[0].Message)
	}
	return convert.Exact(node.Input(), shape.Ref(as).Shape(), "")
}
