package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/postgres"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// access is what a command needs of a save file.
type access int

const (
	reading access = iota
	writing
	creating
)

// openSaves opens what a FILE argument names. Every command comes through here.
func (a *app) openSaves(path string, opts *persist.Options) (*persist.File, error) {
	opts.Key, opts.OldKeys = a.keyring.current, a.keyring.old
	url, isDatabase := a.urls[path]
	if !isDatabase {
		return persist.Open(path, opts)
	}
	connect := postgres.Open
	if opts.ReadOnly {
		connect = postgres.OpenReadOnly
	}
	db, err := connect(context.Background(), strings.TrimSpace(url))
	if err != nil {
		return nil, err
	}
	return persist.New(db, opts)
}

// onlyFile refuses a database for a job that is its server's.
func (a *app) onlyFile(path, job string) error {
	if _, isDatabase := a.urls[path]; isDatabase {
		return fmt.Errorf("%s is a database, which is not for savetool to %s; use PostgreSQL's own tools", path, job)
	}
	return nil
}

// withFile runs use on an open save file.
func (a *app) withFile(path string, need access, use func(*persist.File) error) error {
	saves, err := a.openSaves(path, &persist.Options{ReadOnly: need == reading, MustExist: need != creating})
	if err != nil {
		return err
	}
	err = use(saves)
	if closeErr := saves.Close(); err == nil {
		return closeErr
	}
	return err
}

// withNewSlot is withFile for a command that may create the file. It checks
// the slot's name first, so that a bad one creates nothing.
func (a *app) withNewSlot(path, slot string, use func(*persist.File) error) error {
	if err := limit.CheckSlot(slot); err != nil {
		return err
	}
	return a.withFile(path, creating, use)
}

func newest(saves *persist.File, slot string) (persist.Info, error) {
	history, err := saves.History(slot)
	if err != nil {
		return persist.Info{}, err
	}
	return history[0], nil
}

// write saves by Save or Overwrite, and returns the new revision's number.
func write(saves *persist.File, save func(string, snapshot.Snapshot) error, slot string, snap snapshot.Snapshot) (uint64, error) {
	if err := save(slot, snap); err != nil {
		return 0, err
	}
	info, err := newest(saves, slot)
	return info.Revision, err
}

// isSave reports whether path is a portable snapshot or a save file, sound or not.
func isSave(path string) bool {
	saves, err := persist.Open(path, &persist.Options{ReadOnly: true, LockTimeout: -1})
	if err == nil {
		saves.Close()
	}
	info, statErr := os.Stat(path)
	return statErr == nil && info.Size() > 0 && (!errors.Is(err, persist.ErrNotSaveFile) || isPortable(path))
}

// inSlot names where an error arose, as package persist does for its own.
func inSlot(path, slot string, err error) error {
	if slot == "" {
		return fmt.Errorf("%s: %w", quotePath(path), err)
	}
	return fmt.Errorf("%s: slot %q: %w", quotePath(path), slot, err)
}
