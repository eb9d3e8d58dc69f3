package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/bench/games"
	"github.com/carryover-go/carryover/internal/pgtest"
	engine "github.com/carryover-go/carryover/migrate/bulk"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/postgres"
	"github.com/carryover-go/carryover/persist/snapshot"
)

var ctx = context.Background()

// database is an empty one, with a table of jsonb for the peer.
func database(server *pgtest.Server) (*pgxpool.Pool, *postgres.DB) {
	pool := must(pgxpool.New(ctx, must(server.NewDatabase())+"&pool_max_conns=4"))
	must(pool.Exec(ctx, `CREATE TABLE saves (slot text PRIMARY KEY, data jsonb NOT NULL)`))
	return pool, must(postgres.New(ctx, pool))
}

const putJSON = `INSERT INTO saves VALUES ($1, $2) ON CONFLICT (slot) DO UPDATE SET data = excluded.data`

func (r *run) startPostgres() *pgtest.Server {
	check(os.Chmod(r.dir, 0o711)) // the server may be another user
	return must(pgtest.Start(r.dir))
}

func (r *run) postgres() {
	server := r.startPostgres()
	defer func() { check(server.Stop()) }()
	pool, db := database(server)
	defer pool.Close()
	army := games.NewArmy(1 / float64(r.shrink))
	slot := must(carryover.Open(carryover.Schema[games.Army]{Version: 1}, &carryover.Options{Backend: db})).Slot("slot")
	save := r.race(
		after(games.Ticker(army), timed(func() { check(slot.Save(army)) })),
		after(games.Ticker(army), timed(func() { must(pool.Exec(ctx, putJSON, "slot", must(json.Marshal(army)))) })))
	load := r.race(
		timed(func() { mustLoad(slot) }),
		timed(func() {
			var data []byte
			check(pool.QueryRow(ctx, `SELECT data FROM saves WHERE slot = $1`, "slot").Scan(&data))
			check(json.Unmarshal(data, new(games.Army)))
		}))

	var ourTimes, theirTimes []time.Duration
	slots := 10_000 / r.shrink
	for range 3 {
		ourTime, theirTime := migrateBoth(server, slots)
		ourTimes, theirTimes = append(ourTimes, ourTime), append(theirTimes, theirTime)
	}
	heading("PostgreSQL", "Carryover", "jsonb")
	row("save the units", save...)
	row("load the units", load...)
	row(fmt.Sprintf("migrate %d saves of 20 units", slots), median(ourTimes), median(theirTimes))
	r.faster("PostgreSQL: save of the units, against `jsonb`", save[atJSON], save[ours])
	r.faster("PostgreSQL: load", load[atJSON], load[ours])
	r.faster("PostgreSQL: bulk migration, against a loop on as many connections", median(theirTimes), median(ourTimes))
}

func migrateBoth(server *pgtest.Server, slots int) (ourTime, theirTime time.Duration) {
	pool, db := database(server)
	defer pool.Close()
	army, file := games.NewArmy(0.01), must(persist.New(db, nil))
	snap, data := must(carryover.Schema[games.Army]{Version: 1}.Encode(army)), must(json.Marshal(army))
	batch, names := map[string]snapshot.Snapshot{}, make(chan string, slots)
	var rows [][]any
	for i := range slots {
		name := fmt.Sprintf("player%06d", i)
		batch[name], rows = snap, append(rows, []any{name, data})
		names <- name
	}
	close(names)
	check(file.SaveAll(batch))
	must(pool.CopyFrom(ctx, pgx.Identifier{"saves"}, []string{"slot", "data"}, pgx.CopyFromRows(rows)))
	must(pool.Exec(ctx, `ANALYZE; CHECKPOINT`))

	decls := must(carryover.Schema[games.LaterArmy]{Version: 2}.Declarations())
	ourTime = timed(func() {
		if sum := must(engine.Migrate(ctx, file, decls, nil)); sum.Written != slots {
			log.Panicf("the migration gave %+v", sum)
		}
	})()
	theirTime = timed(func() {
		var wg sync.WaitGroup
		for range pool.Config().MaxConns {
			wg.Go(func() {
				for name := range names {
					var data []byte
					var later games.LaterArmy
					check(pool.QueryRow(ctx, `SELECT data FROM saves WHERE slot = $1`, name).Scan(&data))
					check(json.Unmarshal(data, &later))
					must(pool.Exec(ctx, `UPDATE saves SET data = $2 WHERE slot = $1`, name, must(json.Marshal(later))))
				}
			})
		}
		wg.Wait()
	})()
	return ourTime, theirTime
}
