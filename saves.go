package carryover

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/merge"
	"github.com/carryover-go/carryover/persist"
)

// Errors to tell apart with [errors.Is]. Package persist has the rarer ones.
var (
	ErrNoSlot    = persist.ErrNoSlot    // the slot is empty
	ErrConflict  = persist.ErrConflict  // someone else has saved it since this Slot did
	ErrProtected = persist.ErrProtected // it could not be loaded, so only Overwrite saves to it
	ErrLost      = persist.ErrLost      // damage took all of it
	ErrNewer     = migrate.ErrNewer     // a later version of the game saved it
)

// Options changes where and how saves are kept.
type Options struct {
	// Path is the save file, whose folder must exist, or in a browser a database's
	// name. Empty means the platform's usual place.
	Path string
	// Backend is another place, such as PostgreSQL. Close closes it.
	Backend persist.Backend
	// LegacyData finds a slot's save for [Schema.Legacy], or answers fs.ErrNotExist.
	// It is asked only about a slot that has never been saved.
	LegacyData func(slot string) ([]byte, error)
	// Persist has the rarer options. Its Repair is always on, and a nil ByTime
	// means 6 hours, 7 days and 4 weeks.
	Persist persist.Options
}

// Saves is a game's open saves. It is safe for concurrent use.
type Saves[T any] struct {
	schema     compiled[T]
	file       *persist.File
	legacyData func(string) ([]byte, error)
}

// Open checks the schema and opens the saves, which it creates or repairs if need
// be. Options may be nil.
func Open[T any](schema Schema[T], options *Options) (*Saves[T], error) {
	c, err := schema.compile()
	if err != nil {
		return nil, err
	}
	o := *cmp.Or(options, &Options{})
	o.Persist.Repair, o.Persist.ByTime = true, cmp.Or(o.Persist.ByTime, &persist.ByTime{Hours: 6, Days: 7, Weeks: 4})
	s := &Saves[T]{schema: c, legacyData: o.LegacyData}
	switch {
	case (o.LegacyData != nil) && schema.Legacy == nil:
		err = errors.New("Options.LegacyData needs a decoder in Schema.Legacy")
	case o.Backend != nil && o.Path != "":
		err = errors.New("give Options.Path or Options.Backend, not both")
	case o.Backend != nil:
		s.file, err = persist.New(o.Backend, &o.Persist)
	case o.Path == "" && schema.Game == "":
		err = errors.New("give Schema.Game, which names the folder of the saves, or else Options.Path")
	case o.Path == "":
		if o.Path, err = persist.NamedPath(schema.Game, cmp.Or(schema.Name, "saves")); err != nil {
			break
		}
		fallthrough
	default:
		s.file, err = persist.Open(o.Path, &o.Persist)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Slot returns a new hold on a slot, whose name is any text of 1 to 1,024 bytes.
func (s *Saves[T]) Slot(name string) *Slot[T] {
	return &Slot[T]{s, s.file.Slot(name), &playthrough[T]{name: name, store: s.schema.newStore()}}
}

// List describes every slot for a load menu, by name, without decoding any.
func (s *Saves[T]) List() ([]persist.Info, error) { return s.file.List() }

// Repaired says what was done about damage that Open, List or a load has met. Its
// Original, the damaged file as it was kept, is empty if there has been none.
func (s *Saves[T]) Repaired() persist.Recovery { return s.file.Repaired() }

// Attachment returns a slot's attachment, such as its thumbnail, without decoding
// the game. It returns nil if the slot has none of that name.
func (s *Saves[T]) Attachment(slot, name string) ([]byte, error) {
	return s.file.Attachment(slot, name)
}

// Merge brings in another copy of the save file, such as the conflicted one that
// cloud sync leaves, and never writes to that. A slot that diverged is kept twice
// or, if values is true and no values conflict, becomes one.
func (s *Saves[T]) Merge(path string, values bool) ([]merge.Result, error) {
	other, err := persist.Open(path, &persist.Options{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer other.Close()
	if !values {
		return merge.Saves(s.file, other, nil)
	}
	return merge.Saves(s.file, other, s.schema.decls)
}

// Close waits for every [Slot.SaveAsync], and returns the failures among them that
// no later save made good.
func (s *Saves[T]) Close() error { return s.file.Close() }

func inSlot(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("slot %q: %w", name, err)
}
