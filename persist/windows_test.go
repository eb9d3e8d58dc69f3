//go:build windows

package persist_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"github.com/carryover-go/carryover/persist"
)

func TestABackupToolHoldsTheFile(t *testing.T) {
	path := newPath(t)
	writeParty(t, path)
	held := must(windows.CreateFile(must(windows.UTF16PtrFromString(path))(t), windows.GENERIC_READ, 0, nil, windows.OPEN_EXISTING, 0, 0))(t)
	err := errOf(persist.Open(path, &persist.Options{LockTimeout: 20 * time.Millisecond}))
	wantErr(t, err, persist.ErrLocked)
	wantText(t, err, path)
	time.AfterFunc(200*time.Millisecond, func() { _ = windows.CloseHandle(held) })
	wantParty(t, open(t, path, &persist.Options{LockTimeout: time.Minute}), 1, 0)
}

func TestABlockedRenameSaysSoAndLeavesNoCopy(t *testing.T) {
	path := newPath(t)
	writeParty(t, path)
	breakMeta(t, path)
	scanner := must(os.Open(path))(t)
	err := errOf(persist.Recover(path))
	if wantErr(t, err, persist.ErrLocked); strings.Contains(err.Error(), "space") {
		t.Error(err)
	}
	wantEqual(t, len(must(os.ReadDir(filepath.Dir(path)))(t)), 1)
	check(t, scanner.Close(), errOf(persist.Recover(path)))
	wantParty(t, sound(t, path), 1, 0)
}
