package backendtest_test

import (
	"flag"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/backendtest"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	os.Exit(m.Run())
}

// This is the save file or, when persist's browser test runs it, IndexedDB.
func TestBuiltIn(t *testing.T) {
	backendtest.Run(t, func(t *testing.T) backendtest.Opener {
		path := t.Name()
		if runtime.GOOS != "js" {
			path = filepath.Join(t.TempDir(), "saves.db")
		}
		return func() (backend.Backend, error) {
			saves, err := persist.Open(path, nil)
			if err != nil {
				return nil, err
			}
			return engine.Of(saves).Backend(), nil
		}
	})
}
