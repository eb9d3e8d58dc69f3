package disk

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"time"
)

// patience is how long a step waits for another program, such as a virus
// scanner that has opened a new file.
const patience = 2 * time.Second

// Original is a locked file that is to be replaced by one built beside it.
//
// No Carryover program can open it from [Hold] to [Original.Release]. On Unix
// the file's lock sees to that. Windows cannot rename over an open file, so
// there the new file is locked before the old one is closed, and [Lock] waits
// while a locked new file lies beside the one that it wants.
type Original struct {
	Path string // of the file itself, if the caller named a link to it
	File *os.File

	info     fs.FileInfo
	borrowed bool     // File is the caller's to release
	giveUp   func()   // asks the caller to release it now
	next     *os.File // the new file, locked
	// litter is what Release removes. The new file comes last, since on Windows
	// others may enter once it is gone.
	litter struct{ kept, temp string }
}

// Hold locks the file at path for replacing.
func Hold(path string, wait time.Duration) (*Original, error) {
	path, err := target(path)
	if err != nil {
		return nil, err
	}
	f, err := Lock(path, true, wait)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		Release(f)
		return nil, err
	}
	return &Original{Path: path, File: f, info: info}, nil
}

// Borrow is [Hold] for f, the file at path, which the caller has locked for
// writing and will release. Where an open file cannot be renamed over,
// [Original.Replace] calls giveUp, which must close every handle to it.
func Borrow(path string, f *os.File, giveUp func()) (*Original, error) {
	path, err := target(path)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	return &Original{Path: path, File: f, info: info, borrowed: true, giveUp: giveUp}, nil
}

// Release unlocks the file, unless it is borrowed. If it was not replaced, all
// that was made for that purpose is removed.
func (o *Original) Release() {
	for _, name := range []string{o.litter.kept, o.litter.temp} {
		if name != "" {
			os.Remove(name)
		}
	}
	if o.next != nil {
		Release(o.next)
	}
	if !o.borrowed {
		Release(o.File)
	}
}

// createTemp uses one name every time, so that crashes leave at most one such
// file behind. The lock makes that safe while the original is in its place.
func (o *Original) createTemp() (*os.File, error) {
	if err := isAt(o.info, o.Path); err != nil {
		return nil, err
	}
	name := Beside(o.Path, TempSuffix)
	if err := remove(name); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		o.litter.temp = name
		Inherit(f, o.info)
	}
	return f, err
}

