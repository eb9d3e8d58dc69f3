package cli

import (
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/parts"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist"
)

// partHashes has the hash of each part of a revision, by its variable and packed key.
type partHashes map[string]map[string]pieces.Hash

// readIndex reads a revision without its parts, which may be more than memory holds.
func (s *stored) readIndex(saves *persist.File) error {
	if s.revision == 0 { // Peek would take that for the newest.
		_, err := saves.LoadRevision(s.slot, 0)
		return err
	}
	revision, err := engine.Of(saves).Peek(s.slot, s.revision)
	if err != nil {
		return err
	}
	defer revision.Release()
	s.snap = revision.Snapshot
	s.unread = partHashes{}
	for name, tree := range revision.Trees {
		s.unread[name] = map[string]pieces.Hash{}
		err := tree.Entries(func(entries []parts.Entry) error {
			for _, e := range entries {
				s.unread[name][e.Key] = e.Hash
			}
			return nil
		})
		if err != nil {
			return inSlot(s.path, s.slot, err)
		}
	}
	return nil
}

// readParts returns s with the wanted parts in its maps. Nil wants them all.
func (a *app) readParts(s stored, wanted func(variable string, e parts.Entry) bool) (stored, error) {
	if len(s.unread) == 0 {
		return s, nil
	}
	err := a.withFile(s.path, reading, func(saves *persist.File) error {
		revision, err := engine.Of(saves).Peek(s.slot, s.revision)
		if err != nil {
			return err
		}
		defer revision.Release()
		s.snap, err = parts.JoinSome(revision.Snapshot, revision.Trees, wanted)
		if err != nil {
			return inSlot(s.path, s.slot, err)
		}
		return nil
	})
	return s, err
}

// readDifferingParts reads the parts that a diff needs. Across an update that is all
// of them, since a step may read any.
func (a *app) readDifferingParts(old, now stored) (_, _ stored, err error) {
	differsFrom := func(other partHashes) func(string, parts.Entry) bool {
		return func(variable string, e parts.Entry) bool {
			return old.snap.Version() != now.snap.Version() || other[variable][e.Key] != e.Hash
		}
	}
	old, err = a.readParts(old, differsFrom(now.unread))
	if err == nil {
		now, err = a.readParts(now, differsFrom(old.unread))
	}
	return old, now, err
}
