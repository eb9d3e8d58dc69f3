package snapshot_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func sample() snapshot.Snapshot {
	return must(snapshot.New("lantern", 2, map[string]coerce.Value{"gold": must(coerce.Of(300)), "rolls": coerce.IntList.Zero()})).
		WithVariables(snapshot.Variable{Name: "met", Value: must(coerce.Of(true)), Undeclared: true}).
		WithLabel("place", "Marsh").WithAttachment("thumbnail", []byte{0xff, 0})
}

// frame seals sections that were written by hand.
func frame(format uint32, header, body string) []byte {
	sum := func(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }
	data := []byte("\x89CARRYS\n")
	for _, n := range []uint32{format, uint32(len(header)), uint32(len(body)), sum([]byte(header)), sum([]byte(body))} {
		data = binary.BigEndian.AppendUint32(data, n)
	}
	return append(binary.BigEndian.AppendUint32(data, sum(data)), header+body...)
}

const plainHeader = "\x84\xa4game\xa0\xa7version\x01\xabfingerprint\xcf\x00\x00\x00\x00\x00\x00\x00\x00\xa6labels\x80"

func body(empty, undeclared, variables string) string {
	return "\x84\xa5empty" + empty + "\xaaundeclared" + undeclared + "\xa9variables" + variables + "\xabattachments\x80"
}

func TestEveryFlipAndCutIsDamage(t *testing.T) {
	data := must(sample().MarshalBinary())
	cases := [][]byte{append(slices.Clone(data), 0)}
	for i := range data {
		cases = append(cases, data[:i])
		for bit := range 8 {
			flipped := slices.Clone(data)
			flipped[i] ^= 1 << bit
			cases = append(cases, flipped)
		}
	}
	for _, bad := range cases {
		snap := sample()
		if err := snap.UnmarshalBinary(bad); !errors.Is(err, snapshot.ErrDamaged) || !errors.Is(snapshot.Verify(bad), snapshot.ErrDamaged) || !snap.Equal(sample()) {
			t.Fatalf("%x gave %v", bad, err)
		}
	}
}

