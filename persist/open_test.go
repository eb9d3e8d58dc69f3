package persist_test

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/carryover-go/carryover/persist"
)

// wantRefusal checks that every way in refuses path, and creates nothing beside it.
func wantRefusal(t *testing.T, path string, want error) {
	t.Helper()
	before, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
	for _, err := range []error{
		errOf(persist.Open(path, &persist.Options{MustExist: true})),
		errOf(persist.Open(path, &persist.Options{ReadOnly: true})),
		errOf(persist.Verify(path)), errOf(persist.Recover(path)), persist.Compact(path),
	} {
		wantErr(t, err, want)
		wantText(t, err, `"`+path+`"`)
	}
	if after, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*")); len(after) != len(before) && path != os.DevNull {
		t.Fatalf("the folder held %v and now holds %v", before, after)
	}
}

func TestMissing(t *testing.T) {
	path := newPath(t)
	wantRefusal(t, path, fs.ErrNotExist)
	wantErr(t, errOf(persist.Open(filepath.Join(path, "in no folder"), nil)), fs.ErrNotExist)
	wantErr(t, errOf(persist.Open("", nil)), fs.ErrNotExist)
}

func otherDatabase(t *testing.T, o *bbolt.Options, buckets ...string) []byte {
	path := newPath(t)
	db := must(bbolt.Open(path, 0o600, o))(t)
	check(t, db.Update(func(tx *bbolt.Tx) error {
		for _, name := range buckets {
			b := must(tx.CreateBucket([]byte(name)))(t)
			must(must(b.CreateBucket([]byte("deep")))(t).CreateBucket([]byte("deeper")))(t)
		}
		return nil
	}), db.Close())
	return read(t, path)
}

func TestNotSaveFile(t *testing.T) {
	wantRefusal(t, t.TempDir(), persist.ErrNotSaveFile)

	path := newPath(t)
	writeParty(t, path)
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	check(t, w.AddFS(os.DirFS(filepath.Dir(path))), w.Close())

	for name, data := range map[string][]byte{
		"a byte":               []byte("x"),
		"text":                 bytes.Repeat([]byte("{\"gold\": 5}\n"), 2000),
		"a portable snapshot":  must(save(1, 3).MarshalBinary())(t),
		"an archived save":     archive.Bytes(),
		"a database":           otherDatabase(t, nil, "accounts", "slots"),
		"an empty database":    otherDatabase(t, nil),
		"one with no freelist": otherDatabase(t, &bbolt.Options{NoFreelistSync: true, PageSize: 16384}, "keys"),
		"empty, no freelist":   otherDatabase(t, &bbolt.Options{NoFreelistSync: true}),
	} {
		t.Run(name, func(t *testing.T) {
			write(t, path, data)
			wantRefusal(t, path, persist.ErrNotSaveFile)
			wantErr(t, errOf(persist.Open(path, nil)), persist.ErrNotSaveFile)
			wantBytes(t, path, data)
		})
	}
}

func TestDeadBatteryIsNoNewGame(t *testing.T) {
	path := newPath(t)
	writeParty(t, path)
	whole := read(t, path)
	for _, data := range [][]byte{
		nil, whole[:8], whole[:9], whole[:19], whole[:20], whole[:pageSize], whole[:3*pageSize], make([]byte, len(whole)),
		append(bytes.Repeat([]byte("garbage!"), 1024), whole[2*pageSize:]...),
	} {
		write(t, path, data)
		wantErr(t, errOf(persist.Open(path, nil)), persist.ErrDamaged)
		wantErr(t, persist.Compact(path), persist.ErrDamaged)
		wantBytes(t, path, data)
	}
}

func TestNewerFormat(t *testing.T) {
	path := newPath(t)
	writeParty(t, path)
	db := must(bbolt.Open(path, 0o600, nil))(t)
	check(t, db.Update(func(tx *bbolt.Tx) error {
		must(tx.CreateBucket([]byte("a bucket of the future")))(t)
		b := tx.Bucket([]byte("carryover"))
		head := bytes.Clone(b.Get([]byte("head")))
		head[17] = 4
		binary.BigEndian.PutUint32(head[8:], crc32.Checksum(head[12:], crc32.MakeTable(crc32.Castagnoli)))
		return b.Put([]byte("head"), head)
	}), db.Close())
	before := read(t, path)
	wantRefusal(t, path, persist.ErrNewerFormat)
	wantBytes(t, path, before)
}

func TestReadersShareTheLock(t *testing.T) {
	path := newPath(t)
	writeParty(t, path)
	for range 2 {
		wantParty(t, open(t, path, &persist.Options{ReadOnly: true}), 1, 0)
	}
	wantErr(t, errOf(persist.Open(path, &persist.Options{LockTimeout: 30 * time.Millisecond})), persist.ErrLocked)
}

func TestRacingCreatorsAndCompactorsLoseNothing(t *testing.T) {
	path := newPath(t)
	var group sync.WaitGroup
	for slot, snap := range party(1, 0) {
		group.Go(func() {
			f, err := persist.Open(path, &persist.Options{LockTimeout: time.Minute})
			if err != nil {
				t.Error(err)
				return
			}
			if err := errors.Join(f.Save(slot, snap), f.Close()); err != nil {
				t.Error(err)
			}
			if err := persist.Compact(path); err != nil && !errors.Is(err, persist.ErrLocked) {
				t.Error(err)
			}
		})
	}
	group.Wait()
	wantParty(t, sound(t, path), 1, 0)
	if names := must(os.ReadDir(filepath.Dir(path)))(t); len(names) != 1 {
		t.Fatalf("the folder holds %v", names)
	}
}
