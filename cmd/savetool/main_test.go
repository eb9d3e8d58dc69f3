package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

// TestMain puts savetool on the PATH.
func TestMain(m *testing.M) {
	// Otherwise each run under the race detector sleeps for a second as it ends.
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"savetool": main})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			return os.CopyFS(filepath.Join(env.WorkDir, "foreign"), os.DirFS("../../testdata/foreign"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":    exitsCmd,
			"refuses":  refusesCmd,
			"readonly": readonlyCmd,
			"generate": generateCmd,
			"lock":     lockCmd,
			"replace":  replaceCmd,
			"paste":    pasteCmd,
			"hardlink": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.Link(ts.MkAbs(args[0]), ts.MkAbs(args[1])))
			},
		},
	})
}

func exitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

// exits STATUS ARGS... runs savetool and wants that exit status.
func exitsCmd(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec("savetool", args[1:]...); strconv.Itoa(exitStatus(err)) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// readonly STATUS ARGS... is exits, and wants no file created or changed.
func readonlyCmd(ts *testscript.TestScript, _ bool, args []string) {
	before := treeSum(ts.MkAbs("."))
	if exitsCmd(ts, false, args); treeSum(ts.MkAbs(".")) != before {
		ts.Fatalf("a file was created or changed")
	}
}

// refuses TEXT ARGS... wants exit status 2, one line of error that has TEXT in
// it, no other output, and no file created or changed.
func refusesCmd(ts *testscript.TestScript, _ bool, args []string) {
	readonlyCmd(ts, false, append([]string{"2"}, args[1:]...))
	if stderr := ts.ReadFile("stderr"); !strings.Contains(stderr, args[0]) || strings.Count(stderr, "\n") != 1 || ts.ReadFile("stdout") != "" {
		ts.Fatalf("want one line with %q, and no other output", args[0])
	}
}

func treeSum(root string) string {
	sum := sha256.New()
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path) // a folder counts by its name
		fmt.Fprintf(sum, "%q %x\n", path, sha256.Sum256(data))
		return nil
	})
	return string(sum.Sum(nil))
}

// generate writes slots p0, p1 and so on, with a label and an attachment. Each
// has its number as gold; every fourth has a luck of 3.5.
func generate(path string, decls *decl.Set, first, count int) error {
	snaps := map[string]snapshot.Snapshot{}
	defaults := store.New(decls).Snapshot().WithLabel("place", "Marsh").WithAttachment("thumbnail", []byte{0xff})
	for i := first; i < first+count; i++ {
		snaps[fmt.Sprint("p", i)] = defaults.With("gold", must(coerce.Of(i))).With("luck", must(coerce.Of([]float64{1, 2, 3, 3.5}[i%4])))
	}
	if strings.HasSuffix(path, ".snap") {
		return os.WriteFile(path, must(snaps[fmt.Sprint("p", first)].MarshalBinary()), 0o600)
	}
	saves := must(persist.Open(path, nil))
	return errors.Join(saves.SaveAll(snaps), saves.Close())
}

// generate DECL FILE FIRST COUNT. A FILE that ends in .snap is a portable snapshot.
func generateCmd(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(generate(ts.MkAbs(args[1]), must(decl.Load(ts.MkAbs(args[0]))), must(strconv.Atoi(args[2])), must(strconv.Atoi(args[3]))))
}

// paste SNAP FILE BEFORE AFTER writes a portable snapshot's text between two Go-escaped
// strings. A FILE that ends in .utf16 is written as PowerShell would.
func pasteCmd(ts *testscript.TestScript, _ bool, args []string) {
	unescape := func(text string) string { return must(strconv.Unquote(`"` + text + `"`)) }
	text := unescape(args[2]) + base64.StdEncoding.EncodeToString([]byte(ts.ReadFile(args[0]))) + unescape(args[3])
	if strings.HasSuffix(args[1], ".utf16") {
		text = must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text), 0o600))
}

// lock FILE holds a save file open, as a game would, until the script ends.
func lockCmd(ts *testscript.TestScript, _ bool, args []string) {
	saves := must(persist.Open(ts.MkAbs(args[0]), nil))
	ts.Defer(func() { ts.Check(saves.Close()) })
}

// replace FILE OLD NEW edits a file's bytes.
func replaceCmd(ts *testscript.TestScript, _ bool, args []string) {
	data := []byte(ts.ReadFile(args[0]))
	if !bytes.Contains(data, []byte(args[1])) {
		ts.Fatalf("%s lacks %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), bytes.ReplaceAll(data, []byte(args[1]), []byte(args[2])), 0o600))
}
