package boltfile

import (
	"syscall"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/persist/internal/pages"
)

// reserve is the room that saves leave on the disk. Deleting a slot writes a few
// pages before it frees any, and a player must always be able to.
const reserve = 96 << 10

// checkRoom refuses to add size bytes if that would use up the reserve.
func (d *database) checkRoom(size int64) error {
	wanted := size + reserve
	if padsFile {
		wanted = max(wanted, d.last.info.Size())
	}
	if size == 0 || disk.Room(d.file) >= wanted {
		return nil
	}
	free, end, err := pages.Usage(d.file, &d.last.metas)
	if padsFile {
		free += max(0, d.last.info.Size()-end-reserve)
	}
	if err == nil && free < size {
		return writeFailed(syscall.ENOSPC)
	}
	return err
}
