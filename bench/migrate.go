package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/carryover-go/carryover/bench/games"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// bulk migrates many saves of 200 variables, of which the update changes 5%.
type bulk struct {
	*run
	*work
	savetool, declPath string
	peakMiB            int
	cold               bool // the job at hand starts with its input out of the page cache
}

func (r *run) migrate() {
	b := &bulk{run: r, work: newWork(200), savetool: filepath.Join(r.dir, "savetool.exe"), declPath: filepath.Join(r.dir, "cvars.json")}
	build := exec.Command("go", "build", "-o", b.savetool, "./cmd/savetool")
	build.Dir, build.Stderr = "..", os.Stderr
	check(build.Run())
	check(os.WriteFile(b.declPath, b.Declarations(true), 0o600))

	// Each job uses up its input, so there are few rounds, and each makes its own.
	jobs := []struct {
		name  string
		saves int
		cold  bool
		run   func(n int) time.Duration
	}{
		{"JSON files, rewritten on all cores", 5_000, false, b.rewriteJSON},
		{"slots in one file", 10_000, false, b.migrateSlots},
		{"slots in one file", 100_000, false, b.migrateSlots},
		{"files of one slot", 500, false, b.migrateFiles},
		{"files of one slot", 5_000, false, b.migrateFiles},
		{"JSON files, from a cold cache", 5_000, true, b.rewriteJSON},
		{"slots in one file, from a cold cache", 10_000, true, b.migrateSlots},
		{"slots in one file, from a cold cache", 100_000, true, b.migrateSlots},
	}
	times := make([][]time.Duration, len(jobs))
	for range 3 {
		for i, job := range jobs {
			b.cold = job.cold
			times[i] = append(times[i], job.run(job.saves/r.shrink))
		}
	}
	heading("`savetool migrate`", "In all", "For each save")
	each := make([]time.Duration, len(jobs))
	for i, job := range jobs {
		each[i] = median(times[i]) / time.Duration(job.saves/r.shrink)
		row(fmt.Sprint(job.saves/r.shrink, " ", job.name), median(times[i]), each[i])
	}
	r.faster("`savetool migrate`, 100,000 slots, for each save against JSON files", each[0], each[2])
	r.faster("the same with both from a cold cache", each[5], each[7])
	r.note("its Go heap at the largest", fmt.Sprintf("%d MiB", b.peakMiB))
	r.scales("Migration time for ten times the slots", median(times[2]), median(times[1]))
	r.scales("the same from a cold cache", median(times[7]), median(times[6]))
	r.scales("Migration time for ten times the files", median(times[4]), median(times[3]))
	b.saveAmongOthers()
}

func (b *bulk) fill(saves *persist.File, slots int) {
	batch := map[string]snapshot.Snapshot{}
	for i := range slots {
		b.play()
		if batch[fmt.Sprintf("player%06d", i)] = b.game.Snapshot(); len(batch) == 1000 || i == slots-1 {
			check(saves.SaveAll(batch))
			clear(batch)
		}
	}
}

func (b *bulk) migrateSlots(n int) time.Duration {
	saves, path := b.openSaves()
	b.fill(saves, n)
	check(saves.Close())
	return b.runSavetool(filepath.Dir(path), n)
}

func (b *bulk) migrateFiles(n int) time.Duration {
	dir := b.newDir()
	for i := range n {
		saves := must(persist.Open(filepath.Join(dir, fmt.Sprint(i, ".db")), nil))
		b.fill(saves, 1)
		check(saves.Close())
	}
	return b.runSavetool(dir, n)
}

func (b *bulk) runSavetool(dir string, n int) time.Duration {
	defer os.RemoveAll(dir)
	if b.cold {
		evict(dir)
	}
	var out, trace bytes.Buffer
	cmd := exec.Command(b.savetool, "migrate", dir, "--decl", b.declPath)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "GODEBUG=gctrace=1"), &out, &trace
	took := timed(func() { check(cmd.Run()) })()
	if !strings.Contains(strings.ReplaceAll(out.String(), ",", ""), fmt.Sprintf(": %d migrated", n)) {
		log.Panicf("savetool did not migrate %d saves:\n%s", n, &out)
	}
	// The heap is largest as a collection ends.
	for _, match := range regexp.MustCompile(`\d+->(\d+)->\d+ MB`).FindAllStringSubmatch(trace.String(), -1) {
		b.peakMiB = max(b.peakMiB, must(strconv.Atoi(match[1])))
	}
	return took
}

func (b *bulk) rewriteJSON(n int) time.Duration {
	dir, paths := b.newDir(), make(chan string, n)
	defer os.RemoveAll(dir)
	data := must(json.Marshal(b.Values))
	for i := range n {
		path := filepath.Join(dir, fmt.Sprint(i, ".json"))
		writeDurably(path, data)
		paths <- path
	}
	close(paths)
	if b.cold {
		evict(dir)
	}
	return timed(func() {
		var wg sync.WaitGroup
		for range runtime.GOMAXPROCS(0) {
			wg.Go(func() {
				for path := range paths {
					b.rewriteOne(path)
				}
			})
		}
		wg.Wait()
	})()
}

func (b *bulk) rewriteOne(path string) {
	var m map[string]any
	check(json.Unmarshal(must(os.ReadFile(path)), &m))
	for i, name := range b.Names {
		switch add, remove, retype := games.Update(i); {
		case add:
			m[name+"_new"] = 0
		case remove:
			delete(m, name)
		case retype:
			m[name] = fmt.Sprint(m[name])
		}
	}
	writeDurably(path, must(json.Marshal(m)))
}

func (b *bulk) saveAmongOthers() {
	heading("Save of 200 variables", "Alone", "Beside 10,000 slots", "Beside 100,000")
	var contenders []contender
	for _, others := range []int{0, 10_000, 100_000} {
		saves, _ := b.openSaves()
		defer saves.Close()
		b.fill(saves, others/b.shrink)
		contenders = append(contenders, b.saving(saves))
	}
	times := b.race(contenders...)
	row("one save", times...)
	b.scales("Save time beside 100,000 other slots, against none", times[2], times[0])
	b.scales("the same against 10,000", times[2], times[1])
}
