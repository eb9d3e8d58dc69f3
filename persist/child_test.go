package persist_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

const childVariable = "PERSIST_TEST_CHILD"

// child returns a command that runs t's top-level test again, after the words
// of wrapper, in a process where [childArgs] returns args.
func child(t *testing.T, wrapper []string, args ...string) *exec.Cmd {
	test, _, _ := strings.Cut(t.Name(), "/")
	words := append(wrapper, must(os.Executable())(t), "-test.run=^"+test+"$", fmt.Sprint("-nested=", *nested))
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Env = append(os.Environ(), childVariable+"="+strings.Join(args, "\n"), "GORACE=atexit_sleep_ms=0")
	return cmd
}

// childArgs returns nil in the parent.
func childArgs() []string {
	if args := os.Getenv(childVariable); args != "" {
		return strings.Split(args, "\n")
	}
	return nil
}

// job is work that a child repeats until it is killed.
type job struct {
	name string
	// start prepares the child, and returns what does round n, from 1.
	start func(t *testing.T, path string) func(n int)
	// survived checks the file when round n was the last acknowledged.
	survived func(t *testing.T, path string, n int)
}

func party(version, gold int) map[string]snapshot.Snapshot {
	snaps := map[string]snapshot.Snapshot{}
	for i := range 12 {
		snaps[fmt.Sprint("player", i)] = save(version, gold+i)
	}
	return snaps
}

func wantParty(t *testing.T, f *persist.File, version, gold int) {
	t.Helper()
	for slot, snap := range party(version, gold) {
		wantLoad(t, f, slot, snap)
	}
}

func writeParty(t *testing.T, path string) {
	f := open(t, path, nil)
	check(t, f.SaveAll(party(1, 0)), f.Close())
}

// sound opens a file after checking all of it.
func sound(t *testing.T, path string) *persist.File {
	t.Helper()
	if report := must(persist.Verify(path))(t); len(report.Damage) > 0 {
		t.Fatal(report.Damage)
	}
	return open(t, path, nil)
}

// breakMeta durably spoils the first meta page.
func breakMeta(t testing.TB, path string) {
	file := must(os.OpenFile(path, os.O_WRONLY, 0))(t)
	must(file.Write(make([]byte, 80)))(t)
	check(t, file.Sync(), file.Close())
}

func jobs() []job {
	return []job{
		{"create", func(t *testing.T, path string) func(int) {
			return func(n int) {
				f := open(t, fmt.Sprint(path, n), nil)
				check(t, f.Save("a", save(1, n)), f.Close())
			}
		}, func(t *testing.T, path string, n int) {
			for i := 1; i <= n; i++ {
				wantLoad(t, sound(t, fmt.Sprint(path, i)), "a", save(1, i))
			}
			check(t, open(t, fmt.Sprint(path, n+1), nil).Save("a", save(1, 0)))
		}},

		{"save", func(t *testing.T, path string) func(int) {
			writeParty(t, path)
			f := open(t, path, nil)
			check(t, f.Save("a", save(1, 0)))
			return func(n int) {
				check(t, f.Save("a", save(1, n)))
				if n%4 == 0 {
					check(t, f.Save("brief", save(1, n)), f.Delete("brief"))
				}
			}
		}, func(t *testing.T, path string, n int) {
			f := sound(t, path)
			if !must(f.Load("a"))(t).Equal(save(1, n+1)) {
				wantLoad(t, f, "a", save(1, n))
			}
			check(t, f.Save("a", save(1, 0)))
			wantParty(t, f, 1, 0)
		}},

		{"migrate", func(t *testing.T, path string) func(int) {
			writeParty(t, path)
			f := open(t, path, nil)
			return func(n int) { check(t, f.SaveAll(party(1+n, n))) }
		}, func(t *testing.T, path string, n int) {
			f := sound(t, path)
			if must(f.Load("player0"))(t).Version() == 2+n {
				n++
			}
			wantParty(t, f, 1+n, n)
			if n > 0 && !must(f.LoadRevision("player0", revisions(t, f, "player0")[1]))(t).Equal(save(n, n-1)) {
				t.Fatal("the revision before the migration is gone")
			}
		}},

		{"compact", func(t *testing.T, path string) func(int) {
			writeParty(t, path)
			return func(n int) {
				check(t, persist.Compact(path))
				f := open(t, path, nil)
				check(t, f.Save(fmt.Sprint(n), save(1, n)), f.Close())
			}
		}, wantRounds},

		{"shrink", func(t *testing.T, path string) func(int) {
			writeParty(t, path)
			f := open(t, path, nil)
			return func(n int) {
				check(t, f.Save("bulky", saveOfSize(1<<19)), f.Save(fmt.Sprint(n), save(1, n)), f.Delete("bulky"))
			}
		}, wantRounds},

		{"upgrade", func(t *testing.T, path string) func(int) {
			return func(n int) {
				released(t, "quest.db", fmt.Sprint(path, n))
				f := open(t, fmt.Sprint(path, n), nil)
				check(t, f.Save("~new", save(1, n)), f.Close())
			}
		}, func(t *testing.T, path string, n int) {
			reference := newPath(t)
			old := released(t, "quest.db", reference)
			for i := 1; i <= n+1; i++ {
				name := fmt.Sprint(path, i)
				if info, err := os.Stat(name); i > n && (err != nil || info.Size() < int64(len(old))) {
					break // The child had not finished copying the fixture.
				}
				f := sound(t, name)
				if _, err := f.Load("~new"); err == nil || i <= n {
					wantLoad(t, f, "~new", save(1, i))
					wantEqual(t, everything(t, name+oldCopy), everything(t, reference))
				}
			}
		}},

		worldJob,

		{"recover", func(t *testing.T, path string) func(int) {
			writeParty(t, path)
			return func(n int) {
				breakMeta(t, path)
				must(persist.Recover(path))(t)
				f := open(t, path, nil)
				check(t, f.Save(fmt.Sprint(n), save(1, n)), f.Close())
			}
		}, func(t *testing.T, path string, n int) {
			if copies := must(filepath.Glob(path + ".damaged*"))(t); len(copies) < n {
				t.Fatalf("after %d recoveries, kept only %v", n, copies)
			}
			// The one damage allowed is the child's own, not yet recovered from.
			if bytes.HasPrefix(read(t, path), make([]byte, 80)) {
				must(persist.Recover(path))(t)
			}
			wantRounds(t, path, n)
		}},
	}
}

