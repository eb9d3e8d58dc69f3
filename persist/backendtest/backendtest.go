// Package backendtest is the suite that every [backend.Backend] passes:
//
//	func TestMine(t *testing.T) {
//		backendtest.Run(t, func(t *testing.T) backendtest.Opener {
//			place := newEmptyPlace(t)
//			return func() (backend.Backend, error) { return Open(place) }
//		})
//	}
//
// Its model takes rapid's flags, such as -rapid.checks and -rapid.seed.
package backendtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Opener opens one place. It is called again only after that Backend is closed.
type Opener func() (backend.Backend, error)

// Run tests a back end. newPlace makes an empty place, which t's clean-up may remove.
func Run(t *testing.T, newPlace func(t *testing.T) Opener) {
	for name, test := range map[string]func(*testing.T, *persist.File){
		"AnyNameIsOnlyAName":     anyName,
		"ListsByPages":           listsByPages,
		"ListsByPrefix":          listsByPrefix,
		"ErasesTheName":          erases,
		"UpdatesTogether":        updatesTogether,
		"KeepsPieces":            keepsPieces,
		"SharesPieces":           sharesPieces,
		"CommitsAllOrNothing":    allOrNothing,
		"RacingSavesLoseNothing": racingSaves,
		"LargeSaves":             largeSaves,
		"MigrationIsNoConflict":  migration,
		"CallsEndWithContext":    endedContext,
	} {
		t.Run(name, func(t *testing.T) {
			saves := open(t, newPlace(t))
			defer func() { check(t, saves.Close()) }()
			test(t, saves)
		})
	}
	t.Run("Model", func(t *testing.T) { runModel(t, newPlace(t)) })
}

// failer is a test, or one run of a property.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t failer, err error) {
	t.Helper()
	wantErr(t, err, nil)
}

