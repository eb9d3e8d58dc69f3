package persist_test

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"testing"

	"github.com/carryover-go/carryover/persist"
)

// everything returns the history of every slot.
func everything(t *testing.T, path string) (all []persist.Info) {
	f := sound(t, path)
	for _, info := range must(f.List())(t) {
		all = append(all, must(f.History(info.Slot))(t)...)
	}
	check(t, f.Close())
	return all
}

// withoutMetas returns a file's bytes with both meta pages zeroed.
func withoutMetas(t *testing.T, path string) []byte {
	data := read(t, path)
	clear(data[:2*pageSize])
	return data
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func TestRebuildingKeepsHistoryPinsAndKeep(t *testing.T) {
	l := newLived(t)
	before := everything(t, l.path)
	check(t, persist.Compact(l.path))
	wantEqual(t, everything(t, l.path), before)
	if size := len(read(t, l.path)); size > len(l.data) {
		t.Errorf("compacting took %d bytes to %d", len(l.data), size)
	}

	write(t, l.path, l.data)
	for _, suffix := range []string{".damaged", ".damaged-2"} {
		data := withoutMetas(t, l.path)
		write(t, l.path, data)
		must(persist.Recover(l.path))(t)
		wantBytes(t, l.path+suffix, data)
		wantEqual(t, everything(t, l.path), before)
	}
	f := open(t, l.path, nil)
	check(t, f.Save("auto", save(1, 0)))
	wantEqual(t, len(revisions(t, f, "auto")), 3)
}

func TestCompactShrinks(t *testing.T) {
	path := newPath(t)
	writeParty(t, path)
	f := open(t, path, nil)
	big := save(1, 0).WithAttachment("film", bytes.Repeat([]byte{1}, 5<<20))
	check(t, f.Save("big", big), f.Save("bigger", big), f.Delete("bigger"), f.Save("last", save(1, 0)), f.Close())
	check(t, persist.Compact(path))
	if size := len(read(t, path)); size > 8<<20 {
		t.Errorf("%d bytes are left", size)
	}
	f = sound(t, path)
	wantLoad(t, f, "big", big)
	wantParty(t, f, 1, 0)
}

func TestRecoveryReport(t *testing.T) {
	path := newPath(t)
	f := open(t, path, nil)
	for _, name := range []string{"a1", "a2", "b1", "b2", "c1", "d1"} {
		check(t, f.Save(name[:1], save(1, 3).WithAttachment("note", []byte("note "+name))))
	}
	check(t, f.Close())
	data := read(t, path)
	if report := must(persist.Recover(path))(t); report.Original != "" || len(report.Slots) != 4 {
		t.Fatalf("of a sound file: %+v", report)
	}
	wantBytes(t, path, data)

	for _, name := range []string{"a1", "b2", "c1"} {
		data = bytes.ReplaceAll(data, []byte("note "+name), []byte("ruined!"))
	}
	write(t, path, data)
	wantErr(t, persist.Compact(path), persist.ErrDamaged)
	v := must(persist.Verify(path))(t)
	var damage []string
	for _, d := range v.Damage {
		wantErr(t, d.Err, persist.ErrDamaged)
		damage = append(damage, fmt.Sprint(d.Slot, d.Revision))
	}
	wantEqual(t, fmt.Sprint(v.Slots, v.Revisions, damage), "4 6 [a1 b4 c5]")

	report := must(persist.Recover(path))(t)
	wantBytes(t, report.Original, data)
	wantEqual(t, report, persist.Recovery{Original: report.Original, Slots: []persist.RecoveredSlot{
		{Slot: "a", Revisions: []uint64{2}, Lost: []uint64{1}},
		{Slot: "b", Revisions: []uint64{3}, Lost: []uint64{4}, MayBeOlder: true},
		{Slot: "c", Lost: []uint64{5}, MayBeOlder: true},
		{Slot: "d", Revisions: []uint64{6}},
	}})
	f = sound(t, path)
	check(t, f.Save("b", save(1, 0)))
	wantEqual(t, revisions(t, f, "b"), []uint64{7, 3})
}

func TestPrunedRevisionIsTheLastResort(t *testing.T) {
	path := newPath(t)
	f := open(t, path, &persist.Options{Keep: 1})
	check(t, f.Save("a", save(1, 3)), f.Save("a", save(1, 7).WithLabel("note", "newest")), f.Close())
	write(t, path, bytes.ReplaceAll(read(t, path), []byte("newest"), []byte("ruined")))
	must(persist.Recover(path))(t)
	wantLoad(t, sound(t, path), "a", save(1, 3))
}

func TestAttachedSaveFilesAreNotRecords(t *testing.T) {
	path, twin := newPath(t), newPath(t)
	f := open(t, path, nil)
	check(t, f.Save("a", save(1, 1)), f.Save("deleted", save(1, 2)))
	older := read(t, path)
	check(t, f.Delete("deleted"))

	// The twin has this file's id, higher numbers, and an attachment of its own.
	write(t, twin, older)
	other := open(t, twin, nil)
	for gold := range 10 {
		check(t, other.SaveAll(party(1, gold)), other.Save("a", save(9, gold)))
	}
	check(t, other.Save("nested", save(1, 0).WithAttachment("older", older)))
	carrier := save(1, 0).WithAttachment("older", older).WithAttachment("twin", read(t, twin)).WithLabel("note", "carrier")
	check(t, f.Save("carrier", carrier))
	wantLoad(t, f, "carrier", carrier)
	check(t, f.Close())

	data := withoutMetas(t, path)
	write(t, path, data)
	wantEqual(t, len(must(persist.Recover(path))(t).Slots), 2)
	f = sound(t, path)
	wantLoad(t, f, "carrier", carrier)
	check(t, f.Close())

	// With the carrier's header gone, nothing says where its attachments lie.
	header := bytes.Index(data, []byte("note\xa7carrier")) / pageSize
	clear(data[header*pageSize:][:pageSize])
	write(t, path, data)
	must(persist.Recover(path))(t)
	f = sound(t, path)
	wantEqual(t, len(must(f.List())(t)), 1)
	wantLoad(t, f, "a", save(1, 1))
}

func TestInterruptedSaveNeverOutranksALaterOne(t *testing.T) {
	path := newPath(t)
	writeParty(t, path)
	before := read(t, path)
	f := open(t, path, nil)
	check(t, f.SaveAll(party(1, 100)), f.Close())
	interrupted := read(t, path)
	copy(interrupted, before[:2*pageSize]) // all of the commit but its meta page
	write(t, path, interrupted)

	f = sound(t, path)
	wantParty(t, f, 1, 0)
	check(t, f.Save("player9", save(1, 0)), f.Close())
	want := everything(t, path)
	write(t, path, withoutMetas(t, path))
	must(persist.Recover(path))(t)
	wantEqual(t, everything(t, path), want)
}

// A copy that cloud sync left half done is pages of two files with one past.
func TestMixtureOfTwoCopies(t *testing.T) {
	ours, theirs := newPath(t), newPath(t)
	writeParty(t, ours)
	write(t, theirs, read(t, ours))
	a, b := open(t, ours, nil), open(t, theirs, nil)
	check(t, a.Save("a", save(1, 3)), a.Save("b", save(1, 2)), a.Close())
	check(t, b.Save("b", save(1, 6)), b.Save("a", save(1, 7)), b.Close())
	first, second := read(t, ours), read(t, theirs)
	for at := 0; at < min(len(first), len(second)); at += pageSize {
		write(t, ours, append(first[:at:at], second[at:]...))
		if report := must(persist.Recover(ours))(t); report.Original != "" {
			check(t, os.Remove(report.Original))
		}
		f := sound(t, ours)
		wantParty(t, f, 1, 0)
		check(t, f.Close())
	}
}

func TestNumbersStayUnusedThroughTwoRecoveries(t *testing.T) {
	path := newPath(t)
	writeParty(t, path)
	var last uint64
	for range 3 {
		f := open(t, path, nil)
		check(t, f.Save("late", save(1, 3).WithAttachment("bulk", noise(200_000))), f.Close())
		for _, info := range everything(t, path) {
			if info.Slot == "late" && info.Revision <= last {
				t.Fatalf("revision %d came after %d", info.Revision, last)
			} else if info.Slot == "late" {
				last = info.Revision
			}
		}
		check(t, os.Truncate(path, 5*pageSize))
		must(persist.Recover(path))(t)
	}
}

func TestTombstonesOutlastRebuilding(t *testing.T) {
	path, backup := newPath(t), newPath(t)
	f := open(t, path, nil)
	check(t, f.Slot("gone").Save(save(1, 1)), f.Save("stays", save(1, 2)))
	write(t, backup, read(t, path))
	check(t, f.Delete("gone"), f.Close(), persist.Compact(path))
	wantStaysDeleted(t, path, backup, "gone")

	write(t, path, withoutMetas(t, path))
	must(persist.Recover(path))(t)
	wantStaysDeleted(t, path, backup, "gone")
}

func TestABackupBringsBackWhatDamageTook(t *testing.T) {
	for _, saves := range []int{1, 3} {
		path, backup := newPath(t), newPath(t)
		f := open(t, path, nil)
		slot, newest := f.Slot("a"), save(1, 3).WithLabel("note", "newest")
		for gold := range saves - 1 {
			check(t, slot.Save(save(1, gold)))
		}
		check(t, slot.Save(newest), f.Close())
		write(t, backup, read(t, path))
		write(t, path, bytes.ReplaceAll(read(t, path), []byte("newest"), []byte("ruined")))
		must(persist.Recover(path))(t)

		f = sound(t, path)
		merged := must(f.Merge(open(t, backup, nil), nil))(t)
		wantEqual(t, merged[0].Outcome, persist.Taken)
		wantLoad(t, f, "a", newest)
	}
}