func wantRounds(t *testing.T, path string, n int) {
	f := sound(t, path)
	wantParty(t, f, 1, 0)
	for i := 1; i <= n; i++ {
		wantLoad(t, f, fmt.Sprint(i), save(1, i))
	}
	check(t, f.Close(), persist.Compact(path))
}

// workIfChild does not return in a child.
func workIfChild(t *testing.T) {
	args := childArgs()
	for _, j := range jobs() {
		if args == nil || args[0] != j.name {
			continue
		}
		round := j.start(t, args[1])
		for n := 1; ; n++ {
			fmt.Println(n - 1)
			round(n)
		}
	}
}

// killed runs j in a child, kills it at a random moment, and returns the last
// round that it acknowledged.
func killed(t *testing.T, j job, path string, random *rand.Rand) int {
	cmd := child(t, nil, j.name, path)
	cmd.Stderr = os.Stderr
	lines := bufio.NewScanner(must(cmd.StdoutPipe())(t))
	check(t, cmd.Start())
	last, warmUp := -1, random.IntN(3)
	for lines.Scan() {
		n, err := strconv.Atoi(lines.Text())
		if err != nil {
			t.Errorf("child: %s", lines.Text())
			continue
		}
		if last = n; n == warmUp {
			time.Sleep(time.Duration(random.Int64N(int64(15 * time.Millisecond))))
			check(t, cmd.Process.Kill())
		}
	}
	var exit *exec.ExitError
	if err := cmd.Wait(); !errors.As(err, &exit) || last < warmUp || t.Failed() {
		t.Fatalf("the child stopped by itself: %v", err)
	}
	return last
}

func TestKill(t *testing.T) {
	workIfChild(t)
	random := rand.New(rand.NewPCG(3, 4))
	for _, j := range jobs() {
		kills, rounds := scale(4, 200), 0
		for range kills {
			t.Run(j.name, func(t *testing.T) {
				path := newPath(t)
				n := killed(t, j, path, random)
				j.survived(t, path, n)
				rounds += n
			})
		}
		t.Logf("%s: %d kills, after %d acknowledged rounds", j.name, kills, rounds)
	}
}

func TestTwoProcesses(t *testing.T) {
	if args := childArgs(); args != nil {
		f := open(t, args[0], nil)
		check(t, f.Save("a", save(1, 1)))
		fmt.Println("saved")
		_, _ = os.Stdin.Read(make([]byte, 1))
		check(t, f.Save("a", save(1, 2)))
		return
	}
	path := newPath(t)
	cmd := child(t, nil, path)
	stdin, stdout := must(cmd.StdinPipe())(t), must(cmd.StdoutPipe())(t)
	check(t, cmd.Start())
	must(bufio.NewReader(stdout).ReadString('\n'))(t)

	errs := make(chan error)
	calls := []func() error{
		func() error { return errOf(persist.Open(path, nil)) },
		func() error { return errOf(persist.Open(path, &persist.Options{ReadOnly: true, LockTimeout: -1})) },
		func() error { return errOf(persist.Verify(path)) },
		func() error { return errOf(persist.Recover(path)) },
		func() error { return persist.Compact(path) },
	}
	for _, call := range calls {
		go func() { errs <- call() }()
	}
	for range calls {
		wantErr(t, <-errs, persist.ErrLocked)
	}

	check(t, stdin.Close())
	wantLoad(t, open(t, path, &persist.Options{LockTimeout: time.Minute}), "a", save(1, 2))
	check(t, cmd.Wait())
}
