package portable

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/snapshot"
)

var noKey pieces.Keys

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func sample() Save {
	values := map[string]coerce.Value{}
	for i := range int64(40) {
		values[fmt.Sprint("quest", i)] = must(coerce.From(i * i * 7919))
	}
	return Save{must(snapshot.New("lantern", 3, values)).WithLabel("place", "the ford"), "saves"}
}

func wrap(text string, width int, before, after string) string {
	var out strings.Builder
	for line := range slices.Chunk([]byte(text), width) {
		out.WriteString(before + string(line) + after)
	}
	return out.String()
}

func TestACodeSurvivesAChat(t *testing.T) {
	want := sample()
	code := string(must(Encode(want, ExportText, noKey)))
	file := string(must(Encode(want, Export, noKey)))
	for name, text := range map[string]string{
		"as it is":           code,
		"wrapped":            wrap(code, 76, "", "\r\n"),
		"wrapped narrowly":   wrap(code, 3, "", "\n"),
		"quoted twice":       wrap(code, 60, "> > ", "\n"),
		"in backticks":       "`" + code + "`",
		"in a fence":         "```text\n" + wrap(code, 60, "", "\n") + "```\n",
		"in curly quotes":    "“" + code + "”",
		"behind a spoiler":   "||" + code + "||",
		"spaced":             wrap(code, 4, " ", "\u00a0"),
		"invisibly broken":   wrap(code, 20, "\u200b", "\u00ad"),
		"padded":             code + "==",
		"in a message":       "[12:03] Wren: here is my save: " + code + "\nthanks a lot",
		"in UTF-16":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(code + "\r\n")),
		"a file":             file,
		"a file with an end": file + "\r\n",
	} {
		got, err := Decode([]byte(text), noKey)
		if err != nil || got.Schema != want.Schema || !got.Snapshot.Equal(want.Snapshot) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEveryCutIsCalledOne(t *testing.T) {
	for _, form := range []Form{Export, ExportText} {
		data := must(Encode(sample(), form, noKey))
		for n := 1; n < len(data); n++ {
			if _, err := Decode(data[:n], noKey); !errors.Is(err, ErrCutShort) || !errors.Is(err, snapshot.ErrDamaged) {
				t.Errorf("form %d, %d of %d bytes: %v", form, n, len(data), err)
			}
		}
	}
}

func TestNoFlippedBitIsAcceptedOrTakenForANewerFormat(t *testing.T) {
	data := must(Encode(sample(), Export, noKey))
	for bit := range 8 * len(data) {
		data[bit/8] ^= 1 << (bit % 8)
		if _, err := Decode(data, noKey); !errors.Is(err, snapshot.ErrDamaged) && !errors.Is(err, ErrNotExport) {
			t.Errorf("bit %d: %v", bit, err)
		}
		data[bit/8] ^= 1 << (bit % 8)
	}
}

// edited returns an export with a changed header, under a correct checksum.
func edited(data []byte, change func([]byte)) []byte {
	data = bytes.Clone(data)
	change(data)
	binary.BigEndian.PutUint32(data[headerSumAt:], crc32.ChecksumIEEE(data[:headerSumAt]))
	return data
}

func stating(size uint32) func([]byte) {
	return func(data []byte) { binary.BigEndian.PutUint32(data[snapshotLenAt:], size) }
}

func TestRefusalsNameTheCauseAndTakeLittleMemory(t *testing.T) {
	file := must(Encode(sample(), Export, noKey))
	code := string(must(Encode(sample(), ExportText, noKey)))
	zeros := must(pack("", make([]byte, 16<<20), noKey))
	for i, c := range []struct {
		data  []byte
		words string
	}{
		{edited(file, func(data []byte) { data[formatAt]++ }), "newer format"},
		{edited(file, func(data []byte) { data[flagsAt] = 0x80 }), "newer format"},
		{edited(file, stating(limit.Bytes+1)), "256 MiB"},
		{edited(file, stating(limit.Bytes)), "does not expand to the size"},
		{edited(zeros, stating(100)), "does not expand to the size"},
		{bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n")), "as text"},
		{bytes.ToValidUTF8(file, []byte("\ufffd")), "as text"},
		{slices.Concat(file, file), "follow its end"},
		{[]byte(code + "\nor this one:\n" + code), "more than one"},
		{[]byte(code[:100] + strings.ToLower(code[100:])), "checksum"},
		{[]byte(`{"friend": "` + code + `"}`), "not an exported save"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Decode(c.data, noKey)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), c.words) || used > 1<<20 {
			t.Errorf("case %d: got %v after %d bytes, want %q", i, err, used, c.words)
		}
	}
}

// This reader has only the numbers of docs/export.md and the standard library.
func TestTheDocumentedFormatIsEnoughToReadAnExport(t *testing.T) {
	data := must(Encode(sample(), Export, noKey))
	number := func(at int) uint32 { return binary.BigEndian.Uint32(data[at:]) }
	payload := data[29+binary.BigEndian.Uint16(data[11:]):]
	snap := must(io.ReadAll(flate.NewReader(bytes.NewReader(payload))))
	got := fmt.Sprintf("%q %q %v", data[:11], data[29:len(data)-len(payload)], []uint32{number(13), number(17), number(21), number(25)})
	want := fmt.Sprintf(`"\x89CARRYE\r\n\x01\x00" "saves" %v`,
		[]uint32{uint32(len(payload)), uint32(len(snap)), crc32.ChecksumIEEE(data[29:]), crc32.ChecksumIEEE(data[:25])})
	if got != want || !bytes.Equal(snap, must(sample().Snapshot.MarshalBinary())) {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func FuzzDecode(f *testing.F) {
	for _, form := range []Form{Export, ExportText, Snapshot, SnapshotText} {
		f.Add(must(Encode(sample(), form, noKey)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		save, err := Decode(data, noKey)
		if err != nil {
			return
		}
		again, err := Decode(must(Encode(save, FormOf(data), noKey)), noKey)
		if err != nil || !again.Snapshot.Equal(save.Snapshot) {
			t.Errorf("it did not come back the same: %v", err)
		}
	})
}