// Keep copies the file to a name that ends in mark and ext or, if that holds
// something else, in mark, "-2" and ext, and so on. It returns the name. The
// copy stays only if [Original.Replace] succeeds, or the file has changed.
func (o *Original) Keep(mark, ext string) (string, error) {
	for n := 1; ; n++ {
		name := numbered(o.Path, mark, n, ext)
		if _, err := os.Lstat(name); err == nil {
			if o.hasCopyAt(name) {
				return name, nil // from a run that was stopped
			}
			continue
		}
		if err := o.copyTo(name); err == nil {
			o.litter.kept = name
			return name, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}

func numbered(path, mark string, n int, ext string) string {
	if n > 1 {
		mark += "-" + strconv.Itoa(n)
	}
	return Beside(path, mark+ext)
}

func (o *Original) content() io.Reader { return io.NewSectionReader(o.File, 0, o.info.Size()) }

func (o *Original) copyTo(name string) error {
	temp, err := o.copyToTemp()
	if err != nil {
		return err
	}
	return Publish(temp, name)
}

func (o *Original) copyToTemp() (name string, err error) {
	f, err := o.createTemp()
	if err != nil {
		return "", err
	}
	return f.Name(), Fill(f, o.content())
}

// hasCopyAt reports whether name is a separate file with the original's bytes.
func (o *Original) hasCopyAt(name string) bool {
	info, err := os.Lstat(name)
	if err != nil || !IsFile(info.Mode()) || info.Size() != o.info.Size() || os.SameFile(info, o.info) {
		return false
	}
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	ours, theirs := sha256.New(), sha256.New()
	_, errOurs := io.Copy(ours, o.content())
	_, errTheirs := io.Copy(theirs, f)
	return errOurs == nil && errTheirs == nil && bytes.Equal(ours.Sum(nil), theirs.Sum(nil))
}

// Replace durably puts a new file in the original's place. Only Release may
// follow it. write fills the new file, syncs it and closes it.
//
// A program that takes no lock may save meanwhile. Then its file stays, and
// Replace answers [ErrChanged]. Since a file's time can stand still through a
// write, same must say whether the contents are those that the caller read.
func (o *Original) Replace(write func(*os.File) error, same func(io.ReaderAt) bool) error {
	err := o.replace(write, same)
	if err == nil || isAt(o.info, o.Path) != nil {
		o.litter.kept = ""
	}
	return err
}

func (o *Original) replace(write func(*os.File) error, same func(io.ReaderAt) bool) error {
	built, err := o.build(write)
	if err != nil {
		return err
	}
	if o.borrowed && !renamesOpenFiles {
		o.giveUp()
	}
	closeForRename(o.File)
	var aside string
	err = retry(patience, func() (err error) {
		if err = o.unchangedAt(o.Path, same); err == nil {
			aside, err = swap(o.litter.temp, o.Path)
		}
		return err
	})
	if err != nil {
		return err
	}
	o.litter.temp = ""
	// A write may have come between the check and the rename, so check again
	// what the rename displaced.
	if aside != "" {
		if retry(patience, func() error { return o.unchangedAt(aside, same) }) != nil {
			return o.putBack(aside, built)
		}
		_ = remove(aside) // it is only litter, and the next Replace tries again
	}
	return SyncFolder(o.Path)
}

// build makes the new file and locks it. Until the folder is synced a power cut
// can bring the old file back, so nobody may save to the new one before Release.
func (o *Original) build(write func(*os.File) error) (fs.FileInfo, error) {
	f, err := o.createTemp()
	if err != nil {
		return nil, err
	}
	defer f.Close() // in case write fails before it does so
	if err := write(f); err != nil {
		return nil, err
	}
	if o.next, err = lockForRename(f.Name()); err != nil {
		return nil, err
	}
	return o.next.Stat()
}

func (o *Original) unchangedAt(name string, same func(io.ReaderAt) bool) error {
	if err := isAt(o.info, name); err != nil {
		return err
	}
	return reread(o.File, name, func(f *os.File) error {
		if !same(f) {
			return ErrChanged
		}
		return nil
	})
}

// isAt answers ErrChanged unless name is the file that was describes, with the
// same size and time.
func isAt(was fs.FileInfo, name string) error {
	is, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && (!os.SameFile(was, is) || is.Size() != was.Size() || !is.ModTime().Equal(was.ModTime())) {
		return ErrChanged
	}
	return err
}

// putBack undoes a swap that displaced another program's save. If that fails,
// or displaces yet another save, the file left over gets a name of its own.
func (o *Original) putBack(aside string, built fs.FileInfo) error {
	closeForRename(o.next)
	left := aside
	err := retry(patience, func() error {
		displaced, err := swap(aside, o.Path)
		if err == nil {
			left = displaced
		}
		return err
	})
	if err == nil && (left == "" || isAt(built, left) == nil) {
		_ = remove(left)
		return errors.Join(ErrChanged, SyncFolder(o.Path))
	}
	for n := 1; ; n++ {
		name := numbered(o.Path, ".displaced", n, "")
		if err := Publish(left, name); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			name = left
		} else {
			_ = remove(left)
		}
		return fmt.Errorf("%w at the moment it was replaced, and what that program wrote is kept as %s", ErrChanged, name)
	}
}

// linkAndRename renames from over to, and returns a second name for the file
// that it displaced, or "" on a file system with no hard links.
func linkAndRename(from, to string) (aside string, err error) {
	aside = Beside(from, TempSuffix)
	if remove(aside) != nil || os.Link(to, aside) != nil {
		return "", rename(from, to)
	}
	if err := rename(from, to); err != nil {
		_ = remove(aside)
		return "", err
	}
	return aside, nil
}

// remove removes a file, if there is one.
func remove(name string) error {
	err := retry(patience, func() error { return orBusy(os.Remove(name)) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
