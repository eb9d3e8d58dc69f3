package carryover

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist"
)

// withWaiting adds to a listing the earlier saves that no load has taken over yet.
func (s *Saves[T]) withWaiting(infos []persist.Info, prefix string) ([]persist.Info, error) {
	if s.legacySlots == nil {
		return infos, nil
	}
	times, err := s.legacySlots()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the earlier saves cannot be listed: %w", err)
	}
	var names []string
	for name := range times {
		if strings.HasPrefix(name, prefix) && limit.CheckSlot(name) == nil {
			names = append(names, name)
		}
	}
	waiting, err := s.inner.Unused(names)
	if err != nil {
		return nil, err
	}
	for _, name := range waiting {
		infos = append(infos, persist.Info{Slot: name, SavedAt: times[name], Game: s.schema.Game})
	}
	sorts.Func(infos, func(a, b persist.Info) int { return cmp.Compare(a.Slot, b.Slot) })
	return infos, nil
}

// peekStored returns a revision, or the newest for 0. For a slot that has never been
// used, that is the earlier save which a load would take over.
func (s *Slot[T]) peekStored(revision uint64) (engine.Stored, []foreign.Note, error) {
	name := s.play.name
	file := engine.Of(s.file())
	stored, absent := file.Peek(name, revision)
	if revision != 0 || s.saves.legacyData == nil || !errors.Is(absent, ErrNoSlot) {
		return stored, nil, absent
	}
	unused, err := file.Unused([]string{name})
	if err != nil || len(unused) == 0 {
		return engine.Stored{}, nil, cmp.Or(err, absent)
	}
	old, notes, err := s.saves.findLegacy(name)
	if err != nil || old.Version() == 0 {
		return engine.Stored{}, nil, cmp.Or(inSlot(name, err), absent)
	}
	return engine.Stored{Snapshot: old}, notes, nil
}

// isWaiting reports whether [Saves.List] shows a slot as not yet taken over.
func (s *Saves[T]) isWaiting(slot string) bool {
	infos, _ := s.withWaiting(nil, slot)
	return len(infos) > 0 && infos[0].Slot == slot
}
