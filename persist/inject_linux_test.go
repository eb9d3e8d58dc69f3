package persist_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

type contents map[string]snapshot.Snapshot

// step is one call that writes, and what the file holds once it has succeeded.
type step struct {
	run   func() error
	after contents
}

// script goes through every kind of write. The file is open while *f is not nil.
func script(path string, f **persist.File) []step {
	reopen := func() (err error) {
		*f, err = persist.Open(path, nil)
		return err
	}
	shut := func(then func() error) func() error {
		return func() error {
			if *f != nil {
				if err := (*f).Close(); err != nil {
					return err
				}
				*f = nil
			}
			return then()
		}
	}
	one, big := save(1, 1), save(2, 3).WithAttachment("grows the file", bytes.Repeat([]byte{1}, 100_000))
	two, three := save(2, 2), save(2, 7)
	return []step{
		{reopen, contents{}},
		{func() error { return (*f).Save("a", one) }, contents{"a": one}},
		{func() error { return (*f).SaveAll(contents{"a": two, "b": big}) }, contents{"a": two, "b": big}},
		{func() error { return (*f).Delete("b") }, contents{"a": two}},
		{shut(func() error { return persist.Compact(path) }), contents{"a": two}},
		{reopen, contents{"a": two}},
		{func() error { return (*f).Overwrite("a", three) }, contents{"a": three}},
		{shut(func() error {
			file, err := os.OpenFile(path, os.O_WRONLY, 0)
			if err != nil {
				return err
			}
			_, err = file.Write(make([]byte, 80))
			return errors.Join(err, file.Close(), errOf(persist.Recover(path)))
		}), contents{"a": three}},
	}
}

func holds(t *testing.T, f *persist.File, want contents) bool {
	got := contents{}
	for _, info := range must(f.List())(t) {
		got[info.Slot] = must(f.Load(info.Slot))(t)
	}
	return maps.EqualFunc(got, want, snapshot.Snapshot.Equal)
}

// runScript tries each step twice at most, and prints how far it got.
func runScript(t *testing.T, path string, once bool) {
	runtime.LockOSThread() // strace counts each thread's calls apart
	var f *persist.File
	done, failures, before := 0, 0, contents{}
	for _, s := range script(path, &f) {
		if err := s.run(); err != nil {
			failures++
			wantText(t, err, "input/output error")
			deleted := strings.Contains(err.Error(), "is deleted")
			// A failed save is taken back, unless the disk refuses that too.
			if f != nil && !holds(t, f, before) && (once && !deleted || !holds(t, f, s.after)) {
				t.Fatalf("after %v, the earlier save does not load", err)
			}
			if !deleted && s.run() != nil {
				break
			}
		}
		done, before = done+1, s.after
	}
	fmt.Println(done, failures)
}

// injected runs the script while strace makes calls fail, and checks the file.
func injected(t *testing.T, call, fault, when string) (failures int, hit bool) {
	path, log := newPath(t), filepath.Join(t.TempDir(), "log")
	strace := []string{"strace", "-f", "--seccomp-bpf", "-o", log, "-e", "trace=" + call, "-e", "inject=" + call + ":error=" + fault + ":when=" + when}
	out, err := child(t, strace, path, when).CombinedOutput()
	var done int
	if _, scanErr := fmt.Sscan(string(out), &done, &failures); err != nil || scanErr != nil {
		t.Fatalf("%s %s: %v: %s", call, when, err, out)
	}
	steps := script(path, nil)
	if done < len(steps) && !strings.HasSuffix(when, "+") {
		t.Fatalf("%s %s: step %d did not work again once the disk did", call, when, done)
	}
	if _, err := os.Stat(path); done > 0 || !errors.Is(err, fs.ErrNotExist) {
		if done == len(steps)-1 { // the script's own damage is still there
			must(persist.Recover(path))(t)
		}
		f := sound(t, path)
		if !slices.ContainsFunc(steps[max(done-1, 0):min(done+1, len(steps))], func(s step) bool { return holds(t, f, s.after) }) {
			t.Fatalf("%s %s: the file does not hold what %d steps saved", call, when, done)
		}
		check(t, f.Save("later", save(1, 0)), f.Close())
	}
	return failures, bytes.Contains(read(t, log), []byte("(INJECTED)"))
}

func needStrace(t *testing.T) (isParent bool) {
	if args := childArgs(); args != nil {
		runScript(t, args[0], !strings.HasSuffix(args[1], "+"))
		return false
	}
	runOrSkip(t, "strace", "-f", "--seccomp-bpf", "-o", os.DevNull, "-e", "inject=fsync:error=EIO", "true")
	return true
}

func TestErrorFromEachWriteAndSync(t *testing.T) {
	if !needStrace(t) {
		return
	}
	for call, stride := range map[string]int{"pwrite64": 23, "fdatasync": 1, "fsync": 5, "/^ftruncate": 4, "/^rename": 2} {
		runs := 0
		for _, lasting := range []string{"", "+"} {
			for n := 1; ; n += scale(stride, 1) {
				failures, hit := injected(t, call, "EIO", fmt.Sprint(n, lasting))
				if !hit {
					break
				}
				if runs++; failures == 0 {
					t.Fatalf("%s %d failed, and every step reported success", call, n)
				}
			}
		}
		if runs == 0 {
			t.Errorf("%s was never called", call)
		}
		t.Logf("%s: %d faults", call, runs)
	}
}

func TestWithoutHardLinks(t *testing.T) {
	if !needStrace(t) {
		return
	}
	if failures, hit := injected(t, "linkat", "EPERM", "1+"); failures > 0 || !hit {
		t.Fatalf("%d steps failed; link refused: %t", failures, hit)
	}
}
