package persist_test

import (
	"bytes"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// One commit drops every piece of the file and adds others. The slot's name is long,
// so that a few megabytes are enough to spread the keys of its packs over several pages.
func TestASaveCanReplaceEveryPieceOfTheFile(t *testing.T) {
	saves, err := persist.Open(filepath.Join(t.TempDir(), "saves.db"), &persist.Options{Keep: 1, ByTime: &persist.ByTime{}})
	if err != nil {
		t.Fatal(err)
	}
	defer saves.Close()
	slot := strings.Repeat("s", 1000)
	random := rand.NewChaCha8([32]byte{})
	for range 3 {
		world := make([]byte, 3<<20)
		_, _ = random.Read(world) // It never fails.
		if err := saves.Save(slot, snapshot.Snapshot{}.WithVersion(1).WithAttachment("world", world)); err != nil {
			t.Fatal(err)
		}
		loaded, err := saves.Load(slot)
		if got, _ := loaded.Attachment("world"); err != nil || !bytes.Equal(got, world) {
			t.Fatalf("the save did not load as it was: %v", err)
		}
	}
}
