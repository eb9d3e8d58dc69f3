package snapshot

import (
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/sorts"
)

// Header is what a snapshot's bytes tell without decoding the variables.
type Header struct {
	Game    string
	Version int
	// Fingerprint is a hash of the declared variables' names and shapes.
	Fingerprint uint64
	Labels      map[string]string
}

// ReadHeader reads the header of a snapshot's bytes, as a load menu needs it.
// It checks the header alone: the variables after it may be damaged or absent.
func ReadHeader(data []byte) (Header, error) {
	header, _, err := framing.CutHeader(data)
	if err != nil {
		return Header{}, err
	}
	h, _, err := decodeHeader(header)
	return h, err
}

func (h *Header) append(b []byte, past *history.Record) []byte {
	keys := 4
	if past != nil {
		keys++
	}
	b = pack.AppendMap(b, keys)
	b = pack.AppendText(pack.AppendText(b, "game"), h.Game)
	b = pack.AppendInt(pack.AppendText(b, "version"), int64(h.Version))
	b = pack.AppendWord(pack.AppendText(b, "fingerprint"), h.Fingerprint)
	b = pack.AppendMap(pack.AppendText(b, "labels"), len(h.Labels))
	for _, name := range sorts.Keys(h.Labels) {
		b = pack.AppendText(pack.AppendText(b, name), h.Labels[name])
	}
	if past != nil {
		b = appendHistory(b, past)
	}
	return b
}

func decodeHeader(data []byte) (h Header, past *history.Record, err error) {
	r := &reader{Reader: pack.Reader{Rest: string(data)}}
	keys := r.Len(pack.Map)
	if keys != 4 && keys != 5 {
		r.Missing("a map of 4 or 5 keys")
	}
	r.Key("game")
	h.Game = r.Text()
	r.Key("version")
	h.Version = r.version(h.Game)
	r.Key("fingerprint")
	h.Fingerprint = r.word()
	r.Key("labels")
	h.Labels = pack.ReadMap(&r.Reader, r.Len(pack.Map), r.Text)
	for name, text := range h.Labels {
		r.Check(checkLabel(name, text))
	}
	if keys == 5 {
		past = r.history(h.Version)
	}
	if err := r.end(); err != nil {
		return Header{}, nil, err
	}
	return h, past, nil
}

// version reads a version of the game. It is checked before it is narrowed, since an
// int may have 32 bits.
func (r *reader) version(game string) int {
	n := r.Int()
	r.Check(checkVersion(game, n))
	return int(n)
}

// word reads a number that is written in all its eight bytes.
func (r *reader) word() uint64 {
	if r.Rest == "" || r.Rest[0] != pack.Uint64 {
		r.Missing("a uint 64")
	}
	return r.Token(pack.Integer).Bits
}
