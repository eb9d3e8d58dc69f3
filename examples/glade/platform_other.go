//go:build !js

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
)

// transfer writes the backup to a new file in the player's home folder.
func transfer(b backup) (news string, err error) {
	const howToImport = "To bring a backup in, drop its file on this window."
	if b.file == nil {
		return howToImport, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(home, time.Now().Format("2006-01-02-150405-")+b.fileName)
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	_, err = file.Write(b.file)
	return fmt.Sprintf("The backup is in %s. %s", path, howToImport), errors.Join(err, file.Sync(), file.Close())
}

// offeredSave returns the file that was dropped on the window during this tick.
func offeredSave() ([]byte, bool) {
	dropped := ebiten.DroppedFiles()
	if dropped == nil {
		return nil, false
	}
	files, err := fs.ReadDir(dropped, ".")
	if err != nil || len(files) == 0 {
		return nil, false
	}
	data, _ := fs.ReadFile(dropped, files[0].Name()) // what cannot be read is refused as no backup
	return data, true
}

func mayBeEvicted() bool { return false }
