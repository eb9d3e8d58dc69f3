package store_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/store"
)

func TestItsValuesKeepNoListenerAlive(t *testing.T) {
	s := store.New(must(decl.Parse([]byte(`{"variables": [{"name": "gold", "type": "int"}, {"name": "xp", "type": "int"}]}`))))
	game := new([100]int)
	captured := weak.Make(game)
	s.Register("gold", func(_, _ coerce.Value) { game[0]++ })
	values := hook.ValuesOf(s)
	must(s.Get("seeded", 1))
	if err := s.Set("gold", 0); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	if captured.Value() != nil {
		t.Error("the listener is still reachable")
	}
	if got := values.Assigned(); len(got) != 1 || got[0].Name != "gold" || values.Snapshot().Len() != 3 {
		t.Errorf("got %v", got)
	}
}
