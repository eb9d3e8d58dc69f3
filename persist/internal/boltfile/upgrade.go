package boltfile

import (
	"fmt"
	"syscall"

	"github.com/carryover-go/carryover/internal/disk"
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
	var err error = syscall.ENOSPC
	if disk.Room(d.file) >= d.last.info.Size()+size+reserve {
		err = disk.Backup(d.path, d.file, oldCopySuffix)
	}
	if err != nil {
		return fmt.Errorf("the first save to a file of an earlier release keeps a copy of it: %w", writeFailed(err))
	}
	return nil
}

// removeOldCopy precedes the deletion of a slot, whose saves the copy may hold.
func (d *database) removeOldCopy() error {
	if err := disk.RemoveBackup(d.path, oldCopySuffix); err != nil {
		return fmt.Errorf("cannot remove the copy whose name ends in %s, which may hold the slot too: %w; remove it, then try again",
			oldCopySuffix, fault.Bare(err))
	}
	return nil
}
