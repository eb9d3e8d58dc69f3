//go:build integration && unix

package main

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/internal/pgtest"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/postgres"
	"github.com/carryover-go/carryover/persist/snapshot"
)

var slotCount = flag.Int("slots", 100_000, "how many slots the workers share")

func startServer(t *testing.T) (*pgtest.Server, string) {
	server := must(pgtest.Start(""))
	t.Cleanup(func() { _ = server.Stop() })
	return server, must(server.NewDatabase())
}

func TestEveryCommandTakesADatabase(t *testing.T) {
	_, url := startServer(t)
	dir, decls := t.TempDir(), must(filepath.Abs(fixtures+"/v3.json"))
	for _, c := range []struct {
		status        int
		command, want string
	}{
		{0, "copy " + must(filepath.Abs(fixtures+"/v1.db")) + " URL", "1 taken"},
		{0, "list URL", "slot1"},
		{0, "migrate URL --dry-run --report page.html", "1 to migrate"},
		{0, "migrate URL", "1 migrated"},
		{0, "migrate URL", "1 current or done"},
		{1, "diff URL slot1", "step 3: $gold * 100"},
		{0, "set URL slot1 copper 5", "from 12500 to 5"},
		{0, "pin URL slot1 --note refund", "Pinned"},
		{0, "history URL slot1", "refund"},
		{0, "restore URL slot1 --at today", "Restored"},
		{0, "export URL slot1 --out a.json", "Wrote"},
		{0, "import URL slot2 a.json", "Imported"},
		{0, "new URL slot3", "Started"},
		{0, "delete URL slot3", "Deleted"},
		{0, "show URL slot2", "copper"},
		{0, "verify URL", "is sound; checked 2 slots"},
		{0, "copy URL back.db --slot slot1", "1 taken"},
		{0, "history back.db slot1", "refund"},
		{0, "set back.db slot1 copper 6", "to 6"},
		{0, "merge URL back.db --json", `"taken"`},
		{2, "show URL nobody", "no such slot"},
		{2, "compact URL", "PostgreSQL's own tools"},
		{2, "recover URL", "PostgreSQL's own tools"},
		{2, "migrate URL --out x.db", "savetool copy"},
		{2, "list URLx", "not valid"},
		{2, "URL", "unknown command"},
	} {
		cmd := exec.Command("savetool", append(strings.Fields(strings.ReplaceAll(c.command, "URL", url)), "--decl", decls)...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if exitStatus(err) != c.status || !bytes.Contains(out, []byte(c.want)) || bytes.Contains(out, []byte(pgtest.Password)) {
			t.Errorf("%s: %v\n%s", c.command, err, out)
		}
	}
}

func TestReadingAnEmptyDatabaseWritesNothing(t *testing.T) {
	server, url := startServer(t)
	dir, decls := t.TempDir(), must(filepath.Abs(fixtures+"/v3.json"))
	for command, status := range map[string]int{
		"list URL": 0, "verify URL": 0, "migrate URL --dry-run": 0, "copy URL a.db": 0,
		"show URL a": 2, "history URL a": 2, "export URL a": 2, "diff URL a": 2,
	} {
		savetool(t, dir, status, append(strings.Fields(strings.ReplaceAll(command, "URL", url)), "--decl", decls)...)
		if err := server.RunSQL(url, `CREATE TABLE carryover_layout (); DROP TABLE carryover_layout`); err != nil {
			t.Fatalf("%s has created the tables: %v", command, err)
		}
	}
}

func TestWorkersShareAMigrationWhilePlayersSave(t *testing.T) {
	type (
		before struct {
			Gold  int
			Party []struct{ HP int }
		}
		after struct {
			Copper int
			Party  []struct{ HP, Level int }
		}
	)
	schema := carryover.Schema[after]{Version: 2, Steps: []carryover.Step{{Version: 2, Set: map[string]string{"Copper": "$Gold * 100"}, Drop: []string{"Gold"}}}}
	server, url := startServer(t)
	decls := filepath.Join(t.TempDir(), "cvars.json")
	writeFile(t, decls, string(must(must(schema.Declarations()).MarshalJSON())))
	db := must(postgres.Open(t.Context(), url))
	file := must(persist.New(db, nil))
	defer file.Close()
	name := func(i int) string { return fmt.Sprintf("player-%07d", i) }
	first := must(carryover.Schema[before]{Version: 1}.Encode(&before{7, make([]struct{ HP int }, 20)}))
	for from := 0; from < *slotCount; from += 1000 {
		batch := map[string]snapshot.Snapshot{}
		for i := from; i < from+1000; i++ {
			batch[name(i)] = first
		}
		if err := file.SaveAll(batch); err != nil {
			t.Fatal(err)
		}
	}

	// Each player has slots of their own, and earns a copper with each save.
	var stop atomic.Bool
	var players sync.WaitGroup
	earned := make([]int, *slotCount)
	saves := must(carryover.Open(schema, &carryover.Options{Backend: must(postgres.Open(t.Context(), url))}))
	defer saves.Close()
	for player := range 4 {
		players.Go(func() {
			for random := rand.New(rand.NewPCG(1, uint64(player))); !stop.Load(); {
				i := random.IntN(*slotCount/4)*4 + player
				slot := saves.Slot(name(i))
				game, _, err := slot.Load()
				if time.Sleep(20 * time.Millisecond); err == nil {
					game.Copper++
					err = slot.Save(game)
				}
				if earned[i]++; err != nil {
					t.Errorf("a player was refused: %v", err)
					return
				}
			}
		})
	}
	defer func() { stop.Store(true); players.Wait() }()

	start, outputs, workers := time.Now(), make([]bytes.Buffer, 4), make([]*exec.Cmd, 4)
	for i := range workers {
		workers[i] = exec.Command("savetool", "migrate", url, "--decl", decls)
		if workers[i].Stdout, workers[i].Stderr = &outputs[i], &outputs[i]; workers[i].Start() != nil {
			t.Fatal("savetool does not start")
		}
	}
	old := must(snapshot.ReadHeader(must(first.MarshalBinary())))
	awaitShare := func(percent int) {
		for done := 0; done*100 < *slotCount*percent && time.Since(start) < 10*time.Minute; time.Sleep(100 * time.Millisecond) {
			_, done, _ = db.Count(t.Context(), backend.Schema{Version: 1, Fingerprint: old.Fingerprint})
		}
	}
	awaitShare(10)
	_ = workers[0].Process.Kill()
	awaitShare(30)
	if err := server.Crash(); err != nil {
		t.Fatal(err)
	}
	awaitShare(50)
	_ = workers[1].Process.Kill()
	for i, w := range workers {
		if err := w.Wait(); (err == nil) != (i >= 2) {
			t.Errorf("worker %d: %v\n%s", i, err, &outputs[i])
		}
		t.Logf("worker %d used %d MiB at most", i, w.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
	}
	stop.Store(true)
	players.Wait()
	elapsed, playerSaves := time.Since(start), 0

	for after, i := "", 0; i < *slotCount; after = name(i - 1) {
		_, err := db.ListPrefix(t.Context(), "", after, backend.Whole, func(r backend.Record, data []byte) error {
			var snap snapshot.Snapshot
			err := snap.UnmarshalBinary(data)
			copper, _ := snap.Get("Copper")
			migrations := len(r.Entries) - 1 - earned[i]
			if err != nil || r.Slot != name(i) || copper.String() != fmt.Sprint(700+earned[i]) || migrations > 1 || migrations == 0 && earned[i] == 0 {
				return fmt.Errorf("%s has %v copper in %d revisions, after %d saves: %w", r.Slot, copper, len(r.Entries), earned[i], err)
			}
			playerSaves, i = playerSaves+earned[i], i+1
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Logf("%d slots in %v, beside %d players' saves", *slotCount, elapsed, playerSaves)
}
