package persist_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func runOrSkip(t *testing.T, words ...string) {
	if out, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
		t.Skipf("needs %s, and the right to use it: %v: %s", words[0], err, out)
	}
}

// mount mounts a file system on a new folder for the rest of the test.
func mount(t *testing.T, args ...string) string {
	folder := t.TempDir()
	runOrSkip(t, append(append([]string{"mount"}, args...), folder)...)
	t.Cleanup(func() { check(t, syscall.Unmount(folder, syscall.MNT_DETACH)) })
	return folder
}

// loopDisk mounts a new disk. Its cut returns a second mount, of a copy of the
// image: what had reached the device, and nothing that was only in the cache.
func loopDisk(t *testing.T) (path string, cut func() string) {
	image := filepath.Join(t.TempDir(), "disk")
	runOrSkip(t, "mkfs.ext4", "-q", "-b", "4096", "-E", "lazy_itable_init=0", image, "16M")
	before := mount(t, "-o", "loop,commit=600,noauto_da_alloc", image)
	return filepath.Join(before, "saves.db"), func() string {
		write(t, filepath.Join(before, "unsynced"), []byte("lost"))
		write(t, image+".cut", read(t, image))
		after := mount(t, "-o", "loop", image+".cut")
		if data, _ := os.ReadFile(filepath.Join(after, "unsynced")); string(data) == "lost" {
			t.Skip("something else synced the disk, so this was no power cut")
		}
		return filepath.Join(after, "saves.db")
	}
}

func TestPowerCut(t *testing.T) {
	workIfChild(t)
	random := rand.New(rand.NewPCG(5, 6))
	for _, j := range jobs() {
		cuts, rounds := scale(1, 40), 0
		for range cuts {
			t.Run(j.name, func(t *testing.T) {
				path, cut := loopDisk(t)
				n := killed(t, j, path, random)
				j.survived(t, cut(), n)
				rounds += n
			})
		}
		t.Logf("%s: %d power cuts, after %d acknowledged rounds", j.name, cuts, rounds)
	}
}

func TestPowerCutAsEachCallReturns(t *testing.T) {
	for last := range script("", nil) {
		t.Run(fmt.Sprint(last), func(t *testing.T) {
			path, cut := loopDisk(t)
			var f *persist.File
			steps := script(path, &f)
			for _, s := range steps[:last+1] {
				check(t, s.run())
			}
			if f != nil {
				defer f.Close()
			}
			if !holds(t, sound(t, cut()), steps[last].after) {
				t.Fatal("the call had returned, but its work is gone")
			}
		})
	}
}

// fillUp saves until the disk refuses, and checks that nothing is the worse.
func fillUp(t *testing.T, f *persist.File, size int, want error) (refused snapshot.Snapshot) {
	check(t, f.SaveAll(party(1, 0)))
	bulky := save(1, 0).WithAttachment("bulk", bytes.Repeat([]byte{1}, size))
	for n := 0; ; n++ {
		err := f.SaveAll(map[string]snapshot.Snapshot{fmt.Sprint(n): bulky, "last": save(1, n)})
		if err == nil {
			continue
		}
		wantText(t, err, want.Error())
		wantErr(t, errOf(f.Load(fmt.Sprint(n))), persist.ErrNoSlot)
		wantLoad(t, f, "last", save(1, n-1))
		wantParty(t, f, 1, 0)
		return bulky
	}
}

func TestFullDisk(t *testing.T) {
	disks := scale(2, 50)
	for i := range disks {
		t.Run("tmpfs", func(t *testing.T) {
			folder := mount(t, "-t", "tmpfs", "-o", "size=2m", "tmpfs")
			path, ballast := filepath.Join(folder, "saves.db"), filepath.Join(folder, "ballast")
			write(t, ballast, make([]byte, 3<<19))
			f := open(t, path, nil)
			bulky := fillUp(t, f, 1000+i*3001, syscall.ENOSPC)

			wantErr(t, os.WriteFile(ballast+"2", make([]byte, 1<<20), 0o666), syscall.ENOSPC)
			wantErr(t, errOf(persist.Open(path+"2", nil)), syscall.ENOSPC)
			check(t, f.Close())
			wantErr(t, persist.Compact(path), syscall.ENOSPC)
			if names := must(os.ReadDir(folder))(t); len(names) != 3 {
				t.Fatalf("failures left %v", names)
			}

			f = sound(t, path)
			wantErr(t, f.Save("big", bulky.WithAttachment("more", noise(1<<19))), syscall.ENOSPC)
			check(t, os.Remove(ballast), f.Save("big", bulky), f.Close())
			f = sound(t, path)
			wantLoad(t, f, "big", bulky)
			wantParty(t, f, 1, 0)
		})
	}
	t.Logf("%d full disks", disks)
}

