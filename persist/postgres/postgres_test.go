//go:build integration && unix

package postgres_test

import (
	"errors"
	"flag"
	"log"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/internal/pgtest"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/backendtest"
	"github.com/carryover-go/carryover/persist/postgres"
)

var server *pgtest.Server

func TestMain(m *testing.M) {
	if url := os.Getenv(traderURL); url != "" {
		runTrader(url, must(strconv.Atoi(os.Getenv(traderID))))
		return
	}
	check(errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")))
	server = must(pgtest.Start(""))
	status := m.Run()
	check(server.Stop())
	os.Exit(status)
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

type game struct {
	Gold int
	Note string
}

var schema = carryover.Schema[game]{Version: 1}

func openSaves(t *testing.T, url string) *carryover.Saves[game] {
	saves := must(carryover.Open(schema, &carryover.Options{Backend: must(postgres.Open(t.Context(), url))}))
	t.Cleanup(func() { check(saves.Close()) })
	return saves
}

func newPool(t *testing.T, url string) *pgxpool.Pool {
	pool := must(pgxpool.New(t.Context(), url))
	t.Cleanup(pool.Close)
	return pool
}

// grant loads a slot and saves it with more gold.
func grant(slot *carryover.Slot[game], gold int, note string) error {
	g, _, err := slot.LoadOrNew()
	if err != nil {
		return err
	}
	return slot.Save(&game{g.Gold + gold, note})
}

func wantGold(t *testing.T, saves *carryover.Saves[game], slot string, want int) {
	t.Helper()
	if g, _, err := saves.Slot(slot).LoadOrNew(); err != nil || g.Gold != want {
		t.Errorf("%s has %+v and %v, want %d gold", slot, g, err, want)
	}
}

func TestSuite(t *testing.T) {
	backendtest.Run(t, func(t *testing.T) backendtest.Opener {
		url := must(server.NewDatabase())
		return func() (backend.Backend, error) { return postgres.Open(t.Context(), url) }
	})
}

func TestManyServersStartAtOnceAndConflict(t *testing.T) {
	ctx, url := t.Context(), must(server.NewDatabase())
	var loaded, done sync.WaitGroup
	var saved atomic.Int32
	loaded.Add(12)
	for gold := range 12 {
		done.Go(func() {
			db, err := postgres.Open(ctx, url)
			check(err)
			saves, err := carryover.Open(schema, &carryover.Options{Backend: db})
			check(err)
			defer saves.Close()
			slot := saves.Slot("player-41").WithContext(ctx)
			_, _, err = slot.LoadOrNew()
			check(err)
			loaded.Done()
			loaded.Wait()
			if err := slot.Save(&game{Gold: gold}); err == nil {
				saved.Add(1)
			} else if !errors.Is(err, carryover.ErrConflict) {
				t.Error(err)
			}
		})
	}
	if done.Wait(); saved.Load() != 1 {
		t.Errorf("%d of them saved", saved.Load())
	}
}

func TestANewerLayoutIsRefused(t *testing.T) {
	pool := must(pgxpool.New(t.Context(), must(server.NewDatabase())))
	defer pool.Close()
	check(must(postgres.New(t.Context(), pool)).Close())
	must(pool.Exec(t.Context(), "UPDATE carryover_layout SET layout = 2"))
	if _, err := postgres.New(t.Context(), pool); !errors.Is(err, persist.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}

func TestNoErrorHasThePassword(t *testing.T) {
	url := must(server.NewDatabase())
	for _, bad := range []string{url + "x", url + "?sslmode=nonsense", strings.Replace(url, pgtest.Password, pgtest.Password+"/x", 1), strings.Replace(url, pgtest.Password, pgtest.Password+"x", 1)} {
		if _, err := postgres.Open(t.Context(), bad); err == nil || strings.Contains(err.Error(), pgtest.Password) {
			t.Errorf("got %v", err)
		}
	}
}
