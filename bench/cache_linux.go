package main

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// evict drops the contents of a folder's files, which are synced, from the page cache.
func evict(dir string) {
	for _, entry := range must(os.ReadDir(dir)) {
		f := must(os.Open(filepath.Join(dir, entry.Name())))
		check(unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED))
		check(f.Close())
	}
}
