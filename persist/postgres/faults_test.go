//go:build integration && unix

package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/internal/pgtest"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/postgres"
)

// marker is in the save whose commit the proxy disturbs.
const marker = "\x01the marked save\x02"

// stage is one database, reached through a proxy and directly.
type stage struct {
	url             string
	proxy           *pgtest.Proxy
	proxied, direct *carryover.Saves[game]
}

func newStage(t *testing.T) stage {
	url, proxy := must(server.NewDatabase()), must(pgtest.NewProxy(server.Addr))
	s := stage{url, proxy, openSaves(t, proxy.Route(url)), openSaves(t, url)}
	t.Cleanup(proxy.Close)
	return s
}

func within(t *testing.T, limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	t.Cleanup(cancel)
	return ctx
}

// In half of these the connection breaks. In the others it falls silent, and the
// context ends during the commit.
func TestACommitWhoseReplyIsLostIsStoredOnce(t *testing.T) {
	s := newStage(t)
	for _, delivery := range []pgtest.Delivery{pgtest.Nothing, pgtest.Half, pgtest.All} {
		for _, hang := range []bool{false, true} {
			name := fmt.Sprint("delivery ", delivery, ", hang ", hang)
			for range 2 { // The first creates the slot.
				ctx, cancel := context.WithCancel(t.Context())
				fault := pgtest.Fault{Marker: marker, Deliver: delivery, Hang: hang}
				if hang {
					fault.Then = cancel
				}
				s.proxy.Stage(fault)
				err := grant(s.proxied.Slot(name).WithContext(ctx), 10, marker)
				cancel()
				if err != nil || s.proxy.Pending() {
					t.Fatalf("%s: got %v; the fault is pending: %v", name, err, s.proxy.Pending())
				}
				// Free the pool of a connection that pgx is still trying to close.
				s.proxy.Refuse(true)
				s.proxy.Refuse(false)
			}
			wantGold(t, s.direct, name, 20)
			if history := must(s.direct.Slot(name).History()); len(history) != 2 {
				t.Errorf("%s: the history is %+v", name, history)
			}
		}
	}
}

func TestACommitThatArrivesAfterItsLookUpIsNotStoredAgain(t *testing.T) {
	s := newStage(t)
	check(grant(s.direct.Slot("a"), 10, ""))
	returned := make(chan struct{})
	s.proxy.Stage(pgtest.Fault{Marker: marker, Deliver: pgtest.Belated, Then: func() { <-returned }})
	check(grant(s.proxied.Slot("a"), 10, marker))
	check(grant(s.direct.Slot("a"), 1, ""))
	close(returned)
	s.proxy.AwaitFault()
	wantGold(t, s.direct, "a", 21)
}

// Before the look-up, another server makes the very same grant, up to so many times
// that the revision in doubt has been pruned.
func TestALookUpTellsOurWriteFromAnothers(t *testing.T) {
	s := newStage(t)
	for _, others := range []int{1, 2, 20} {
		for delivery, want := range map[pgtest.Delivery]error{pgtest.Nothing: carryover.ErrConflict, pgtest.All: nil} {
			name := fmt.Sprint(others, " others, delivery ", delivery)
			check(grant(s.direct.Slot(name), 0, ""))
			ctx, cancel := context.WithCancel(t.Context())
			s.proxy.Stage(pgtest.Fault{Marker: marker, Deliver: delivery, Then: func() {
				for range others {
					check(grant(s.direct.Slot(name), 10, marker))
				}
				cancel() // so that only the back end can look it up
			}})
			err := grant(s.proxied.Slot(name).WithContext(ctx), 10, marker)
			gold := 10 * others
			if want == nil {
				gold += 10
			}
			if !errors.Is(err, want) && (want == nil || !errors.Is(err, context.Canceled)) || errors.Is(err, carryover.ErrUncertain) {
				t.Errorf("%s: got %v, want %v", name, err, want)
			}
			wantGold(t, s.direct, name, gold)
		}
	}
}

func TestACommitThatCannotBeLookedUpIsUncertain(t *testing.T) {
	s := newStage(t)
	ctx, cancel := context.WithCancel(t.Context())
	s.proxy.Stage(pgtest.Fault{Marker: marker, Deliver: pgtest.All, Then: func() {
		s.proxy.Refuse(true)
		cancel()
	}})
	err := grant(s.proxied.Slot("a").WithContext(ctx), 10, marker)
	if !errors.Is(err, carryover.ErrUncertain) || errors.Is(err, context.Canceled) { // A caller may retry on the context's error.
		t.Errorf("got %v", err)
	}
	s.proxy.Refuse(false)
	wantGold(t, s.proxied, "a", 10)
}

