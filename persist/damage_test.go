package persist_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

const pageSize = 4096

// lived is a file with a past, and all that should be in it.
type lived struct {
	path    string
	data    []byte
	slots   map[string][]kept // newest first
	counter uint64
}

type kept struct {
	persist.Info
	snap snapshot.Snapshot
	at   []int // where whole copies of its record lie
	size int
}

// newLived makes a file with branch pages, records large and small, pins, pruned
// revisions, a deleted slot, and a slot that was deleted and saved again.
func newLived(t *testing.T) *lived {
	l := &lived{path: newPath(t), slots: map[string][]kept{}}
	f := open(t, l.path, &persist.Options{Keep: 3})
	gold := 0
	put := func(slot string, version int) {
		gold++
		check(t, f.Save(slot, save(version, gold)))
	}
	for i := range 5 {
		put("deleted", 1)
		put("reborn", 1)
		put("migrated", 1+i/2)
		put(strings.Repeat("long", 120)+fmt.Sprint(i), 1)
	}
	check(t, f.Delete("deleted"), f.Delete("reborn"))
	put("reborn", 1)
	for range 5 {
		put("auto", 1)
	}
	l.data = read(t, l.path)
	for _, slot := range must(f.List())(t) {
		for _, info := range must(f.History(slot.Slot))(t) {
			k := kept{Info: info, snap: must(f.LoadRevision(info.Slot, info.Revision))(t)}
			body, header := must(k.snap.MarshalBinary())(t), 69+len(info.Slot)
			for from := 0; bytes.Contains(l.data[from:], body); from += len(body) {
				from += bytes.Index(l.data[from:], body)
				k.at, k.size = append(k.at, from-header), header+len(body)
			}
			if len(k.at) == 0 {
				t.Fatalf("revision %d is not in the file", info.Revision)
			}
			l.slots[info.Slot] = append(l.slots[info.Slot], k)
			l.counter = max(l.counter, info.Revision)
		}
	}
	check(t, f.Close())
	return l
}

func (l *lived) intact(k kept, data []byte) bool {
	return slices.ContainsFunc(k.at, func(at int) bool {
		return at+k.size <= len(data) && bytes.Equal(data[at:at+k.size], l.data[at:at+k.size])
	})
}

// unreadable checks that every revision is exact or answers ErrDamaged, and
// returns the numbers of those that do the latter.
func (l *lived) unreadable(t *testing.T, f *persist.File) (numbers []uint64) {
	wantErr(t, errOf(f.Load("deleted")), persist.ErrNoSlot)
	list := must(f.List())(t)
	for slot, history := range l.slots {
		for i, k := range history {
			snap, err := f.LoadRevision(slot, k.Revision)
			if err != nil {
				wantErr(t, err, persist.ErrDamaged)
				numbers = append(numbers, k.Revision)
			} else if !snap.Equal(k.snap) {
				t.Fatalf("revision %d has wrong values", k.Revision)
			}
			if i > 0 {
				continue
			}
			if !slices.ContainsFunc(list, func(in persist.Info) bool { return in.Slot == slot && (in.Err == nil) == (err == nil) }) {
				t.Fatalf("slot %q is not listed as it loads", slot)
			}
			if err == nil {
				wantLoad(t, f, slot, k.snap)
			} else {
				wantErr(t, errOf(f.Load(slot)), persist.ErrDamaged)
				wantErr(t, f.Save(slot, k.snap), persist.ErrProtected)
			}
		}
	}
	slices.Sort(numbers)
	return numbers
}

// use reads and then writes a damaged file, and names what it met.
func (l *lived) use(t *testing.T, data []byte) string {
	write(t, l.path, data)
	report, verifyErr := persist.Verify(l.path)
	f, err := persist.Open(l.path, nil)
	if errors.Is(err, persist.ErrNotSaveFile) {
		wantErr(t, verifyErr, persist.ErrNotSaveFile)
		return "not a save file"
	}
	check(t, verifyErr)
	if err != nil {
		wantErr(t, err, persist.ErrDamaged)
		if len(report.Damage) != 1 {
			t.Fatalf("Verify found %v", report.Damage)
		}
		wantBytes(t, l.path, data)
		return "file damaged"
	}
	bad := l.unreadable(t, f)
	if len(report.Damage) != len(bad) {
		t.Fatalf("Verify found %v, but revisions %v are damaged", report.Damage, bad)
	}
	for gold := range 4 {
		check(t, f.Save("later", save(1, gold)))
	}
	check(t, f.Close())
	f = must(persist.Open(l.path, nil))(t)
	defer f.Close()
	wantLoad(t, f, "later", save(1, 3))
	if after := l.unreadable(t, f); !slices.Equal(after, bad) {
		t.Fatalf("a write changed the damaged revisions from %v to %v", bad, after)
	}
	if len(bad) > 0 {
		return "revision damaged"
	}
	return "unharmed"
}

