package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const tempSuffix = ".carryover-tmp"

// createFile makes a file whole or not at all, and never replaces one.
func createFile(path string, content io.Reader) error {
	err := viaTemp(path, content, func(temp string) error { return os.Link(temp, path) })
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%q: %w; move it away or choose another name", path, fs.ErrExist)
	}
	return err
}

func replaceFile(path string, content io.Reader) error {
	return viaTemp(path, content, func(temp string) error { return os.Rename(temp, path) })
}

func viaTemp(path string, content io.Reader, place func(temp string) error) error {
	temp := filepath.Join(filepath.Dir(path), "."+rand.Text()+tempSuffix)
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	_, err = io.Copy(f, content)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return place(temp)
}
