package world_test

import (
	"testing"

	"github.com/carryover-go/carryover/examples/glade/world"
	"github.com/carryover-go/carryover/savetest"
)

func TestSaves(t *testing.T) { savetest.Check(t, world.Schema, "testdata/releases") }

func TestSettings(t *testing.T) { savetest.Check(t, world.SettingsSchema, "testdata/settings") }
