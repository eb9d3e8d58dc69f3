//go:build integration && unix

package slots_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/carryover-go/carryover/internal/pgtest"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/postgres"
)

func TestNoSaveIsLostInPostgreSQL(t *testing.T) {
	server := must(pgtest.Start(""))
	defer func() { check(server.Stop()) }()
	var pools [2]*pgxpool.Pool
	for i := range pools {
		pools[i] = must(pgxpool.New(t.Context(), must(server.NewDatabase())))
		defer pools[i].Close()
	}
	runModel(t, func() (connect [2]func() persist.Backend) {
		for i, pool := range pools {
			must(pool.Exec(t.Context(), "DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
			connect[i] = func() persist.Backend { return must(postgres.New(t.Context(), pool)) }
		}
		return connect
	})
}
