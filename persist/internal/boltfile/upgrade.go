package boltfile

import (
	"fmt"
	"syscall"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/fault"
)

// A file of an earlier release is upgraded by the first commit that stores a slot
// record of the current format. That commit gives the head the new format too, so
// the upgrade is as atomic as any save. The other records stay as they are.
//
// An earlier release cannot open the file after that, so a copy of the old file is
// kept beside it for a game that is rolled back.
const oldCopySuffix = ".before-format-3"

// keepOldCopy durably copies the file, just before a commit of size bytes upgrades
// it. It replaces an earlier copy, since the file may have been saved to since.
func (d *database) keepOldCopy(size int64) error {
	d.hasNoOldCopy = false
	var err error = syscall.ENOSPC
	if disk.Room(d.file) >= d.last.info.Size()+size+d.reserve() {
		err = disk.Backup(d.path, d.file, oldCopySuffix)
	}
	if err != nil {
		return fmt.Errorf("the first save to a file of an earlier release keeps a copy of it: %w", writeFailed(err))
	}
	return nil
}

// removeOldCopy precedes the deletion of a slot, whose saves the copy may hold, and
// the first use of a key, which the copy would make pointless.
func (d *database) removeOldCopy() error {
	if err := disk.RemoveBackup(d.path, oldCopySuffix); err != nil {
		return fmt.Errorf("cannot remove the copy of the saves whose name ends in %s: %w; remove it, then try again",
			oldCopySuffix, fault.Bare(err))
	}
	d.hasNoOldCopy = true
	return nil
}

func addsSealed(writes []backend.Write) bool {
	for _, w := range writes {
		for _, revision := range w.Add {
			if !pieces.IsManifest(revision) {
				continue
			}
			if header, err := pieces.ReadHeader(revision); err == nil && header.Key != 0 {
				return true
			}
		}
	}
	return false
}