func TestFileSizeLimit(t *testing.T) {
	args := childArgs()
	if args == nil {
		if out, err := child(t, nil, newPath(t)).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	var limit syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 300_000, Max: limit.Max}))
	f := open(t, args[0], nil)
	bulky := fillUp(t, f, 20_000, syscall.EFBIG)
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit), f.Save("big", bulky), f.Close())
	wantLoad(t, sound(t, args[0]), "big", bulky)
}

func TestLimitsInLittleMemory(t *testing.T) {
	args := childArgs()
	if args == nil {
		if !*full {
			t.Skip("needs -full, and a build without -race")
		}
		limited := []string{"sh", "-c", `ulimit -v 3000000 && exec timeout 20 "$@"`, "sh"}
		if out, err := child(t, limited, newPath(t)).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	path := args[0]
	writeParty(t, path)
	before := read(t, path)
	f := open(t, path, nil)
	wantText(t, f.Save(strings.Repeat("x", 1025), save(1, 0)), "limit of 1,024 bytes")
	wantText(t, f.Save("a", save(1, 0).WithAttachment("big", make([]byte, 256<<20))), "limit of 256 MiB")
	variables := make([]snapshot.Variable, 1_000_000)
	for i := range variables {
		variables[i] = snapshot.Variable{Name: fmt.Sprint(i), Value: must(coerce.Of(i))(t)}
	}
	wantText(t, f.Save("a", save(1, 0).WithVariables(variables...)), "limit of 1,000,000 variables")
	wantBytes(t, path, before)

	write(t, path+".huge", []byte("not a save"))
	check(t, os.Truncate(path+".huge", 1<<40))
	wantErr(t, errOf(persist.Open(path+".huge", nil)), persist.ErrNotSaveFile)
}

func TestPipeAndDevice(t *testing.T) {
	pipe := newPath(t)
	check(t, syscall.Mkfifo(pipe, 0o666))
	wantRefusal(t, pipe, persist.ErrNotSaveFile)
	wantRefusal(t, os.DevNull, persist.ErrNotSaveFile)
}

func TestRelativePathThroughALink(t *testing.T) {
	path, link := newPath(t), newPath(t)
	inner := filepath.Join(filepath.Dir(path), "inner")
	check(t, os.Mkdir(inner, 0o777), os.Symlink(inner, link))
	t.Chdir(link)
	writeParty(t, "../saves.db")
	check(t, persist.Compact("../saves.db"))
	f := open(t, "../saves.db", nil)
	t.Chdir(t.TempDir())
	check(t, f.Save("a", save(1, 1)), f.Close())
	wantLoad(t, sound(t, path), "a", save(1, 1))
}

func TestLinksAndPermissions(t *testing.T) {
	path, link := newPath(t), newPath(t)
	check(t, os.Symlink(path, link))
	// A link to nothing may be a drive that is not mounted yet: no new game.
	wantErr(t, errOf(persist.Open(link, nil)), fs.ErrNotExist)

	writeParty(t, path)
	check(t, os.Chmod(path, 0o640))
	if err := os.Chown(path, 1234, 5678); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EINVAL) {
		check(t, err)
	}
	was := must(os.Stat(path))(t).Sys().(*syscall.Stat_t)
	check(t, persist.Compact(link))
	breakMeta(t, path)
	report := must(persist.Recover(link))(t)
	for _, name := range []string{path, report.Original} {
		is := must(os.Lstat(name))(t).Sys().(*syscall.Stat_t)
		if is.Mode != was.Mode || is.Uid != was.Uid || is.Gid != was.Gid {
			t.Errorf("%s has mode %o and owner %d:%d", name, is.Mode, is.Uid, is.Gid)
		}
	}
	if must(os.Readlink(link))(t) != path {
		t.Error("the link was replaced")
	}
	wantParty(t, sound(t, link), 1, 0)
}

