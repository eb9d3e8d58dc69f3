package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/persist/snapshot"
)

var (
	// ErrNewer means that a later version of the game made the save.
	ErrNewer = errors.New("the save is from a newer version of the game")
	// ErrOtherGame means that the save and the declarations name different games.
	ErrOtherGame = errors.New("the save is from another game")
)

// Reconcile returns snap as decls would have it, and a report of every change.
//
// It runs each step above the snapshot's version, lowest first. Then a
// declared variable that is absent gets its default, and one of another type
// is converted or else falls back to its default. Any other name is dropped,
// unless a script created it. Labels and attachments pass through untouched,
// and reconciling the result again changes nothing.
func Reconcile(snap snapshot.Snapshot, decls *decl.Set) (snapshot.Snapshot, Report, error) {
	if err := admit(snap, decls); err != nil {
		return snapshot.Snapshot{}, Report{}, err
	}
	m := &migration{decls: decls, snap: snap}
	if snap.Version() < decls.Version() {
		m.runSteps(decls.Steps())
	}
	if err := m.fit(); err != nil {
		return snapshot.Snapshot{}, Report{}, err
	}
	out := m.snap.WithGame(cmp.Or(decls.Game(), snap.Game())).WithVersion(decls.Version())
	return out, Report{FromVersion: snap.Version(), ToVersion: decls.Version(), Changes: m.changes}, nil
}

func admit(snap snapshot.Snapshot, decls *decl.Set) error {
	switch {
	case snap.Version() < 1:
		return errors.New("the zero Snapshot cannot be resumed; check the error of the call that returned it")
	case differentGames(snap.Game(), decls.Game()):
		return fmt.Errorf("%w: it is of %q and the declarations are of %q", ErrOtherGame, snap.Game(), decls.Game())
	case snap.Version() > decls.Version():
		return fmt.Errorf("%w: it has version %d and the declarations have version %d; update the game to open it",
			ErrNewer, snap.Version(), decls.Version())
	}
	return nil
}

func differentGames(a, b string) bool { return a != "" && b != "" && a != b }

// migration is one snapshot on its way through Reconcile.
type migration struct {
	decls   *decl.Set
	snap    snapshot.Snapshot
	touched map[string]entry    // what the steps have made of a name
	edits   []snapshot.Variable // what fit has decided
	changes []Change
}

func (m *migration) report(c Change) {
	if m.changes == nil {
		// A Change is large, so growing the list from nothing would cost as much as the rest.
		room := 4 + m.snap.Len()/16
		m.changes, m.edits = make([]Change, 0, room), slices.Grow(m.edits, room)
	}
	m.changes = append(m.changes, c)
}

// settle reports a change whose new value is final.
func (m *migration) settle(c Change) {
	m.report(c)
	m.edits = append(m.edits, snapshot.Variable{Name: c.Name, Value: c.New})
}

// fit walks the saved and the declared variables together, both in name order.
func (m *migration) fit() error {
	next, count := 0, m.decls.Len()
	for saved := range m.snap.Variables() {
		declared := false
		for ; next < count && !declared; next++ {
			name, t := m.decls.Sorted(next)
			if declared = name == saved.Name; declared {
				if saved.Value.Type() != t || saved.Undeclared || m.failure(name) != "" {
					m.fitDeclared(saved)
				}
			} else if name < saved.Name {
				m.fitDeclared(snapshot.Variable{Name: name})
			} else {
				break
			}
		}
		if !declared {
			if err := m.fitUndeclared(saved); err != nil {
				return err
			}
		}
	}
	for ; next < count; next++ {
		name, _ := m.decls.Sorted(next)
		m.fitDeclared(snapshot.Variable{Name: name})
	}
	m.reportUnusedFailures()
	m.snap = m.snap.WithVariables(m.edits...)
	return limit.CheckCount(m.snap.Len())
}

func (m *migration) fitDeclared(saved snapshot.Variable) {
	d, _ := m.decls.Lookup(saved.Name)
	c := Change{Name: d.Name, Old: saved.Value, New: d.Default}
	switch failure := m.failure(d.Name); {
	case failure != "":
		c.Kind, c.Reason, c.Lossy = FellBack, failure, true
	case saved.Value.IsZero():
		c.Kind, c.Reason = Added, "not in the save"
	case saved.Value.Type() == d.Type:
		// A script created it, and now it is declared.
		m.edits = append(m.edits, snapshot.Variable{Name: d.Name, Value: saved.Value})
		return
	default:
		v, err := d.Coerce(saved.Value)
		if err != nil {
			c.Kind, c.Reason, c.Lossy = FellBack, explain(err), true
		} else {
			c.Kind, c.New, c.Reason = Converted, v, "from "+saved.Value.Type().String()+" to "+d.Type.String()
		}
	}
	m.settle(c)
}

func (m *migration) fitUndeclared(saved snapshot.Variable) error {
	// A failed formula leaves a value in its old units, which is not kept.
	failure := m.failure(saved.Name)
	if saved.Undeclared && failure == "" {
		return limit.CheckName(saved.Name)
	}
	m.settle(Change{Kind: Dropped, Name: saved.Name, Old: saved.Value, Reason: cmp.Or(failure, "not declared"), Lossy: true})
	return nil
}

// explain is a refusal with the element that caused it.
func explain(err error) string {
	if refusal, ok := errors.AsType[*coerce.Error](err); ok && refusal.Detail != "" {
		return err.Error() + ": " + refusal.Detail
	}
	return err.Error()
}
