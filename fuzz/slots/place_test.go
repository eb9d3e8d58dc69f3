package slots_test

import (
	"bytes"
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/persist"
)

// place is a save file or a database, with what the oracle knows of it.
type place struct {
	*ledger
	path    string                 // of a file
	connect func() persist.Backend // to a database

	// displaced is the file that was open when cloud sync replaced it, until a call
	// has made the game notice.
	displaced *ledger

	seenSum uint64 // of the file's bytes
	seen    contents
	moves   map[revisionKey][]int // so that each revision is decoded once
}

var hashSeed = maphash.MakeSeed()

type revisionKey struct {
	slot   string
	number uint64
}

func (p *place) isFile() bool { return p.connect == nil }

// openTool opens the place as savetool would. A game must not have a file open.
func (p *place) openTool(options *persist.Options) *persist.File {
	if p.isFile() {
		return must(persist.Open(p.path, options))
	}
	return must(persist.New(p.connect(), options))
}

// observer reads places without going through any game's Saves. It reads a file from
// the disk, so it sees what a crash would leave. It keeps its scratch file and its
// buffers, since observing is most of the model's work.
type observer struct {
	scratch *os.File
	buffer  bytes.Buffer
}

// read returns a file's bytes, which last until the next call.
func (o *observer) read(path string) []byte {
	file := must(os.Open(path))
	defer file.Close()
	o.buffer.Reset()
	must(o.buffer.ReadFrom(file))
	return o.buffer.Bytes()
}

// copyOf returns the path of a file that holds data until the next call.
func (o *observer) copyOf(data []byte) string {
	must(o.scratch.WriteAt(data, 0))
	check(o.scratch.Truncate(int64(len(data))))
	return o.scratch.Name()
}

// observe returns what a place holds.
func (o *observer) observe(p *place, readOnly *persist.Options, f form) contents {
	var saves *persist.File
	if p.isFile() {
		data := o.read(p.path)
		sum := maphash.Bytes(hashSeed, data)
		if sum == p.seenSum {
			return p.seen
		}
		p.seenSum = sum
		saves = must(persist.Open(o.copyOf(data), readOnly))
	} else {
		saves = p.openTool(readOnly)
	}
	defer saves.Close()
	p.seen = contents{}
	for _, slot := range must(saves.Slots()) {
		for _, info := range slices.Backward(must(saves.History(slot))) {
			check(info.Err)
			key := revisionKey{slot, info.Revision}
			if p.moves[key] == nil {
				snap := must(saves.LoadRevision(slot, info.Revision))
				p.moves[key] = movesOf(snap)
				f.checkFilled(snap, p.moves[key])
			}
			r := revision{number: info.Revision, version: info.Version, moves: p.moves[key], pinned: info.Pinned, kept: info.Kept}
			p.seen[slot] = append(p.seen[slot], r)
		}
	}
	return p.seen
}

// become notes that the place now has another file, of which the oracle knows l.
func (p *place) become(l *ledger) {
	p.ledger, p.seenSum = l.clone(), 0
	clear(p.moves)
}

func (p *place) name() string { return strings.TrimSuffix(filepath.Base(p.path), ".db") }
