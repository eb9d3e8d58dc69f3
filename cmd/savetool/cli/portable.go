package cli

import (
	"bytes"
	"io"
	"os"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/portable"
	"github.com/carryover-go/carryover/migrate/foreign"
)

// isPortable reports whether path is a file that begins as an export or a snapshot
// does, in bytes or as text. Whatever is wrong with any other path is for
// persist.Open to say.
func isPortable(path string) bool {
	return portable.FormOf(peek(path)) != 0
}

// isExport reports whether path is a file that savetool export wrote, sound or not.
func isExport(path string) bool {
	if start := peek(path); len(start) == 0 || bytes.HasPrefix(start, []byte{0, 0, 0, 0}) { // as a save file begins
		return false
	}
	data, _ := limit.ReadFile(path)
	_, ok, _ := foreign.ReadExport(data)
	return ok
}

// peek returns the start of a file, or nothing for any other path.
func peek(path string) []byte {
	if info, err := os.Stat(path); err != nil || !disk.IsFile(info.Mode()) {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	start := make([]byte, portable.Peek)
	n, _ := io.ReadFull(f, start)
	return start[:n]
}

func (a *app) readPortable(path string) (save portable.Save, data []byte, err error) {
	data, err = limit.ReadFile(path)
	if err == nil {
		save, err = a.decodePortable(path, data)
	}
	return save, data, err
}

func (a *app) decodePortable(path string, data []byte) (save portable.Save, err error) {
	if portable.FormOf(data) != 0 {
		save, err = portable.Decode(data, a.keyring.keys)
	} else {
		var isExport bool
		save.Snapshot, isExport, err = foreign.ReadExport(data)
		if !isExport {
			err = save.Snapshot.UnmarshalBinary(data) // for its account of what is wrong
		}
	}
	if err != nil {
		return save, inSlot(path, "", err)
	}
	return save, nil
}

// readInput reads a file, or standard input for "-".
func (a *app) readInput(path string) ([]byte, error) {
	if path != "-" {
		return limit.ReadFile(path)
	}
	data, err := io.ReadAll(io.LimitReader(a.stdin, limit.Bytes+1))
	if err == nil {
		err = limit.CheckSize(int64(len(data)))
	}
	if err != nil {
		return nil, inSlot(path, "", err)
	}
	return data, nil
}