func wantErr(t failer, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func open(t failer, opener Opener) *persist.File {
	t.Helper()
	b, err := opener()
	check(t, err)
	saves, err := persist.New(b, nil)
	check(t, err)
	return saves
}

func save(version, gold int) snapshot.Snapshot {
	v, _ := coerce.From(int64(gold))
	return snapshot.Snapshot{}.WithVersion(version).With("gold", v).WithLabel("gold", fmt.Sprint(gold))
}

func wantLoad(t failer, saves *persist.File, slot string, want snapshot.Snapshot) {
	t.Helper()
	got, err := saves.Load(slot)
	if check(t, err); !got.Equal(want) {
		t.Fatalf("slot %q has version %d and the labels %v, want %d and %v", slot, got.Version(), got.Labels(), want.Version(), want.Labels())
	}
}

func wantSlots(t *testing.T, saves *persist.File, snaps map[string]snapshot.Snapshot) {
	t.Helper()
	infos, err := saves.List()
	check(t, err)
	if len(infos) != len(snaps) || !slices.IsSortedFunc(infos, func(a, b persist.Info) int { return strings.Compare(a.Slot, b.Slot) }) {
		t.Fatalf("it lists %d slots, want %d in the order of their bytes", len(infos), len(snaps))
	}
	for _, info := range infos {
		check(t, info.Err)
		wantLoad(t, saves, info.Slot, snaps[info.Slot])
	}
}

func anyName(t *testing.T, saves *persist.File) {
	snaps := map[string]snapshot.Snapshot{}
	for i, name := range []string{"a", "A", "a ", "a\x00", "a\x00b", "é", "e\u0301", "\uffff", "🌙", "%", "_", `\`, "../x", "'; SELECT 1; --", strings.Repeat("x", 1024)} {
		snaps[name] = save(1, i)
		check(t, saves.Save(name, snaps[name]))
	}
	wantSlots(t, saves, snaps)
}

func listsByPages(t *testing.T, saves *persist.File) {
	snaps := map[string]snapshot.Snapshot{}
	for i := range 2500 {
		snaps[fmt.Sprintf("%04d", i)] = save(1, i)
	}
	check(t, saves.SaveAll(snaps))
	check(t, saves.Delete("0064"))
	names, err := saves.Slots()
	if check(t, err); len(names) != 2499 || !slices.IsSorted(names) || slices.Contains(names, "0064") {
		t.Fatalf("it lists %d slots", len(names))
	}
	names, err = engine.Of(saves).SlotsAfter("0062", 2)
	if check(t, err); !slices.Equal(names, []string{"0063", "0065"}) {
		t.Fatalf("after 0062 come %q", names)
	}
}

func allOrNothing(t *testing.T, saves *persist.File) {
	check(t, saves.Save("b", save(1, 1)))
	var held backend.Record
	b := engine.Of(saves).Backend()
	check(t, b.Read(t.Context(), []string{"b", "none"}, backend.RecordOnly, func(r backend.Record, _ []byte) error {
		held = r
		return nil
	}))
	data, err := save(1, 2).MarshalBinary()
	check(t, err)
	adding := func(slot string, expect uint64) backend.Write {
		entry := backend.Entry{Version: 1, Time: 1, HeaderSize: len(data)}
		return backend.Write{Expect: expect, Record: backend.Record{Slot: slot, Entries: []backend.Entry{entry}}, Add: [][]byte{data}}
	}
	for _, stale := range []backend.Write{adding("b", 0), adding("b", held.Stamp+1), adding("c", 1)} {
		wantErr(t, b.Commit(t.Context(), []backend.Write{adding("a", 0), stale}), backend.ErrConflict)
		wantSlots(t, saves, map[string]snapshot.Snapshot{"b": save(1, 1)})
	}
	wantErr(t, b.ReadRevision(t.Context(), "a", held.Stamp, func([]byte) error { return nil }), backend.ErrNoRevision)
}

func racingSaves(t *testing.T, saves *persist.File) {
	const players, each = 4, 10
	var group sync.WaitGroup
	for range players {
		group.Go(func() {
			slot := saves.Slot("shared")
			for done := 0; done < each; {
				had := 0
				err := slot.Load(func(found persist.Found) (bool, error) {
					had = gold(found.Snapshot)
					return false, nil
				})
				if err == nil {
					err = slot.Save(save(1, had+1))
				}
				if err == nil {
					done++
				} else if !errors.Is(err, persist.ErrConflict) {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	wantLoad(t, saves, "shared", save(1, players*each))
}

func largeSaves(t *testing.T, saves *persist.File) {
	large := save(1, 1).WithAttachment("world", bytes.Repeat([]byte{0, 0xff, 1}, 1<<20))
	check(t, saves.Save("a", large))
	wantSlots(t, saves, map[string]snapshot.Snapshot{"a": large})
}

func migration(t *testing.T, saves *persist.File) {
	idle, busy := saves.Slot("idle"), saves.Slot("busy")
	check(t, errors.Join(idle.Save(save(1, 1)), busy.Save(save(1, 1))))
	loaded, err := engine.Of(saves).LoadAll([]string{"busy", "idle"})
	check(t, err)
	check(t, busy.Save(save(1, 2)))
	loaded[0].Snapshot, loaded[1].Snapshot = save(2, 100), save(2, 100)
	written, err := engine.Of(saves).SaveMigrated(loaded)
	if check(t, err); !slices.Equal(written, []bool{false, true}) {
		t.Fatalf("it wrote %v", written)
	}
	history, err := saves.History("idle")
	if check(t, err); !history[0].SavedAt.Equal(history[1].SavedAt) || !history[1].Pinned {
		t.Fatalf("the history is %+v", history)
	}
	check(t, idle.Save(save(2, 101)))
	wantSlots(t, saves, map[string]snapshot.Snapshot{"busy": save(1, 2), "idle": save(2, 101)})
}

func endedContext(t *testing.T, saves *persist.File) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantErr(t, saves.WithContext(ctx).Save("a", save(1, 1)), context.Canceled)
	wantSlots(t, saves, nil)
}
