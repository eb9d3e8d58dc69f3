package main

import (
	"bytes"
	"database/sql"
	"encoding/gob"
	"encoding/json"
	"os"
	"path/filepath"

	_ "github.com/mattn/go-sqlite3" // the driver
	"github.com/vmihailenco/msgpack/v5"
)

// peer is how a developer might keep a map without Carryover, just as durably.
type peer struct {
	name string
	save func(map[string]any)
	load func() map[string]any
}

// peers returns JSON first, then the other files, then SQLite.
func (r *run) peers() []peer {
	return []peer{
		filePeer("JSON file", r.newDir(), json.Marshal, json.Unmarshal),
		filePeer("gob file", r.newDir(), gobMarshal, gobUnmarshal),
		filePeer("msgpack file", r.newDir(), msgpack.Marshal, msgpack.Unmarshal),
		blobPeer(r.newDir()),
	}
}

func gobMarshal(v any) ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(v)
	return b.Bytes(), err
}

func gobUnmarshal(data []byte, v any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(v) }

func filePeer(name, dir string, marshal func(any) ([]byte, error), unmarshal func([]byte, any) error) peer {
	path := filepath.Join(dir, "save")
	return peer{name,
		func(m map[string]any) { writeDurably(path, must(marshal(m))) },
		func() (m map[string]any) {
			check(unmarshal(must(os.ReadFile(path)), &m))
			return m
		}}
}

func writeDurably(path string, data []byte) {
	f := must(os.Create(path + ".tmp"))
	must(f.Write(data))
	check(f.Sync())
	check(f.Close())
	check(os.Rename(path+".tmp", path))
	dir := must(os.Open(filepath.Dir(path)))
	check(dir.Sync())
	check(dir.Close())
}

func openSQLite(dir string) (db *sql.DB, put *sql.Stmt) {
	db = must(sql.Open("sqlite3", filepath.Join(dir, "saves.sqlite")+"?_journal_mode=WAL&_synchronous=FULL"))
	db.SetMaxOpenConns(1)
	must(db.Exec("CREATE TABLE saves (key TEXT PRIMARY KEY, data BLOB)"))
	return db, must(db.Prepare("INSERT INTO saves VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET data = excluded.data"))
}

func blobPeer(dir string) peer {
	db, put := openSQLite(dir)
	get := must(db.Prepare("SELECT data FROM saves WHERE key = ?"))
	return peer{"SQLite, one blob",
		func(m map[string]any) { must(put.Exec("slot", must(msgpack.Marshal(m)))) },
		func() (m map[string]any) {
			var data []byte
			check(get.QueryRow("slot").Scan(&data))
			check(msgpack.Unmarshal(data, &m))
			return m
		}}
}

// rowsWriter returns a function that stores the given variables, a row each.
func rowsWriter(dir string) func(map[string]any) {
	db, put := openSQLite(dir)
	return func(changed map[string]any) {
		tx := must(db.Begin())
		for name, v := range changed {
			must(tx.Stmt(put).Exec(name, must(msgpack.Marshal(v))))
		}
		check(tx.Commit())
	}
}
