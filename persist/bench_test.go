package persist_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// sized returns a snapshot of about 30 bytes for each variable.
func sized(t testing.TB, version, variables int) snapshot.Snapshot {
	values := map[string]coerce.Value{}
	for i := range variables {
		values[fmt.Sprintf("quest.chapter.flag_%08d", i)] = must(coerce.Of(i))(t)
	}
	return must(snapshot.New("lantern", version, values))(t)
}

// BenchmarkSave sets Save beside bbolt's best layout with no checks, and beside
// a durable rename, all writing the same bytes.
func BenchmarkSave(b *testing.B) {
	for _, variables := range []int{200, 10_000} {
		snap := sized(b, 1, variables)
		data := must(snap.MarshalBinary())(b)
		b.Run(fmt.Sprint(variables, "/persist"), func(b *testing.B) {
			f := open(b, newPath(b), nil)
			for b.Loop() {
				check(b, f.Save("slot", snap))
			}
		})
		b.Run(fmt.Sprint(variables, "/bbolt"), func(b *testing.B) {
			db := must(bbolt.Open(newPath(b), 0o600, nil))(b)
			defer db.Close()
			for n := 5; b.Loop(); n++ {
				check(b, db.Update(func(tx *bbolt.Tx) error {
					slot := must(tx.CreateBucketIfNotExists([]byte("slot")))(b)
					_ = slot.DeleteBucket(fmt.Append(nil, n-5))
					return must(slot.CreateBucket(fmt.Append(nil, n)))(b).Put([]byte("r"), data)
				}))
			}
		})
		b.Run(fmt.Sprint(variables, "/rename"), func(b *testing.B) {
			path := newPath(b)
			for b.Loop() {
				temp := must(os.Create(path + ".tmp"))(b)
				must(temp.Write(data))(b)
				check(b, temp.Sync(), temp.Close(), os.Rename(temp.Name(), path))
				folder := must(os.Open(filepath.Dir(path)))(b)
				check(b, folder.Sync(), folder.Close())
			}
		})
	}
}

// BenchmarkSaveAsync times the call alone, with the queue empty as between frames.
func BenchmarkSaveAsync(b *testing.B) {
	f, snap := open(b, newPath(b), nil), sized(b, 1, 10_000)
	var stall time.Duration
	for b.Loop() {
		start := time.Now()
		result := f.SaveAsync("slot", snap)
		stall += time.Since(start)
		check(b, <-result)
	}
	b.ReportMetric(float64(stall.Nanoseconds())/float64(b.N), "ns/op")
}

func BenchmarkLoad(b *testing.B) {
	for _, variables := range []int{200, 10_000} {
		snap := sized(b, 1, variables)
		b.Run(fmt.Sprint(variables, "/persist"), func(b *testing.B) {
			f := open(b, newPath(b), nil)
			check(b, f.Save("slot", snap))
			for b.Loop() {
				must(f.Load("slot"))(b)
			}
		})
		b.Run(fmt.Sprint(variables, "/decode"), func(b *testing.B) {
			data := must(snap.MarshalBinary())(b)
			for b.Loop() {
				check(b, new(snapshot.Snapshot).UnmarshalBinary(data))
			}
		})
	}
}

const batch = 500

// crowded returns a closed file with that many slots of 6 KB.
func crowded(b *testing.B, slots int) string {
	path, snap := newPath(b), sized(b, 1, 200)
	f := open(b, path, nil)
	for i := 0; i < slots; i += batch {
		snaps := map[string]snapshot.Snapshot{}
		for j := i; j < min(i+batch, slots); j++ {
			snaps[fmt.Sprintf("player%06d", j)] = snap
		}
		check(b, f.SaveAll(snaps))
	}
	check(b, f.Close())
	return path
}

func BenchmarkSaveAmongSlots(b *testing.B) {
	for _, slots := range []int{1, 1000, 100_000} {
		b.Run(fmt.Sprint(slots), func(b *testing.B) {
			f, snap := open(b, crowded(b, slots), nil), sized(b, 1, 200)
			for b.Loop() {
				check(b, f.Save("player000000", snap))
			}
		})
	}
}

// BenchmarkRewriteAll opens, lists, loads and saves 100,000 slots on one goroutine.
func BenchmarkRewriteAll(b *testing.B) {
	const slots = 100_000
	path := crowded(b, slots)
	for b.Loop() {
		f := must(persist.Open(path, nil))(b)
		infos := must(f.List())(b)
		for ; len(infos) > 0; infos = infos[batch:] {
			snaps := map[string]snapshot.Snapshot{}
			for _, info := range infos[:batch] {
				snaps[info.Slot] = must(f.Load(info.Slot))(b)
			}
			check(b, f.SaveAll(snaps))
		}
		check(b, f.Close())
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*slots), "µs/slot")
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapSys>>20), "heap-MiB")
}
