//go:build unix

// Package updates_test tries savetest on games whose source is edited, in a real
// module. Each state of a game is a package, and one test binary holds them all.
package updates_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	// The module is built offline, with what this import makes the go command fetch.
	_ "github.com/carryover-go/carryover/savetest"
)

// build is the source of a game: its declarations, and the parts of its schema.
type build struct {
	code    string
	version int
	types   []string
	steps   []string
	facts   string // the fields of a driver.Facts
}

const gameFile = `package game

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"games/driver"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/savetest"
)

var _ = []any{bytes.Cut, gob.Register, json.Valid, fmt.Sprint, strings.Cut, time.Now, savetest.Between}

%s

func init() {
	driver.Register(%q, carryover.Schema[Game]{
		Version: %d,
		Types: []carryover.Type{
			%s
		},
		Steps: []carryover.Step{
			%s
		},
	}, driver.Facts{%s})
}
`

// job is a driver.Job, and what to do with its result.
type job struct {
	Do, Build, Dir string
	Earlier        []string
	then           func(result string)
}

type module struct {
	t      testing.TB
	dir    string
	builds []string
	jobs   []job
}

func newModule(t testing.TB) *module {
	m := &module{t: t, dir: t.TempDir()}
	root, err := filepath.Abs("../..")
	m.check(err)
	const library = "github.com/carryover-go/carryover"
	requires := regexp.MustCompile(`(?m)^module .*`).ReplaceAllString(m.read(root+"/go.mod"), "module games")
	m.write("go.mod", fmt.Sprintf("%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", requires, library, root))
	m.write("go.sum", m.read(root+"/go.sum"))
	m.check(os.CopyFS(filepath.Join(m.dir, "driver"), os.DirFS("testdata/driver")))
	return m
}

func (m *module) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *module) read(path string) string {
	data, err := os.ReadFile(path)
	m.check(err)
	return string(data)
}

func (m *module) write(name, text string) {
	path := filepath.Join(m.dir, name)
	m.check(os.MkdirAll(filepath.Dir(path), 0o700))
	m.check(os.WriteFile(path, []byte(text), 0o600))
}

// add writes a build as a package, and returns its name.
func (m *module) add(b build) string {
	name := fmt.Sprint("b", len(m.builds))
	m.builds = append(m.builds, name)
	m.write(name+"/game.go", fmt.Sprintf(gameFile, b.code, name, b.version, strings.Join(b.types, "\n"), strings.Join(b.steps, "\n"), b.facts))
	return name
}

// must queues a job that has to succeed.
func (m *module) must(label string, j job) {
	j.then = func(result string) {
		if result != "" {
			m.t.Errorf("%s: the %s of %s fails:\n%s", label, j.Do, j.Build, result)
		}
	}
	m.jobs = append(m.jobs, j)
}

// run compiles the builds that the queued jobs name, and does those jobs.
func (m *module) run() {
	jobs, imports := m.jobs, ""
	m.jobs = nil
	for _, j := range jobs {
		for _, name := range append([]string{j.Build}, j.Earlier...) {
			imports += fmt.Sprintf("import _ \"games/%s\"\n", name)
		}
	}
	m.write("run_test.go", "package games\nimport \"testing\"\nimport \"games/driver\"\n"+imports+"func Test(t *testing.T) { driver.Run(t) }\n")
	data, err := json.Marshal(jobs)
	m.check(err)
	m.write("jobs.json", string(data))
	cmd := exec.Command("go", "test", "-vet=off", "-count=1", "-timeout=1h", ".")
	// The games need not run fast, and most of the time goes into compiling them.
	cmd.Dir, cmd.Env = m.dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off", "GOFLAGS='-gcflags=games/...=-N -l -dwarf=false'")
	if out, err := cmd.CombinedOutput(); err != nil {
		m.t.Fatalf("%v\n%s", err, out)
	}
	var results []string
	m.check(json.Unmarshal([]byte(m.read(filepath.Join(m.dir, "results.json"))), &results))
	for i, j := range jobs {
		j.then(results[i])
	}
}
