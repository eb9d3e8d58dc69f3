package main

import (
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/bench/games"
)

// servers measures what an online game asks of PostgreSQL.
func (r *run) servers() {
	server := r.startPostgres()
	defer func() { check(server.Stop()) }()
	pool, db := database(server)
	defer pool.Close()
	r.blocked(pool, must(carryover.Open(carryover.Schema[games.Profile]{Version: 1}, &carryover.Options{Backend: db})))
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
