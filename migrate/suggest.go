package migrate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/carryover-go/carryover/decl"
)

// Suggest merges the fixes of findings from [Check], but for doubtful ones, into
// as few steps as it can. For each version that needs a fix it returns all the
// steps, which so take the place of those that current has for that version.
func Suggest(current *decl.Set, findings []Finding) []decl.StepSpec {
	versions := mergeFixes(current, findings)
	// One fix can bring the next to light, as when a field is renamed and retyped. So
	// the steps are checked as if they were pasted, and what that finds is added.
	takesGuesses := slices.ContainsFunc(findings, func(f Finding) bool { return f.guess && !f.Doubtful })
	for round := 0; round < mostRounds && len(versions) > 0 && findings[0].checker != nil; round++ {
		pasted, err := withVersions(current, versions)
		if err != nil { // a fix has a word to replace, such as FACTOR
			break
		}
		var further []Finding
		for _, f := range Check(pasted, findings[0].checker.released...) {
			if f.Rule == RuleRemoved || f.Rule == RuleRetypeLoses || f.Rule == RuleMemberRemoved {
				f.Doubtful = f.Doubtful && !takesGuesses
				further = append(further, f)
			}
		}
		more := mergeFixes(pasted, further)
		if len(more) == 0 {
			break
		}
		maps.Copy(versions, more)
	}
	return inOrder(versions)
}

// mostRounds bounds how many fixes can depend on each other.
const mostRounds = 6

func inOrder(versions map[int][]*draft) (specs []decl.StepSpec) {
	for _, version := range slices.Sorted(maps.Keys(versions)) {
		for _, d := range versions[version] {
			specs = append(specs, d.StepSpec)
		}
	}
	return specs
}

// withVersions returns the declarations with other steps for some versions.
func withVersions(current *decl.Set, versions map[int][]*draft) (*decl.Set, error) {
	spec := decl.Spec{Version: current.Version(), Oldest: current.Oldest(), Variables: current.Variables(), Steps: inOrder(versions)}
	spec.Version = max(spec.Version, spec.Steps[len(spec.Steps)-1].Version)
	for _, step := range current.Steps() {
		if versions[step.Version] == nil {
			spec.Steps = append(spec.Steps, step.Spec())
		}
	}
	return decl.New(spec)
}

// mergeFixes returns all the steps of each version that a fix belongs to.
func mergeFixes(current *decl.Set, findings []Finding) map[int][]*draft {
	all, versions := current.Steps(), map[int][]*draft{}
	for _, f := range findings {
		if f.step == nil || f.Doubtful {
			continue
		}
		drafts, started := versions[f.step.Version]
		if !started {
			for _, step := range stepsOf(all, f.step.Version) {
				drafts = append(drafts, &draft{StepSpec: step.Spec(), edits: 1 + slices.IndexFunc(all, func(s decl.Step) bool { return s.Position == step.Position })})
			}
		}
		i := slices.IndexFunc(drafts, f.step.belongsIn)
		if i < 0 {
			i, drafts = len(drafts), append(drafts, &draft{StepSpec: decl.Step{Version: f.step.Version, In: f.step.In}.Spec()})
		}
		drafts[i].merge(f.step)
		versions[f.step.Version] = drafts
	}
	return versions
}

// draft is a step being written.
type draft struct {
	decl.StepSpec
	edits int    // one more than the index of the step that it corrects, or 0 if it is new
	unset string // a target to take out when merging
}

type names = map[string]string

func (d *draft) belongsIn(other *draft) bool {
	if d.edits != 0 || d.IsPlain() || other.IsPlain() {
		return d.edits != 0 && d.edits == other.edits || d.edits == 0 && d.IsPlain() && other.IsPlain()
	}
	return other.edits == 0 && d.In == other.In && (d.Keep == "" || other.Keep == "")
}

func (d *draft) merge(fix *draft) {
	for _, pair := range [][2]names{{d.Rename, fix.Rename}, {d.Move, fix.Move}} {
		for from, to := range pair[1] {
			maps.DeleteFunc(pair[0], func(_, taken string) bool { return taken == to })
			pair[0][from] = to
		}
	}
	delete(d.Set, fix.unset)
	maps.Copy(d.Set, fix.Set)
	d.Drop = slices.Compact(slices.Sorted(slices.Values(append(d.Drop, fix.Drop...))))
	d.Keep, d.Amended = cmp.Or(fix.Keep, d.Keep), cmp.Or(fix.Amended, d.Amended)
}

// newStep starts a fix that runs after the steps that there are.
func (c *checker) newStep(in string) *draft {
	return &draft{StepSpec: decl.StepSpec{Version: c.nextVersion(), In: in}}
}

// edit starts a fix to step number i.
func (c *checker) edit(i int) *draft {
	return &draft{StepSpec: decl.StepSpec{Version: c.steps[i].Version, In: c.steps[i].In}, edits: i + 1}
}
