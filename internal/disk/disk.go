// Package disk holds what differs between systems: locking a file, and putting
// a finished one in place so that a crash leaves the old one or the new, and
// no save made meanwhile is overwritten.
package disk

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
)

var (
	// ErrBusy means that another program kept the file for the whole wait.
	ErrBusy = errors.New("the file is in use")
	// ErrIrregular means that the path is a folder, a pipe or a device.
	ErrIrregular = errors.New("not a regular file")
	// ErrChanged means that a file was not replaced, as another program had written to it.
	ErrChanged = errors.New("another program has changed the file")
)

// TempSuffix ends the name of a file that is not finished yet.
const TempSuffix = ".carryover-tmp"

// CreateTemp makes a hidden, empty file beside path, for [Publish].
func CreateTemp(path string) (*os.File, error) {
	folder, _ := filepath.Split(path) // Dir would clean "link/.." into another folder
	return os.OpenFile(folder+"."+rand.Text()+TempSuffix, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
}

// Fill writes content to an empty file, syncs it and closes it.
func Fill(f *os.File, content io.Reader) error {
	_, err := io.Copy(io.NewOffsetWriter(f, 0), content)
	if err == nil {
		err = f.Sync()
	}
	return cmp.Or(err, f.Close())
}

// Beside returns path with suffix added. A name that would be too long for a
// file system is cut short, and kept unique by a checksum of the whole.
func Beside(path, suffix string) string {
	const longest = 255
	folder, name := filepath.Split(path)
	if len(name)+len(suffix) <= longest {
		return path + suffix
	}
	suffix = fmt.Sprintf("~%08x%s", crc32.ChecksumIEEE([]byte(name)), suffix)
	return folder + strings.ToValidUTF8(name[:longest-len(suffix)], "") + suffix
}

// IsFile reports whether mode is an ordinary file's. Unlike
// [fs.FileMode.IsRegular] it accepts a file in a OneDrive folder, which Go
// calls irregular.
func IsFile(mode fs.FileMode) bool { return mode.Type()&^fs.ModeIrregular == 0 }

// Preload reads f from start to end, to bring it into the system's cache. That
// is several times faster than faulting it in page by page through a map.
func Preload(f *os.File) error {
	onlyWriter := struct{ io.Writer }{io.Discard} // so that the copy uses this buffer
	_, err := io.CopyBuffer(onlyWriter, io.NewSectionReader(f, 0, math.MaxInt64), make([]byte, 1<<20))
	return err
}
