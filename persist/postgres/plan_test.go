//go:build integration && unix

package postgres_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist/postgres"
)

// A large table raises a plan's estimated cost until PostgreSQL compiles it at every call.
// A threshold of 0 does the same to a small one, and auto_explain sends each plan back.
func TestAListIsNeverCompiled(t *testing.T) {
	config := must(pgxpool.ParseConfig(must(server.NewDatabase())))
	config.MaxConns = 1
	var plans []string
	config.ConnConfig.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { plans = append(plans, notice.Message) }
	pool := must(pgxpool.NewWithConfig(t.Context(), config))
	t.Cleanup(pool.Close)
	saves := must(carryover.Open(schema, &carryover.Options{Backend: must(postgres.New(t.Context(), pool))}))
	check(grant(saves.Slot("wren/1"), 5, ""))
	must(pool.Exec(t.Context(), `LOAD 'auto_explain'; SET auto_explain.log_min_duration = 0;
		SET auto_explain.log_level = notice; SET jit = on; SET jit_above_cost = 0`))

	plans = nil
	must(saves.ListPrefix("wren/"))
	if len(plans) == 0 {
		t.Fatal("the server sent no plan")
	}
	for _, plan := range plans {
		if strings.Contains(plan, "carryover_slots") && strings.Contains(plan, "JIT:") {
			t.Errorf("it was compiled:\n%s", plan)
		}
	}
}
