//go:build integration && unix

package slots_test

import (
	"flag"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/carryover-go/carryover/internal/pgtest"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/postgres"
)

func TestNoSaveIsLostInPostgreSQL(t *testing.T) {
	// A history takes ten times as long here as in a file.
	if flag.Lookup("rapid.checks").Value.String() == defaultChecks {
		check(flag.Set("rapid.checks", "150"))
		defer func() { check(flag.Set("rapid.checks", defaultChecks)) }()
	}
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