func TestACommitThatTheSlotHasForgottenIsUncertain(t *testing.T) {
	s := newStage(t)
	add := func(saves *carryover.Saves[game], gold int, note string) error {
		return saves.Update(t.Context(), []string{"a"}, func(games []*game) error {
			*games[0] = game{games[0].Gold + gold, note}
			return nil
		})
	}
	check(grant(s.direct.Slot("a"), 0, ""))
	const servers = 70 // more than a slot remembers
	s.proxy.Stage(pgtest.Fault{Marker: marker, Deliver: pgtest.All, Then: func() {
		pool := newPool(t, s.url)
		for range servers {
			other := must(carryover.Open(schema, &carryover.Options{Backend: must(postgres.New(t.Context(), pool))}))
			check(add(other, 1, ""))
		}
	}})
	if err := add(s.proxied, 1000, marker); !errors.Is(err, carryover.ErrUncertain) {
		t.Errorf("got %v", err)
	}
	wantGold(t, s.direct, "a", 1000+servers)
}

func TestAServerThatVanishesLeavesNoLock(t *testing.T) {
	for _, delivery := range []pgtest.Delivery{pgtest.Half, pgtest.All} {
		s := newStage(t)
		check(grant(s.direct.Slot("a"), 10, ""))
		var err error
		s.proxy.Stage(pgtest.Fault{Marker: marker, Deliver: delivery, Then: func() {
			// PostgreSQL still has the first server's connection, and hears nothing on it.
			err = grant(s.direct.Slot("a").WithContext(within(t, 5*time.Second)), 1, "")
		}})
		_ = grant(s.proxied.Slot("a"), 100, marker)
		s.proxy.AwaitFault()
		if err != nil {
			t.Errorf("delivery %d: the other server got %v", delivery, err)
		}
	}
}

func TestLockedSlotsHoldUpNoOtherAndTheirDeadlinesHold(t *testing.T) {
	url := must(server.NewDatabase())
	saves := openSaves(t, url+"&pool_max_conns=2")
	const locked = 8
	for i := range locked {
		check(grant(saves.Slot(fmt.Sprint("locked", i)), 1, ""))
	}
	lock := must(newPool(t, url).Begin(t.Context()))
	defer func() { _ = lock.Rollback(t.Context()) }()
	must(lock.Exec(t.Context(), `SELECT FROM carryover_slots FOR UPDATE`))
	must(lock.Exec(t.Context(), `INSERT INTO carryover_slots VALUES ('being created', 1, 0, 0, 0, '')`))

	var waiting sync.WaitGroup
	for i := 1; i < locked; i++ {
		waiting.Go(func() { check(grant(saves.Slot(fmt.Sprint("locked", i)), 1, "")) })
	}
	for _, name := range []string{"locked0", "being created"} {
		// These return while the lock is held, or else the test never ends it.
		err := grant(saves.Slot(name).WithContext(within(t, 300*time.Millisecond)), 1, "")
		if !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, carryover.ErrUncertain) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for i := range 20 {
		if err := grant(saves.Slot(fmt.Sprint("free", i)).WithContext(within(t, 5*time.Second)), 1, ""); err != nil {
			t.Error(err)
			break
		}
	}
	check(lock.Rollback(t.Context()))
	waiting.Wait()
	wantGold(t, saves, "being created", 0)
	wantGold(t, saves, "locked0", 1)
	wantGold(t, saves, "locked1", 2)
}

func TestAUniqueViolationThatIsNoRaceIsAnError(t *testing.T) {
	url := must(server.NewDatabase())
	saves := openSaves(t, url)
	check(grant(saves.Slot("a"), 1, ""))
	check(server.RunSQL(url, `INSERT INTO carryover_revisions VALUES ('a', 2, 0, ''), ('new', 1, 0, '')`))
	for _, name := range []string{"a", "new"} {
		err := grant(saves.Slot(name).WithContext(within(t, 10*time.Second)), 1, "")
		if err == nil || errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "carryover_revisions_pkey") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	wantGold(t, saves, "a", 1)
}

// A large save sends its first pieces in commits that add no revision. Two servers
// that do so at once write the very same record.
func TestALookUpTellsOurStagedPiecesFromAnothers(t *testing.T) {
	s := newStage(t)
	proxied := must(postgres.Open(t.Context(), s.proxy.Route(s.url)))
	defer proxied.Close()
	direct := must(postgres.Open(t.Context(), s.url))
	defer direct.Close()
	stagePiece := func(db *postgres.DB, slot string, p backend.Piece) error {
		record := backend.Record{Slot: slot, Staged: true}
		return db.Commit(t.Context(), []backend.Write{{Record: record, AddPieces: []backend.Piece{p}}})
	}

	s.proxy.Stage(pgtest.Fault{Marker: marker, Deliver: pgtest.Nothing, Then: func() {
		check(stagePiece(direct, "theirs", piece(2, "another's")))
	}})
	if err := stagePiece(proxied, "theirs", piece(1, marker)); !errors.Is(err, backend.ErrConflict) {
		t.Errorf("a commit that never arrived returned %v", err)
	}
	wantPieces(t, direct, "theirs", map[int]string{2: "another's"})

	s.proxy.Stage(pgtest.Fault{Marker: marker, Deliver: pgtest.All})
	check(stagePiece(proxied, "ours", piece(1, marker)))
	wantPieces(t, direct, "ours", map[int]string{1: marker})
}