func TestBadMsgpackUnderGoodChecksums(t *testing.T) {
	var snap snapshot.Snapshot
	if err := snap.UnmarshalBinary(frame(1, plainHeader, body("\x80", "\x90", "\x81\xa1a\xd1\x00\x07"))); err != nil || snap.Len() != 1 {
		t.Fatalf("the sound case, with an int wider than it needs: %v", err)
	}
	one := func(value string) string { return body("\x80", "\x90", "\x81\xa1a"+value) }
	for name, bad := range map[string]string{
		"nil":                    one("\xc0"),
		"float 32":               one("\xca\x00\x00\x00\x00"),
		"uint past int64":        one("\xcf\xff\xff\xff\xff\xff\xff\xff\xff"),
		"bytes":                  one("\xc4\x01x"),
		"bad UTF-8":              one("\xa1\xff"),
		"bad UTF-8 in a key":     one("\x81\xa1\xff\x01"),
		"huge list":              one("\xdd\xff\xff\xff\xff"),
		"huge string":            one("\xdb\x7f\xff\xff\xff"),
		"mixed list":             one("\x92\x01\xc3"),
		"deep nesting":           one(strings.Repeat("\x91", 100_000) + "\x01"),
		"duplicate key":          one("\x82\xa1k\x01\xa1k\x02"),
		"untyped empty list":     one("\x90"),
		"trailing bytes":         one("\x01") + "\x01",
		"duplicate name":         body("\x80", "\x90", "\x82\xa1a\x01\xa1a\x02"),
		"blank name":             body("\x80", "\x90", "\x81\xa0\x01"),
		"huge map":               body("\x80", "\x90", "\xdf\x7f\xff\xff\xff"),
		"empty of another shape": body("\x81\xa1a\xa8map<int>", "\x90", "\x81\xa1a\x90"),
		"mark on no variable":    body("\x80", "\x91\xa1b", "\x81\xa1a\x01"),
	} {
		if err := snap.UnmarshalBinary(frame(1, plainHeader, bad)); !errors.Is(err, snapshot.ErrDamaged) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestErrorsAreDistinct(t *testing.T) {
	var snap snapshot.Snapshot
	if err := snap.UnmarshalBinary(frame(4, "anything", "")); !errors.Is(err, snapshot.ErrNewerFormat) || errors.Is(err, snapshot.ErrDamaged) {
		t.Errorf("a newer format gave %v", err)
	}
	if err := snap.UnmarshalBinary([]byte(`{"gold": 5}`)); !errors.Is(err, snapshot.ErrNotSnapshot) {
		t.Errorf("JSON gave %v", err)
	}
	crowd := body("\x80", "\x90", "\xdf\x00\x0f\x42\x41"+strings.Repeat("\x00", 1_000_001))
	if err := snap.UnmarshalBinary(frame(1, plainHeader, crowd)); err == nil || !strings.Contains(err.Error(), "1,000,000 variables") {
		t.Errorf("too many variables gave %v", err)
	}
}

func TestSavingRefusesWhatLoadingWould(t *testing.T) {
	one := must(coerce.Of(1))
	for cause, snap := range map[string]snapshot.Snapshot{
		"zero Snapshot":     {},
		"version is from 1": sample().WithVersion(-1),
		"game: ":            sample().WithGame(" "),
		"control character": sample().With("a\nb", one),
		"1,024 bytes":       sample().With(strings.Repeat("n", 1025), one),
		"label: ":           sample().WithLabel("", "x"),
		"not valid UTF-8":   sample().WithLabel("place", "\xff"),
		"attachment: ":      sample().WithAttachment("", nil),
		"256 MiB":           sample().WithAttachment("film", make([]byte, 256<<20)),
	} {
		if _, err := snap.MarshalBinary(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestFingerprintFollowsDeclaredNamesAndTypes(t *testing.T) {
	fingerprint := func(s snapshot.Snapshot) uint64 {
		return must(snapshot.ReadHeader(must(s.MarshalBinary()))).Fingerprint
	}
	one, half, base := must(coerce.Of(1)), must(coerce.Of(0.5)), fingerprint(sample())
	// Worked out from docs/format.md, in Python.
	if got := fingerprint(sample().With("best_times.causeway", half)); got != 0x5df3ecebc4030691 {
		t.Errorf("got %#x", got)
	}
	if fingerprint(sample().With("gold", one).With("met", half).WithoutLabel("place")) != base {
		t.Error("values, undeclared variables or labels changed it")
	}
	if fingerprint(sample().With("gold", half)) == base || fingerprint(sample().With("rolls", coerce.Value{})) == base {
		t.Error("a retype or a removal did not change it")
	}
	if fingerprint(sample().With("a1", one).With("a2", half)) == fingerprint(sample().With("a1", half).With("a2", one)) {
		t.Error("swapping two types did not change it")
	}
}

func TestSnapshotSharesNothingMutable(t *testing.T) {
	thumbnail := []byte{0xff, 0}
	data := must(sample().WithAttachment("thumbnail", thumbnail).AppendBinary([]byte("before")))
	data, _ = bytes.CutPrefix(data, []byte("before"))
	var snap snapshot.Snapshot
	if err := snap.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	attached, _ := snap.Attachment("thumbnail")
	clear(data)
	clear(attached)
	clear(snap.Labels())
	for name, changed := range map[string]snapshot.Snapshot{
		"label": snap.WithLabel("place", "Cave"), "no label": snap.WithoutLabel("place"), "no attachment": snap.WithoutAttachment("thumbnail"),
		"value": snap.With("gold", must(coerce.Of(1))), "no variable": snap.With("met", coerce.Value{}), "version": snap.WithVersion(3),
	} {
		if changed.Equal(sample()) {
			t.Errorf("%s: the copy did not change", name)
		}
	}
	if !snap.Equal(sample()) {
		t.Error("the original changed")
	}
}

func TestSnapshotSurvivesJSON(t *testing.T) {
	var back []snapshot.Snapshot
	if err := json.Unmarshal(must(json.Marshal([]snapshot.Snapshot{sample()})), &back); err != nil || !back[0].Equal(sample()) {
		t.Errorf("got %v", err)
	}
	if err := back[0].UnmarshalText([]byte("not base64")); !errors.Is(err, snapshot.ErrDamaged) || !back[0].Equal(sample()) {
		t.Errorf("got %v", err)
	}
}

func TestVariablesDoNotKeepAttachmentsAlive(t *testing.T) {
	const size = 32 << 20
	var snap snapshot.Snapshot
	if err := snap.UnmarshalBinary(must(sample().WithAttachment("engine", make([]byte, size)).MarshalBinary())); err != nil {
		t.Fatal(err)
	}
	for _, name := range snap.AttachmentNames() {
		snap = snap.WithoutAttachment(name)
	}
	var memory runtime.MemStats
	runtime.GC()
	if runtime.ReadMemStats(&memory); memory.HeapAlloc > size || snap.Len() != sample().Len() {
		t.Errorf("%d variables keep %d MiB", snap.Len(), memory.HeapAlloc>>20)
	}
}
