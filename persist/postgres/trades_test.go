//go:build integration && unix

package postgres_test

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/internal/pgtest"
	"github.com/carryover-go/carryover/persist/postgres"
)

var tradeCount = flag.Int("trades", 4000, "how many trades the four processes make in all")

const (
	// traderURL and traderID are the environment variables that make this program a trader.
	traderURL, traderID = "CARRYOVER_TRADER_URL", "CARRYOVER_TRADER_ID"

	merchants      = 40
	startingGold   = 1000
	tradesAtOnce   = 4 // in each process
	killsInOneTest = 9
)

type merchant struct {
	Gold int
	// Paid counts the merchant's payments by the process that made them.
	Paid map[int]int
}

func openMerchants(url string) *carryover.Saves[merchant] {
	schema := carryover.Schema[merchant]{Version: 1, New: func() *merchant { return &merchant{startingGold, map[int]int{}} }}
	db, err := postgres.Open(context.Background(), url)
	for try := 0; err != nil && try < 600; try++ { // PostgreSQL may be restarting.
		time.Sleep(100 * time.Millisecond)
		db, err = postgres.Open(context.Background(), url)
	}
	return must(carryover.Open(schema, &carryover.Options{Backend: must(db, err)}))
}

// runTrader is the main function of a trader's process. It prints the outcome of each
// trade, until its standard input is closed.
func runTrader(url string, id int) {
	saves := openMerchants(url)
	var stop atomic.Bool
	var trading sync.WaitGroup
	for i := range tradesAtOnce {
		trading.Go(func() {
			random := rand.New(rand.NewPCG(uint64(id), uint64(i)))
			for !stop.Load() {
				fmt.Println(tradeAtRandom(saves, random, id))
			}
		})
	}
	_, _ = os.Stdin.Read(make([]byte, 1))
	stop.Store(true)
	trading.Wait()
}

func tradeAtRandom(saves *carryover.Saves[merchant], random *rand.Rand, id int) (outcome string) {
	// One trade in five has so little time that it may run out at any step.
	limit := time.Minute
	if random.IntN(5) == 0 {
		limit = time.Duration(random.IntN(10_000)) * time.Microsecond
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	pair, price := random.Perm(merchants)[:2], 1+random.IntN(50)
	err := saves.Update(ctx, []string{strconv.Itoa(pair[0]), strconv.Itoa(pair[1])}, func(m []*merchant) error {
		gold := min(price, m[0].Gold)
		m[0].Gold -= gold
		m[1].Gold += gold
		m[0].Paid[id]++
		return nil
	})
	switch {
	case err == nil:
		return "stored"
	case errors.Is(err, carryover.ErrUncertain):
		return "uncertain"
	case errors.Is(err, context.DeadlineExceeded) && limit < time.Minute:
		return "timeout"
	}
	return fmt.Sprintf("%q", err)
}

// trader is a running process, and the count of each outcome that it has reported.
type trader struct {
	cmd      *exec.Cmd
	stop     func() error
	finished chan struct{}
	outcomes map[string]int
	killed   bool
}

func startTrader(t *testing.T, url string, id int, stored *atomic.Int64) *trader {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()))
	cmd.Env = append(os.Environ(), traderURL+"="+url, traderID+"="+strconv.Itoa(id))
	cmd.Stderr = os.Stderr
	tr := &trader{cmd: cmd, stop: must(cmd.StdinPipe()).Close, finished: make(chan struct{}), outcomes: map[string]int{}}
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	check(cmd.Start())
	go func() {
		defer close(tr.finished)
		for lines.Scan() {
			tr.outcomes[lines.Text()]++
			if lines.Text() == "stored" {
				stored.Add(1)
			}
		}
	}()
	return tr
}

// audit reads every merchant as of one moment. It checks the total of gold, and
// returns the count of trades by process.
func audit(t *testing.T, saves *carryover.Saves[merchant]) (paid map[int]int) {
	names := make([]string, merchants)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	gold, paid := 0, map[int]int{}
	check(saves.Update(t.Context(), names, func(all []*merchant) error {
		for _, m := range all {
			gold += m.Gold
			for id, n := range m.Paid {
				paid[id] += n
			}
		}
		return nil
	}))
	if gold != merchants*startingGold {
		t.Fatalf("there is %d gold, and there was %d", gold, merchants*startingGold)
	}
	return paid
}

func TestTradesSurviveKillsTimeoutsAndARestart(t *testing.T) {
	own := must(pgtest.Start(""))
	defer func() { check(own.Stop()) }()
	url := must(own.NewDatabase())
	saves := openMerchants(url)
	defer saves.Close()
	for i := range merchants {
		slot := saves.Slot(strconv.Itoa(i))
		m, _, err := slot.LoadOrNew()
		check(slot.Save(must(m, err)))
	}

	var stored atomic.Int64
	var traders []*trader
	for id := range 4 {
		traders = append(traders, startTrader(t, url, id, &stored))
	}
	awaitTrades := func(n int) {
		last, lastChange := stored.Load(), time.Now()
		for stored.Load() < int64(n) {
			time.Sleep(50 * time.Millisecond)
			audit(t, saves)
			if now := stored.Load(); now > last {
				last, lastChange = now, time.Now()
			} else if time.Since(lastChange) > time.Minute {
				t.Fatal("no trade has been made for a minute")
			}
		}
	}
	// The first process is never killed, so that its count can be checked exactly.
	start := time.Now()
	for kill := 1; kill <= killsInOneTest; kill++ {
		awaitTrades(*tradeCount * kill / (killsInOneTest + 1))
		traders[kill].killed = true
		check(traders[kill].cmd.Process.Kill())
		traders = append(traders, startTrader(t, url, len(traders), &stored))
		if kill == killsInOneTest/2 {
			check(own.Crash())
		}
	}
	awaitTrades(*tradeCount)

	for _, tr := range traders {
		check(tr.stop())
		<-tr.finished
		if err := tr.cmd.Wait(); err != nil && !tr.killed {
			t.Error(err)
		}
	}
	paid, total := audit(t, saves), map[string]int{}
	for id, tr := range traders {
		least, most := tr.outcomes["stored"], tr.outcomes["stored"]+tr.outcomes["uncertain"]
		if tr.killed {
			most += tradesAtOnce
		}
		if paid[id] < least || paid[id] > most {
			t.Errorf("process %d reported %v, and %d of its trades are stored", id, tr.outcomes, paid[id])
		}
		for outcome, n := range tr.outcomes {
			total[outcome] += n
			if strings.HasPrefix(outcome, `"`) {
				t.Errorf("process %d got %s", id, outcome)
			}
		}
	}
	if total["timeout"] == 0 {
		t.Error("no trade timed out")
	}
	if strings.Contains(must(own.Log()), "deadlock detected") {
		t.Error("PostgreSQL found a deadlock")
	}
	t.Logf("%v in %v, with %d kills and a restart", total, time.Since(start), killsInOneTest)
}
