package boltfile

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"syscall"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/persist/internal/pages"
)

// reserve returns the room that saves leave on the disk. Deleting a slot writes a few
// pages, and a list with eight bytes for each that it frees, before any can be reused.
// A player must always be able to do that.
func (d *database) reserve() int64 { return 96<<10 + d.last.info.Size()/256 }

// largestFile is the size past which bbolt's offsets, which are ints, overflow. It
// leaves a margin for the pages that a commit adds besides its revisions.
const largestFile int64 = math.MaxInt - 64<<20

// checkRoom refuses to add size bytes if that would use up the reserve, or make
// the file too large to map.
func (d *database) checkRoom(size int64) error {
	fileSize := d.last.info.Size()
	wanted := size + d.reserve()
	if padsFile {
		wanted = max(wanted, fileSize)
	}
	fitsInMemory := fileSize <= largestFile-size
	if size == 0 || fitsInMemory && disk.Room(d.file) >= wanted {
		return nil
	}
	free, end, err := pages.Usage(d.file, &d.last.metas)
	if padsFile {
		free += max(0, fileSize-end-d.reserve())
	}
	switch {
	case err != nil || free >= size:
		return err
	case !fitsInMemory:
		return errTooLarge
	}
	return writeFailed(syscall.ENOSPC)
}

var errTooLarge = fmt.Errorf("the file is too large to map into the memory of this %d-bit process; "+
	"use a 64-bit build with no limit on its address space, or use one to delete slots and compact the file", strconv.IntSize)

// isMapFailure reports whether bbolt found no room for the file in the address
// space. It has to read the message, since bbolt does not wrap these errors.
func isMapFailure(err error) bool {
	message := err.Error()
	return strings.Contains(message, syscall.ENOMEM.Error()) ||
		strings.Contains(message, "mmap too large") ||
		strings.Contains(message, "MapViewOfFile")
}
