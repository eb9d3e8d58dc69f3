package boltfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/internal/pages"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// lock opens and locks the file at path.
func lock(path string, write bool, wait time.Duration) (*os.File, error) {
	file, err := disk.Lock(path, write, wait)
	return file, lockFailed(err)
}

func lockFailed(err error) error {
	switch {
	case errors.Is(err, disk.ErrBusy):
		return fmt.Errorf("%w; close the game or tool that has it open, then try again", fault.ErrLocked)
	case errors.Is(err, disk.ErrIrregular):
		return notSaveFile("a folder, a pipe or a device")
	case err != nil:
		return fmt.Errorf("%w; check the path and its permissions", fault.Bare(err))
	}
	return nil
}

// state is a file as it was last seen, by which to notice another program's work.
type state struct {
	info  fs.FileInfo
	metas pages.Metas
	head  record.Head
	// inspected is the head's counter when the file was last inspected. Revisions
	// with higher numbers were written by this process.
	inspected uint64
	// moving is set from the start of a commit until it succeeds. The file may
	// then have grown, and have other meta pages and another head.
	moving bool
}

// look reads all of a state but its head.
func look(file *os.File) (*state, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	metas, err := pages.ReadMetas(file)
	return &state{info: info, metas: metas}, err
}

// check answers ErrChanged unless path still names file, with the same size and
// meta pages. It also reports whether the file's time has moved, which a backup
// tool or a network share can do with no byte changed. With an empty path, the
// file may have any name or none.
func (s *state) check(path string, file *os.File) (touched bool, err error) {
	var info fs.FileInfo
	if path == "" {
		info, err = file.Stat()
	} else {
		info, err = os.Stat(path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, changed()
	case err != nil:
		return false, err
	case !os.SameFile(info, s.info) || info.Size() < s.info.Size():
		return false, changed()
	case s.moving:
		return false, nil
	}
	metas, err := pages.ReadMetas(file)
	if err == nil && (metas != s.metas || info.Size() != s.info.Size()) {
		err = changed()
	}
	return !info.ModTime().Equal(s.info.ModTime()), err
}

// inspect checks everything in a locked file but the records of revisions and packs, so
// that bbolt can follow it and a slot that is not found does not exist. With
// ErrDamaged it still returns a state, whose head is zero.
func inspect(file *os.File) (*state, error) {
	s, err := look(file)
	if err != nil {
		return nil, err
	}
	if !s.metas.Valid() {
		return s, badMetas(file, s)
	}

	c := census{withDropped: map[string]bool{}}
	err = pages.Walk(file, s.info.Size(), &s.metas, c.count)
	if c.buckets == 0 && (c.others || err == nil || !s.metas.Newest().HasFreelist()) {
		// Damage can put another of the file's own pages in the place of its root.
		if remains, siftErr := pages.Sift(file, []byte(record.Marker)); siftErr != nil {
			return nil, siftErr
		} else if err == nil || !remains.Marked {
			return nil, notSaveFile("another program's bbolt database")
		}
	}
	switch {
	case errors.Is(err, pages.ErrBroken):
		return s, damaged(err.Error())
	case errors.Is(err, record.ErrBad), err == nil && !c.addsUp(s.metas.Newest().Commit()):
		return s, damaged("the file's index of slots fails its checksum")
	case err != nil:
		return nil, err
	}
	s.head, s.inspected = c.head, c.head.Counter
	return s, nil
}

// badMetas tells a save file that has lost a meta page from something else.
func badMetas(file *os.File, s *state) error {
	switch remains, err := pages.Sift(file, []byte(record.Marker)); {
	case err != nil:
		return err
	case s.info.Size() == 0:
		return damaged("the file is empty")
	case s.metas.HasMagic() || remains.Marked || remains.Blank:
		return damaged("the file's first pages are broken")
	}
	start := make([]byte, 8)
	if n, _ := file.ReadAt(start, 0); !errors.Is(snapshot.Verify(start[:n]), snapshot.ErrNotSnapshot) {
		return fmt.Errorf("%w: it is a portable snapshot, which has no slots; read it with savetool show or Snapshot.UnmarshalBinary", fault.ErrNotSaveFile)
	}
	return notSaveFile("a file of another kind")
}

// census tallies the keys of a file.
type census struct {
	buckets        int  // a save file's top-level buckets
	others         bool // whether there are any besides
	head           record.Head
	sum            uint64
	listed, stored []uint64 // revision numbers

	pieceBuckets int             // how many of the two buckets for pieces there are
	withDropped  map[string]bool // the keys with dropped pieces whose packs are yet to come
}

func (c *census) count(k pages.Key) (err error) {
	switch string(k.Bucket) {
	case "":
		switch string(k.Name) {
		case headBucket, slotBucket, revisionBucket:
			c.buckets++
		case packBucket, droppedBucket:
			c.pieceBuckets++
		default:
			c.others = true
		}
	case headBucket:
		if !bytes.Equal(k.Name, []byte(headKey)) {
			return record.ErrBad
		}
		c.head, err = record.ParseHead(k.Value)
	case slotBucket:
		slot, err := record.ParseSlot(k.Value)
		if err != nil {
			return err
		}
		if slot.Slot != string(k.Name) {
			return record.ErrBad
		}
		c.sum += record.Sum(k.Value)
		for _, e := range slot.Entries {
			c.listed = append(c.listed, e.Number)
		}
	case revisionBucket:
		if k.Value != nil || len(k.Name) != 8 {
			return record.ErrBad
		}
		c.stored = append(c.stored, binary.BigEndian.Uint64(k.Name))
	case droppedBucket: // It sorts before the packs.
		if _, ok := withoutChecksum(k.Value, k.Name); !ok {
			return record.ErrBad
		}
		c.withDropped[string(k.Name)] = true
	case packBucket:
		if _, _, ok := splitPackKey(k.Name); !ok || k.Value != nil {
			return record.ErrBad
		}
		delete(c.withDropped, string(k.Name))
	}
	return err
}

func (c *census) addsUp(commit uint64) bool {
	slices.Sort(c.listed)
	return c.buckets == 3 && !c.others && c.head.Keep > 0 && c.head.Commit == commit &&
		c.sum == c.head.Sum && slices.Equal(c.listed, c.stored) && c.pieceBuckets != 1 && len(c.withDropped) == 0
}
