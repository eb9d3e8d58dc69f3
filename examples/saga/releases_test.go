package saga_test

import (
	"slices"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/examples/saga"
)

// A real game has only today's types. These are its earlier ones, so that the
// tests can play each release in turn.

type oldClass int

var oldClasses = carryover.Enum(map[string]oldClass{"knight": 0, "thief": 1, "mage": 2, "bard": 3})

type (
	item struct {
		ID    string
		Count int
	}
	skill struct {
		Name     string
		Level    int
		Children []skill
	}
	hero2 struct {
		Name      string
		Class     oldClass
		HP, Flags int
		Items     []item
	}
	hero3 struct {
		Name          string
		Class         oldClass
		Health, Flags int
		Items         []item
	}
	hero5 struct {
		Name             string
		Class            saga.Class
		Health           int
		Poisoned, Asleep bool
		Items            []item
	}
	stage struct{ Stage int }

	common[Hero, Quest any] struct {
		Settings saga.Settings
		Party    []Hero
		Quests   map[string]Quest
		Counters map[string]int
		Switches map[string]bool
		Skills   skill
	}
	early[Hero any] struct {
		common[Hero, stage]
		Gold  int
		Stats struct{ Deaths int }
	}
	late[Hero, Quest any] struct {
		common[Hero, Quest]
		Wallet saga.Wallet
		Deaths int
	}
)

func release[T any](version int, types ...carryover.Type) carryover.Schema[T] {
	steps := slices.DeleteFunc(slices.Clone(saga.Schema.Steps), func(s carryover.Step) bool { return s.Version > version })
	return carryover.Schema[T]{Game: "saga", Version: version, Types: types, Steps: steps, Legacy: saga.Schema.Legacy}
}

var (
	release2 = release[early[hero2]](2, oldClasses)
	release3 = release[early[hero3]](3, oldClasses)
	release4 = release[late[hero3, stage]](4, oldClasses)
	release5 = release[late[hero5, saga.Quest]](5, saga.Schema.Types...)
)
