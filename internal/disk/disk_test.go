package disk

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

func TestAOneDrivePlaceholderIsAFile(t *testing.T) {
	if !IsFile(fs.ModeIrregular|0o666) || IsFile(fs.ModeDir|fs.ModeIrregular) || IsFile(fs.ModeNamedPipe) {
		t.Error("IsFile is wrong")
	}
}

func TestANewerFileIsNeverReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "save")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.WriteFile(path, []byte("old"), 0o600))
	o, err := Hold(path, time.Second)
	must(err)
	defer o.Release()
	err = o.Replace(func(f *os.File) error {
		// The game, which takes no lock, saves while the new file is being written.
		if runtime.GOOS == "windows" {
			must(os.WriteFile(path, []byte("new"), 0o600))
		} else {
			must(errors.Join(os.WriteFile(path+".tmp", []byte("new"), 0o600), os.Rename(path+".tmp", path)))
		}
		return Fill(f, bytes.NewReader([]byte("migrated")))
	}, func(file io.ReaderAt) bool {
		now := make([]byte, 3)
		_, _ = file.ReadAt(now, 0)
		return string(now) == "old"
	})
	if now, _ := os.ReadFile(path); !errors.Is(err, ErrChanged) || string(now) != "new" {
		t.Errorf("got %v, and the file holds %q", err, now)
	}
}
