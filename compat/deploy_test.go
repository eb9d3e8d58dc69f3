//go:build integration && unix

package compat_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/internal/release"
)

// gameServer is a running testdata/server.
type gameServer struct {
	requests io.Writer
	replies  *bufio.Reader
}

func startGameServer(t *testing.T, program, url string) gameServer {
	cmd := exec.Command(program, url)
	cmd.Stderr = os.Stderr
	requests, replies := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(cmd.Start())
	t.Cleanup(func() {
		check(requests.Close())
		check(cmd.Wait())
	})
	return gameServer{requests, bufio.NewReader(replies)}
}

func (s gameServer) ask(request string) string {
	must(fmt.Fprintln(s.requests, request))
	return strings.TrimSpace(must(s.replies.ReadString('\n')))
}

func (s gameServer) want(t *testing.T, request, reply string) {
	t.Helper()
	if got := s.ask(request); got != reply {
		t.Errorf("%s: got %s, want %s", request, got, reply)
	}
}

func TestARollingDeployBesideTheLastRelease(t *testing.T) {
	oldProgram := must(release.Build(release.Last, t.TempDir(), "compat/testdata/server"))
	newProgram := must(release.Build("", t.TempDir(), "compat/testdata/server"))
	server, _ := newDatabase(t)
	for _, first := range []string{"old", "new"} {
		t.Run("the "+first+" server made the tables", func(t *testing.T) {
			url := must(server.NewDatabase())
			programs := map[string]string{"old": oldProgram, "new": newProgram}
			startGameServer(t, programs[first], url).want(t, "load a", "0")
			older, newer := startGameServer(t, oldProgram, url), startGameServer(t, newProgram, url)
			testTakingTurns(t, older, newer, databaseAt(t, url))
			testRacing(t, older, newer)
			startGameServer(t, oldProgram, url).want(t, "grant late", "1") // An old server can still start.
		})
	}
}

func testTakingTurns(t *testing.T, older, newer gameServer, open opener) {
	older.want(t, "grant a", "1")
	newer.want(t, "load a", "1")
	older.want(t, "grant a", "2") // A load by the new server has changed nothing.
	newer.want(t, "grant a", "3")
	for _, verb := range []string{"load", "grant", "blind", "overwrite", "delete"} {
		older.want(t, verb+" a", "newer")
	}
	newer.want(t, "load a", "3")

	// An erasure does not disturb the old server, which may use the name again.
	saves := must(carryover.Open(carryover.Schema[struct{ Gold int }]{Game: "deploy", Version: 1}, open()))
	defer saves.Close()
	check(saves.Slot("a").Erase())
	older.want(t, "grant a", "1")
	newer.want(t, "grant a", "2")
}

// testRacing has both servers grant gold to each slot at the same moment, until the
// old one is refused. The slot must then hold every grant that was acknowledged.
func testRacing(t *testing.T, older, newer gameServer) {
	for i := range 100 {
		slot := fmt.Sprint("race", i)
		oldGrants, newGrants := 0, 0
		for range i % 3 { // The slot may be new, or the old server's.
			oldGrants++
			older.want(t, "grant "+slot, strconv.Itoa(oldGrants))
		}
		var racing sync.WaitGroup
		racing.Go(func() {
			for range 3 {
				reply := older.ask("grant " + slot)
				if _, err := strconv.Atoi(reply); err == nil {
					oldGrants++
				} else if reply != "newer" && reply != "conflict" {
					t.Errorf("the old server says %s", reply)
				}
			}
		})
		for newGrants < 2 {
			reply := newer.ask("grant " + slot)
			if _, err := strconv.Atoi(reply); err == nil {
				newGrants++
			} else if reply != "conflict" {
				racing.Wait()
				t.Fatalf("the new server says %s", reply)
			}
		}
		racing.Wait()
		newer.want(t, "load "+slot, strconv.Itoa(oldGrants+newGrants))
		older.want(t, "load "+slot, "newer")
	}
}
