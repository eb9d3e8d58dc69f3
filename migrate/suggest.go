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
	var out []decl.StepSpec
	for _, version := range slices.Sorted(maps.Keys(versions)) {
		for _, d := range versions[version] {
			out = append(out, d.StepSpec)
		}
	}
	return out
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