func TestAPlayerCanLoadAndMakeRoomOnAFullDisk(t *testing.T) {
	folder := mount(t, "-t", "tmpfs", "-o", "size=2m", "tmpfs")
	path := filepath.Join(folder, "saves.db")
	f := open(t, path, nil)
	bulky := fillUp(t, f, 20_000, syscall.ENOSPC)
	check(t, f.Close())

	f = open(t, path, nil)
	wantParty(t, f, 1, 0)
	check(t, f.Delete("0"), f.Delete("1"), f.Delete("2"), f.Save("again", bulky))
}

func TestUpgradeOnAFullDisk(t *testing.T) {
	folder := mount(t, "-t", "tmpfs", "-o", "size=1m", "tmpfs")
	path, ballast := filepath.Join(folder, "saves.db"), filepath.Join(folder, "ballast")
	old := released(t, "quest.db", path)
	write(t, ballast, make([]byte, 1<<20-len(old)-96<<10)) // what saves always leave free

	f := open(t, path, nil)
	err := f.Save("new", save(1, 0))
	wantErr(t, err, syscall.ENOSPC)
	wantText(t, err, "keeps a copy")
	wantBytes(t, path, old)
	wantEqual(t, len(must(os.ReadDir(folder))(t)), 2)

	check(t, f.Delete("veteran"), os.Remove(ballast), f.Save("new", save(1, 0)), f.Close())
	wantErr(t, errOf(sound(t, path+oldCopy).Load("veteran")), persist.ErrNoSlot)
	wantLoad(t, sound(t, path), "new", save(1, 0))
}

func TestShrinkingWaitsForRoom(t *testing.T) {
	folder := mount(t, "-t", "tmpfs", "-o", "size=2m", "tmpfs")
	path, ballast := filepath.Join(folder, "saves.db"), filepath.Join(folder, "ballast")
	f := open(t, path, nil)
	check(t, f.SaveAll(party(1, 0)), f.Save("bulky", saveOfSize(1<<20)))
	wantErr(t, os.WriteFile(ballast, make([]byte, 2<<20), 0o666), syscall.ENOSPC)
	check(t, os.Truncate(ballast, sizeOf(t, ballast)-96<<10)) // what saves always leave free

	check(t, f.Delete("bulky"), f.Save("a", save(1, 1)))
	wantEqual(t, len(must(os.ReadDir(folder))(t)), 2)
	wantEqual(t, sizeOf(t, path) > 1<<20, true)

	check(t, os.Remove(ballast), f.Save("a", save(1, 2)))
	wantEqual(t, sizeOf(t, path) < 1<<18, true)
	wantParty(t, f, 1, 0)
}

func TestAWorldOnAFullDisk(t *testing.T) {
	folder := mount(t, "-t", "tmpfs", "-o", "size=2m", "tmpfs")
	path := filepath.Join(folder, "saves.db")
	saves := openWorld(t, path)
	slot, w := saves.Slot("world"), &faultWorld{}
	var err error
	for round := 0; err == nil; round++ {
		w.playRound(round)
		err = errors.Join(slot.Save(w), slot.SaveAs(fmt.Sprint(round), w))
	}
	wantErr(t, err, syscall.ENOSPC)
	loadWorld(t, saves.Slot("world")).wantRound(t)

	// The parts that the refused save had changed are still to be saved.
	check(t, saves.Slot("0").Delete(), saves.Slot("1").Delete())
	w.playRound(w.Round + 1)
	check(t, slot.Save(w), saves.Close())
	wantNoDamage(t, path)
	wantEqual(t, loadWorld(t, openWorld(t, path).Slot("world")).wantRound(t), w.Round)
}