// mend recovers a damaged file, and returns how many revisions were intact.
func (l *lived) mend(t *testing.T, data []byte, harmed bool) (intact int) {
	write(t, l.path, data)
	report := must(persist.Recover(l.path))(t)
	if harmed {
		wantBytes(t, report.Original, data)
		check(t, os.Remove(report.Original))
	} else {
		wantBytes(t, l.path, data)
	}
	f := must(persist.Open(l.path, nil))(t)
	defer f.Close()
	for _, info := range must(f.List())(t) {
		if l.slots[info.Slot] == nil || info.Err != nil {
			t.Fatalf("recovered %+v", info)
		}
		if numbers := revisions(t, f, info.Slot); info.Slot == "reborn" && !slices.Equal(numbers, []uint64{l.slots["reborn"][0].Revision}) {
			t.Fatalf("an old life came back: %v", numbers)
		}
	}
	for slot, history := range l.slots {
		for _, k := range history {
			if l.intact(k, data) {
				intact++
				if !must(f.LoadRevision(slot, k.Revision))(t).Equal(k.snap) {
					t.Fatalf("revision %d came back wrong", k.Revision)
				}
			}
		}
		i := slices.IndexFunc(report.Slots, func(s persist.RecoveredSlot) bool { return s.Slot == slot })
		if i < 0 && !report.MayLackSlots {
			t.Fatalf("slot %q went unreported", slot)
		}
		if l.intact(history[0], data) || i >= 0 && !report.Slots[i].MayBeOlder {
			wantLoad(t, f, slot, history[0].snap)
		}
	}
	check(t, f.Save("later", save(1, 0)))
	if n := revisions(t, f, "later")[0]; n <= l.counter {
		t.Fatalf("revision number %d was used twice", n)
	}
	return intact
}

func TestDamage(t *testing.T) {
	l := newLived(t)
	random := rand.New(rand.NewPCG(1, 2))
	zero := func(data []byte, page int) { clear(data[page*pageSize:][:pageSize]) }
	pages := len(l.data) / pageSize
	for _, fault := range []struct {
		name         string
		cases, quick int
		harm         func(data []byte, i int) []byte
	}{
		{"flip", len(l.data), 40, func(data []byte, i int) []byte {
			data[i] ^= 1 << random.IntN(8)
			return data
		}},
		{"flip each bit of each page's start", pages * 128 * 8, 40, func(data []byte, i int) []byte {
			data[i/1024*pageSize+i%1024/8] ^= 1 << (i % 8)
			return data
		}},
		{"cut", len(l.data) / 512, 15, func(data []byte, i int) []byte { return data[:i*512] }},
		{"zero a page", pages, 20, func(data []byte, i int) []byte {
			zero(data, i)
			return data
		}},
		{"zero both meta pages and a page", pages, 5, func(data []byte, i int) []byte {
			zero(data, 0)
			zero(data, 1)
			zero(data, i)
			return data
		}},
	} {
		t.Run(fault.name, func(t *testing.T) {
			cases := random.Perm(fault.cases)[:min(fault.cases, scale(fault.quick, fault.cases))]
			met, intact, at := map[string]int{}, 0, 0
			defer func() {
				if t.Failed() {
					t.Logf("in case %d", at)
				}
			}()
			for _, at = range cases {
				data := fault.harm(bytes.Clone(l.data), at)
				result := l.use(t, data)
				met[result]++
				intact += l.mend(t, data, result != "unharmed")
			}
			if met["file damaged"]+met["revision damaged"] == 0 {
				t.Error("no case did any harm")
			}
			t.Logf("%d cases in %d bytes: %v; all %d intact revisions came back", len(cases), len(l.data), met, intact)
		})
	}
}
