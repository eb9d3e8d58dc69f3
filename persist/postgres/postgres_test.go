//go:build integration && unix

package postgres_test

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"os"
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

type game struct{ Gold int }

var schema = carryover.Schema[game]{Version: 1}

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
			if err := slot.Save(&game{gold}); err == nil {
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

// cutting is a connection that breaks at a commit, before it is sent or before its answer is read.
type cutting struct {
	net.Conn
	cuts   *atomic.Int32
	isSent bool
}

func (c cutting) Write(data []byte) (int, error) {
	if !strings.Contains(string(data), "commit") || c.cuts.Add(-1) < 0 {
		return c.Conn.Write(data)
	}
	if c.isSent {
		must(c.Conn.Write(data))
		must(c.Read(make([]byte, 1)))
	}
	return len(data), c.Close()
}

func TestALostAnswerIsNeitherDoubledNorAConflict(t *testing.T) {
	for _, isSent := range []bool{false, true} {
		var cuts atomic.Int32
		config := must(pgxpool.ParseConfig(must(server.NewDatabase())))
		config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			return cutting{conn, &cuts, isSent}, err
		}
		pool := must(pgxpool.NewWithConfig(t.Context(), config))
		defer pool.Close()
		slot := must(carryover.Open(schema, &carryover.Options{Backend: must(postgres.New(t.Context(), pool))})).Slot("a")
		for gold := range 3 {
			cuts.Store(1)
			if err := slot.Save(&game{gold}); err != nil || cuts.Load() > 0 {
				t.Fatalf("got %v, with %d cuts left", err, cuts.Load())
			}
		}
		if history := must(slot.History()); len(history) != 3 {
			t.Errorf("the history is %+v", history)
		}
	}
}
