// Package history is what a save remembers of the steps that it has run, and what
// follows from that: whether today's steps continue the same line of releases, and
// whether a step that repairs an earlier one applies. docs/format.md has the stored form.
package history

import (
	"errors"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/carryover-go/carryover/internal/errs"
)

var (
	// ErrOther means that a save ran other steps than the game has for some version.
	ErrOther = errors.New("the save is from another line of releases")
	// ErrTooOld means that the game no longer has the steps that a save needs.
	ErrTooOld = errors.New("the save is too old")
)

// The packages that own these types set the functions, so that they export nothing for it.
var (
	// TimelineOf takes a *decl.Set.
	TimelineOf func(decls any) *Timeline
	// Of takes a snapshot.Snapshot, and Set a pointer to one.
	Of  func(snap any) *Record
	Set func(snap any, r *Record)
)

// Record is a save's history. It is immutable. A nil Record is that of a save which
// has never met a build that keeps one.
type Record struct {
	// Since is the version at which the record starts. It has each later version.
	Since int
	// Began is true if the save was a new game at that version.
	Began bool
	// Digests has each version that had steps, lowest first. If Since is among them,
	// that is what the build had which started the record, and need not have run.
	Digests []Digest
}

// Digest stands for the steps of one version.
type Digest struct {
	Version int
	Sum     uint64
}

// Equal reports whether two records say the same.
func (r *Record) Equal(other *Record) bool {
	if r == nil || other == nil {
		return r == other
	}
	return r.Since == other.Since && r.Began == other.Began && slices.Equal(r.Digests, other.Digests)
}

// Check says what is wrong with a record that was read from a save of some version.
func (r *Record) Check(version int) error {
	if r.Since < 1 || r.Since > version {
		return errs.Errorf("its history starts at version %d, and the save has version %d", r.Since, version)
	}
	lowest := r.Since
	for _, d := range r.Digests {
		if d.Version < lowest || d.Version > version {
			return errs.Errorf("its history has version %d out of order", d.Version)
		}
		lowest = d.Version + 1
	}
	return nil
}

// sum returns the digest of a version, or 0 if it had no steps.
func (r *Record) sum(version int) uint64 {
	i, found := slices.BinarySearchFunc(r.Digests, version, func(d Digest, version int) int { return d.Version - version })
	if !found {
		return 0
	}
	return r.Digests[i].Sum
}

// Timeline is the steps that a game has today, as far as a history is concerned.
type Timeline struct {
	// Version is today's, and Oldest the lowest that still loads.
	Version, Oldest int

	all     Record           // the digest of every version
	steps   map[int][]string // the canonical text of each step that does anything
	amended map[int]bool
}

// Add takes the steps in their order. canonical is "" for one that does nothing.
func (t *Timeline) Add(version int, canonical string, amended bool) {
	if t.steps == nil {
		t.steps, t.amended = map[int][]string{}, map[int]bool{}
	}
	t.amended[version] = t.amended[version] || amended
	if canonical == "" {
		return
	}
	if t.steps[version] == nil {
		t.all.Digests = append(t.all.Digests, Digest{Version: version})
	}
	t.steps[version] = append(t.steps[version], canonical)
	last := &t.all.Digests[len(t.all.Digests)-1]
	last.Sum = extend(last.Sum, canonical)
}

// extend returns the digest of some steps and one more. That of no steps is 0.
func extend(sum uint64, canonical string) uint64 {
	h := fnv.New64a()
	text := fmt.Sprintf("%016x %s", sum, canonical)
	h.Write([]byte(text))
	return h.Sum64()
}

// Steps returns the canonical text of each step of a version that does anything.
func (t *Timeline) Steps(version int) []string { return t.steps[version] }

// Amended reports whether some step of a version says that it was amended.
func (t *Timeline) Amended(version int) bool { return t.amended[version] }

// Begin returns the history of a new game.
func (t *Timeline) Begin() *Record {
	r := &Record{Since: t.Version, Began: true}
	if sum := t.all.sum(t.Version); sum != 0 {
		r.Digests = []Digest{{t.Version, sum}}
	}
	return r
}

// Advance returns the history of a save that has just run the steps above its version.
func (t *Timeline) Advance(r *Record, from int) *Record {
	if from == t.Version {
		return r
	}
	next := Record{Since: from}
	if r != nil {
		next = Record{r.Since, r.Began, slices.Clone(r.Digests)}
	}
	for _, d := range t.all.Digests {
		if d.Version > from {
			next.Digests = append(next.Digests, d)
		}
	}
	return &next
}

// Admit refuses a save that today's steps cannot bring up to date.
func (t *Timeline) Admit(r *Record, version int) error {
	if version < t.Oldest {
		return errs.Errorf("%w: it has version %d, and the oldest that still loads is %d; open it once in an earlier release of the game",
			ErrTooOld, version, t.Oldest)
	}
	if r == nil {
		return nil
	}
	// A version may have steps on one side alone, so both sides are gone through.
	for _, digests := range [][]Digest{r.Digests, t.all.Digests} {
		for _, d := range digests {
			if d.Version > r.Since && d.Version <= version && t.differs(r, d.Version) {
				return errs.Errorf("%w: its version %d had other steps than this game's version %[2]d; open it in the build that saved it", ErrOther, d.Version)
			}
		}
	}
	if t.differs(r, r.Since) {
		if later := t.find(r.sum(r.Since), version); later != 0 {
			return errs.Errorf("%w: it began at a version %d whose steps are now those of version %d, and must not run on it; open it in the build that saved it",
				ErrOther, r.Since, later)
		}
	}
	return nil
}

// differs reports whether a version's steps are not those in the record, with no excuse.
func (t *Timeline) differs(r *Record, version int) bool {
	return version > t.Oldest && r.sum(version) != t.all.sum(version) && !t.amended[version]
}

// find returns the version, higher than above, that has the steps with this digest
// among its own. It returns 0 if there is none.
func (t *Timeline) find(sum uint64, above int) int {
	for _, d := range t.all.Digests {
		steps := t.steps[d.Version]
		for first := 0; first < len(steps) && d.Version > above; first++ {
			run := uint64(0)
			for _, step := range steps[first:] {
				run = extend(run, step)
				if run == sum {
					return d.Version
				}
			}
		}
	}
	return 0
}

// NeedsRepair reports whether a save ran the steps of one version before they were
// amended. known is false if its history does not go back that far.
func (t *Timeline) NeedsRepair(r *Record, saveVersion, repaired int) (needs, known bool) {
	switch {
	case saveVersion < repaired: // it is about to run them as they are today
		return false, true
	case r == nil:
		return false, false
	case r.Since >= repaired:
		return false, r.Began
	}
	return r.sum(repaired) != t.all.sum(repaired), true
}
