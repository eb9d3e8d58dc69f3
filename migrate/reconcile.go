package migrate

import (
	"errors"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/migrate/internal/steps"
	"github.com/carryover-go/carryover/persist/snapshot"
)

var (
	// ErrNewer means that a later version of the game made the save.
	ErrNewer = errors.New("the save is from a newer version of the game")
	// ErrOtherGame means that the save and the declarations name different games.
	ErrOtherGame = errors.New("the save is from another game")
	// ErrNeedsGame means that the save needs a step written in Go, and that the
	// declarations were read from JSON, which has only its name.
	ErrNeedsGame = steps.ErrNeedsGame
)

// Reconcile returns snap as decls would have it, and a report of every change.
//
// It runs each step above the snapshot's version, lowest first. Then a
// declared variable that is absent gets its default, and one of another type
// is converted or else falls back to its default. Any other name is dropped,
// unless a script created it. The same goes for each field of a record. Labels and attachments pass through untouched,
// and reconciling the result again changes nothing.
func Reconcile(snap snapshot.Snapshot, decls *decl.Set) (snapshot.Snapshot, Report, error) {
	return reconcile(snap, decls, false)
}

func init() {
	hook.ReconcileTrustingIDs = func(snap snapshot.Snapshot, decls any) (snapshot.Snapshot, any, error) {
		return reconcile(snap, decls.(*decl.Set), true)
	}
}

func reconcile(snap snapshot.Snapshot, decls *decl.Set, trustIDs bool) (snapshot.Snapshot, Report, error) {
	m := &migration{decls: decls, snap: snap, trustIDs: trustIDs}
	err := m.admit()
	if err == nil {
		err = m.run()
	}
	if err != nil {
		return snapshot.Snapshot{}, Report{}, err
	}
	report := Report{FromVersion: snap.Version(), ToVersion: decls.Version(), Changes: m.changes}
	if slices.ContainsFunc(m.changes, func(c Change) bool { return c.Count > 1 }) {
		report.source, report.decls = new(snap), decls
	}
	if decls.Game() != "" {
		m.snap = m.snap.WithGame(decls.Game())
	}
	if from, to := report.FromVersion, report.ToVersion; from < to {
		record := history.TimelineOf(decls).Advance(history.Of(m.snap), from)
		raised := m.snap.WithVersion(to) // a copy, so that m need not be on the heap
		history.Set(&raised, record)
		m.snap = raised
	}
	return m.snap, report, nil
}

// admit refuses a save that the declarations cannot take.
func (m *migration) admit() error {
	game, version, today := m.snap.Game(), m.snap.Version(), m.decls.Version()
	switch {
	case version < 1:
		return errors.New("the zero Snapshot cannot be resumed; check the error of the call that returned it")
	case !m.decls.Accepts(game):
		return errs.Errorf("%w: it is of %q and the declarations are of %q", ErrOtherGame, game, m.decls.Game())
	case version > today:
		return errs.Errorf("%w: it has version %d and the declarations have version %d; update the game to open it", ErrNewer, version, today)
	}
	return history.TimelineOf(m.decls).Admit(history.Of(m.snap), version)
}

// migration is one snapshot on its way through Reconcile.
type migration struct {
	decls    *decl.Set
	snap     snapshot.Snapshot
	itemize  bool
	trustIDs bool // see hook.ReconcileTrustingIDs
	review   shape.Review
	steps    *steps.Run
	touched  map[string]*steps.Node // what steps computed, changed inside or failed for
	edits    []snapshot.Variable    // what fit has decided
	changes  []Change
	inner    []*change.Change // those that the converter made, before their paths became text

	graph  *convert.Graph // nil unless shared objects must be converted
	linked []linkedVariable

	// hasOtherShapes means that the save's names or types are not those declared.
	hasOtherShapes bool
	// The rest is nil unless the migration meets an Unknown; see [keeping].
	keeper   convert.Keeper
	restore  func(*steps.Run) error
	unknowns unknownVariables
}

func (m *migration) run() error {
	saved := m.snap
	keeper, _ := hook.Keeper(m.decls).(convert.Keeper)
	if saved.Version() == m.decls.Version() {
		m.review = shape.ReviewPlaceholders
		if !m.trustIDs {
			m.review = shape.ReviewIDs
		}
		err := m.fit()
		if !m.hasOtherShapes || !meetsUnknown(keeper, &saved) {
			return err
		}
		// A mod that is turned on or off changes the shapes but not the version. Values may
		// have to enter or leave an Unknown, so this starts over as an update does.
	} else if keeper == nil {
		if err := m.update(); !steps.AlwaysRestores || !errors.Is(err, steps.ErrHasUnknown) {
			return err
		}
	}
	k := &keeping{m: migration{decls: m.decls, snap: saved, itemize: m.itemize, keeper: keeper}}
	err := k.run()
	*m = k.m
	return err
}

// update runs the steps that the save has not had, if any, and then fits it to the declarations.
func (m *migration) update() error {
	m.review = shape.ReviewIDs | shape.ReviewJSON
	if err := m.runSteps(steps.Of(m.decls)); err != nil {
		return err
	}
	return m.fit()
}

func (m *migration) runSteps(all []decl.Step) (err error) {
	if m.steps, err = steps.Apply(&m.snap, m.withoutNeedlessRepairs(all), m.itemize, m.restore); err != nil {
		return err
	}
	for i := range m.steps.Changes {
		m.reportPart(&m.steps.Changes[i])
	}
	m.touched = map[string]*steps.Node{}
	edits := make([]snapshot.Variable, len(m.steps.Variables()))
	for i, n := range m.steps.Variables() {
		v := coerce.Value(n.Value)
		if n.Dirty {
			v = coerce.Bool.Zero() // holds its place until fit packs it
		}
		edits[i] = snapshot.Variable{Name: n.Name, Value: v, Undeclared: n.Undeclared()}
		if n.Dirty || n.Computed || n.Failure() != "" {
			m.touched[n.Name] = n
		}
	}
	m.snap = m.snap.WithVariables(edits...)
	return nil
}

//go:noinline
func (m *migration) report(c *Change) {
	if m.changes == nil {
		// A Change is large, so growing the list from nothing would cost as much as the rest.
		room := 4 + m.snap.Len()/16
		m.changes, m.edits = make([]Change, 0, room), slices.Grow(m.edits, room)
	}
	m.changes = append(m.changes, *c)
}
