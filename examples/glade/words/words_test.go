package words_test

import (
	"slices"
	"testing"

	"github.com/carryover-go/carryover/examples/glade/words"
)

func TestWrapCutsNothingOff(t *testing.T) {
	got := words.Wrap("The backup is in /a/very/long/path.save.\nDrop it here.", 10)
	want := []string{"The backup", "is in", "/a/very/lo", "ng/path.sa", "ve.", "Drop it", "here."}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
