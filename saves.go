package carryover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
	"weak"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/merge"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Errors to tell apart with [errors.Is]. Package persist has the rarer ones.
var (
	ErrNoSlot       = persist.ErrNoSlot       // the slot is empty
	ErrConflict     = persist.ErrConflict     // someone else has saved it since this Slot did
	ErrProtected    = persist.ErrProtected    // it could not be loaded, so only Overwrite saves to it
	ErrLost         = persist.ErrLost         // damage took all of it
	ErrUncertain    = persist.ErrUncertain    // a database failed during the save, which may have been stored
	ErrWrongKey     = persist.ErrWrongKey     // it was sealed with a key that the options lack
	ErrTooOld       = migrate.ErrTooOld       // its version is below [Schema.Oldest]
	ErrOtherHistory = migrate.ErrOtherHistory // it ran other steps than this game has, as in a beta
	ErrNewer        = migrate.ErrNewer        // a later version of the game saved it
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
	// LegacySlots names the slots that LegacyData finds, each with when it was saved,
	// so that [Saves.List] shows them before they are taken over.
	LegacySlots func() (map[string]time.Time, error)
	// Key, of 32 bytes, seals saves and exports with AES-GCM. Nil means no sealing.
	Key []byte
	// OldKeys are accepted for reading too. A nil entry accepts saves that are not sealed.
	OldKeys [][]byte
	// OnError is called with each failure of a [Slot.SaveAsync], on another goroutine.
	OnError func(slot string, err error)
	// Persist has the rarer options. Its Repair is always on, and a nil ByTime
	// means 6 hours, 7 days and 4 weeks.
	Persist persist.Options
}

// Saves is a game's open saves. It is safe for concurrent use.
type Saves[T any] struct {
	schema      compiled[T]
	file        *persist.File
	inner       engine.File // of file
	origins     *origins[T]
	legacyData  func(string) ([]byte, error)
	legacySlots func() (map[string]time.Time, error)
	readOnly    persist.Options // for another copy of the saves
}

// Open checks the schema and opens the saves, which it creates or repairs if need
// be. Options may be nil.
func Open[T any](schema Schema[T], options *Options) (*Saves[T], error) {
	c, err := schema.compile()
	if err != nil {
		return nil, err
	}
	o := *cmp.Or(options, &Options{})
	if o.LegacyData != nil && schema.Legacy == nil {
		return nil, errors.New("Options.LegacyData needs a decoder in Schema.Legacy")
	}
	if o.LegacySlots != nil && o.LegacyData == nil {
		return nil, errors.New("Options.LegacySlots needs Options.LegacyData, to read them")
	}
	name := cmp.Or(schema.Name, "saves")
	stored := o.forPersist()
	file, err := o.open(schema.Game, name, stored)
	if err != nil {
		return nil, err
	}
	s := &Saves[T]{schema: c, readOnly: persist.Options{ReadOnly: true, Key: stored.Key, OldKeys: stored.OldKeys}, file: file, inner: engine.Of(file), legacyData: o.LegacyData, legacySlots: o.LegacySlots}
	s.origins = &origins[T]{byGame: map[weak.Pointer[T]]*origin{}}
	s.inner.Claim(engine.Owner{Name: name, Apart: o.Backend != nil && schema.Name != "", Recognises: s.recognises})
	return s, nil
}

func (o Options) forPersist() persist.Options {
	options := o.Persist
	options.Repair = true
	options.ByTime = cmp.Or(options.ByTime, &persist.ByTime{Hours: 6, Days: 7, Weeks: 4})
	if o.Key != nil || o.OldKeys != nil {
		options.Key, options.OldKeys = o.Key, o.OldKeys
	}
	if o.OnError != nil {
		options.OnError = o.OnError
	}
	return options
}

// open opens the place that the options name, or else the usual one for the game's
// schema of that name.
func (o Options) open(game, name string, options persist.Options) (*persist.File, error) {
	switch {
	case o.Backend != nil && o.Path != "":
		return nil, errors.New("give Options.Path or Options.Backend, not both")
	case o.Backend != nil:
		return persist.New(o.Backend, &options)
	case o.Path != "":
		return persist.Open(o.Path, &options)
	case game == "":
		return nil, errors.New("give Schema.Game, which names the folder of the saves, or else Options.Path")
	}
	path, err := persist.NamedPath(game, name)
	if err != nil {
		return nil, err
	}
	return persist.Open(path, &options)
}

// recognises reports whether a save that does not name its schema is this one's: it
// loads whole, or the schema has at least half of its fields.
func (s *Saves[T]) recognises(save snapshot.Snapshot) bool {
	fields, known := 0, 0
	for v := range save.Variables() {
		if v.Undeclared {
			continue
		}
		fields++
		if _, ok := s.schema.decls.Lookup(v.Name); ok {
			known++
		}
	}
	if fields == 0 {
		return s.schema.decls.Len() == 0
	}
	if 2*known >= fields {
		return true
	}
	_, report, err := migrate.Reconcile(save, s.schema.decls)
	return err == nil && !report.Lossy()
}

// Slot returns a new handle to a slot, whose name is any text of 1 to 1,024 bytes.
func (s *Saves[T]) Slot(name string) *Slot[T] {
	return &Slot[T]{s, context.Background(), newPlaythrough(name, s.schema.newStore(), s.inner.Handle(name))}
}

// List describes every slot for a load menu, by name, without decoding any. One
// of [Options.LegacySlots] that has not been taken over yet has Revision 0.
func (s *Saves[T]) List() ([]persist.Info, error) { return s.ListPrefix("") }

// ListPrefix is List for the slots whose names begin with prefix, such as one
// player's. It finds them by an index, so the other slots cost it nothing.
func (s *Saves[T]) ListPrefix(prefix string) ([]persist.Info, error) {
	infos, err := s.file.ListPrefix(prefix)
	if err != nil {
		return nil, err
	}
	return s.withWaiting(infos, prefix)
}

// Repaired says what was done about damage that Open, List or a load has met. Its
// Original, the damaged file as it was kept, is empty if there has been none.
func (s *Saves[T]) Repaired() persist.Recovery { return s.file.Repaired() }

// Attachment returns a slot's attachment, such as its thumbnail, without decoding
// the game. It returns nil if the slot has none of that name.
func (s *Saves[T]) Attachment(slot, name string) ([]byte, error) {
	data, err := s.file.Attachment(slot, name)
	if errors.Is(err, ErrNoSlot) && s.isWaiting(slot) {
		return nil, nil
	}
	return data, err
}

// Merge brings in another copy of the save file, such as the conflicted one that
// cloud sync leaves, and never writes to that. A slot that diverged is kept twice
// or, if values is true and no values conflict, becomes one.
func (s *Saves[T]) Merge(path string, values bool) ([]merge.Result, error) {
	other, err := persist.Open(path, &s.readOnly)
	if err != nil {
		return nil, err
	}
	defer other.Close()
	if !values {
		return merge.Saves(s.file, other, nil)
	}
	return merge.Saves(s.file, other, s.schema.decls)
}

// Close waits for every [Slot.SaveAsync], and returns their errors, unless a later
// save to the same slot succeeded.
func (s *Saves[T]) Close() error { return s.file.Close() }

//go:noinline
func inSlot(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("slot %q: %w", name, err)
}
