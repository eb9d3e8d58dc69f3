//go:build linux || darwin

package disk

import (
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// Room returns the free bytes on f's disk, or a huge number if it cannot tell.
func Room(f *os.File) int64 {
	var stat unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &stat) != nil || stat.Blocks == 0 {
		return math.MaxInt64
	}
	if os.Geteuid() == 0 {
		stat.Bavail = stat.Bfree
	}
	return int64(min(stat.Bavail, 1<<40)) * int64(stat.Bsize) //nolint:unconvert // its type differs between systems
}
