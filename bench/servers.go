package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/bench/games"
	"github.com/carryover-go/carryover/internal/pgtest"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/postgres"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// servers measures what an online game asks of PostgreSQL.
func (r *run) servers() {
	server := r.startPostgres()
	defer func() { check(server.Stop()) }()
	pool, db := database(server)
	defer pool.Close()
	schema := carryover.Schema[games.Profile]{Version: 1}
	saves := must(carryover.Open(schema, &carryover.Options{Backend: db}))
	r.blocked(pool, saves)
	r.busySlot("in PostgreSQL", saves)
	file := openStruct(filepath.Join(r.newDir(), "saves.db"), schema)
	defer file.Close()
	r.busySlot("in a file", file)

	heading("A trade", "`Update`", "`SELECT … FOR UPDATE` on `jsonb`")
	trades(r, server, "one number", &struct{ Tick int }{})
	trades(r, server, "the profile", games.NewProfile(1))
	trades(r, server, "20 units", games.NewArmy(0.01))
}

// blocked has 100 players save at once, with and without one more whose row another
// transaction has locked. The lock lasts until they are done, and a second at least.
func (r *run) blocked(pool *pgxpool.Pool, saves *carryover.Saves[games.Profile]) {
	const players, savesEach = 100, 10
	saver := func(name string) func() {
		slot, game := saves.Slot(name), games.NewProfile(1)
		save := func() {
			game.Tick++
			check(<-slot.SaveAsync(game))
		}
		save()
		return save
	}
	var others []func()
	for i := range players {
		others = append(others, saver(fmt.Sprint("player", i)))
	}
	free := timed(func() {
		var playing sync.WaitGroup
		for _, save := range others {
			playing.Go(func() {
				for range savesEach {
					save()
				}
			})
		}
		playing.Wait()
	})

	stuck, locker := saver("stuck"), must(pgx.ConnectConfig(ctx, pool.Config().ConnConfig))
	defer locker.Close(ctx)
	held := func() time.Duration {
		lock := must(locker.Begin(ctx))
		must(lock.Exec(ctx, `SELECT FROM carryover_slots WHERE slot = 'stuck' FOR UPDATE`))
		second := time.After(time.Second / time.Duration(r.shrink))
		var waiting sync.WaitGroup
		waiting.Go(stuck)
		took := free()
		<-second
		check(lock.Rollback(ctx))
		waiting.Wait()
		return took
	}
	times := r.race(free, held)
	heading("PostgreSQL, 4 connections", "With no lock", "With one player blocked")
	row(fmt.Sprintf("%d players save %d times", players, savesEach), times...)
	r.note("100 players' saves while another's is blocked for a second", fmt.Sprintf("%.2f× as long", float64(times[1])/float64(times[0])))
}

// pair has the slots that a trade is between.
var pair = []string{"buyer", "seller"}

// trades compares Update with the transaction that a developer would write by hand.
func trades[T any](r *run, server *pgtest.Server, name string, game *T) {
	pool, db := database(server)
	defer pool.Close()
	saves := must(carryover.Open(carryover.Schema[T]{Version: 1}, &carryover.Options{Backend: db}))
	for _, slot := range pair {
		check(saves.Slot(slot).Save(game))
		must(pool.Exec(ctx, putJSON, slot, must(json.Marshal(game))))
	}
	change := func(traders []*T) error {
		for _, g := range traders {
			games.Ticker(g)()
		}
		return nil
	}
	times := r.race(
		timed(func() { check(saves.Update(ctx, pair, change)) }),
		timed(func() { check(pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return tradeByHand(tx, change) })) }))
	row("two slots of "+name, times...)
	r.note("`Update` of two slots of "+name+", against `SELECT … FOR UPDATE` on `jsonb`", fmt.Sprintf("%.2f× as fast", float64(times[1])/float64(times[0])))
}

// tradeByHand locks both rows in one query, and sends both updates in one batch.
func tradeByHand[T any](tx pgx.Tx, change func([]*T) error) error {
	rows := must(tx.Query(ctx, `SELECT data FROM saves WHERE slot = ANY($1) ORDER BY slot FOR UPDATE`, pair))
	var traders []*T
	for _, data := range must(pgx.CollectRows(rows, pgx.RowTo[[]byte])) {
		game := new(T)
		check(json.Unmarshal(data, game))
		traders = append(traders, game)
	}
	check(change(traders))
	var batch pgx.Batch
	for i, game := range traders {
		batch.Queue(`UPDATE saves SET data = $2 WHERE slot = $1`, pair[i], must(json.Marshal(game)))
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// busySlot has the same number of updates made to one slot by one caller and by 64.
func (r *run) busySlot(place string, saves *carryover.Saves[games.Profile]) {
	const updates = 128
	check(saves.Slot("busy").Save(games.NewProfile(1)))
	by := func(callers int) contender {
		return timed(func() {
			var calling sync.WaitGroup
			for range callers {
				calling.Go(func() {
					for range updates / callers {
						check(saves.Update(ctx, []string{"busy"}, func(g []*games.Profile) error {
							g[0].Tick++
							return nil
						}))
					}
				})
			}
			calling.Wait()
		})
	}
	times := r.race(by(1), by(64))
	r.note("64 callers of `Update` on one slot, "+place, fmt.Sprintf("%.2f× the rate of one", float64(times[0])/float64(times[1])))
}

// listing times ListPrefix of one player's four slots, among a thousand and a million.
// A random player's pages are mostly cold among a million, so one player is timed too.
func (r *run) listing(place string, open func() *persist.File) {
	if !regexp.MustCompile(r.jobs).MatchString(place) {
		return
	}
	const slotsEach, batchSize = 4, 2000
	snap := must(carryover.Schema[struct{ Gold int }]{Version: 1}.Encode(&struct{ Gold int }{}))
	prefix := func(player int) string { return fmt.Sprintf("player%07d/", player) }
	var contenders []contender
	for _, slots := range []int{1000, 1_000_000 / r.shrink} {
		file := open()
		defer file.Close()
		batch := map[string]snapshot.Snapshot{}
		for i := range slots {
			batch[fmt.Sprint(prefix(i/slotsEach), i%slotsEach)] = snap
			if len(batch) == batchSize || i == slots-1 {
				check(file.SaveAll(batch))
				clear(batch)
			}
		}
		list := func(player int) {
			if found := must(file.ListPrefix(prefix(player))); len(found) != slotsEach {
				log.Panicf("it lists %d slots", len(found))
			}
		}
		players := slots / slotsEach
		contenders = append(contenders, timed(func() { list(rand.N(players)) }), timed(func() { list(players / 2) }))
	}
	times := r.race(contenders...)
	for i, who := range []string{"a random player " + place, "the same player again " + place} {
		row(who, times[i], times[2+i])
		r.scales("`ListPrefix` among a million slots against a thousand, for "+who, times[2+i], times[i])
	}
}

// prefixes runs listing on each kind of back end.
func (r *run) prefixes() {
	server := r.startPostgres()
	defer func() { check(server.Stop()) }()
	heading("`ListPrefix` of four slots", "Among a thousand", "Among a million")
	r.listing("in PostgreSQL", func() *persist.File {
		return must(persist.New(must(postgres.Open(ctx, must(server.NewDatabase()))), nil))
	})
	r.listing("in a file", func() *persist.File {
		file, _ := r.openSaves()
		return file
	})
}
