package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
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

func (h Header) append(b []byte, past *history.Record) ([]byte, error) {
	out := bytes.NewBuffer(b)
	e := msgpack.GetEncoder()
	defer msgpack.PutEncoder(e)
	e.Reset(out)
	keys := 4
	if past != nil {
		keys++
	}
	err := errors.Join(
		e.EncodeMapLen(keys),
		e.EncodeString("game"), e.EncodeString(h.Game),
		e.EncodeString("version"), e.EncodeInt(int64(h.Version)),
		e.EncodeString("fingerprint"), e.EncodeUint64(h.Fingerprint),
		e.EncodeString("labels"), e.EncodeMapLen(len(h.Labels)),
	)
	for _, name := range slices.Sorted(maps.Keys(h.Labels)) {
		err = errors.Join(err, e.EncodeString(name), e.EncodeString(h.Labels[name]))
	}
	err = errors.Join(err, encodeHistory(e, past))
	return out.Bytes(), err
}

func decodeHeader(data []byte) (_ Header, past *history.Record, _ error) {
	r := headerReader{Decoder: msgpack.GetDecoder(), left: bytes.NewReader(data)}
	defer msgpack.PutDecoder(r.Decoder)
	r.Reset(r.left)

	h := Header{Labels: map[string]string{}}
	keys := next(&r, r.DecodeMapLen)
	r.expect(keys == 4 || keys == 5, "a map of 4 or 5 keys")
	r.key("game")
	h.Game = r.text()
	r.key("version")
	version := next(&r, r.DecodeInt64)
	r.check(checkVersion(h.Game, version))
	h.Version = int(version)
	r.key("fingerprint")
	r.expect(r.peek() == msgpcode.Uint64, "a uint 64")
	h.Fingerprint = next(&r, r.DecodeUint64)
	r.key("labels")
	previous := ""
	for n := next(&r, r.DecodeMapLen); n > 0 && r.err == nil; n-- {
		name, text := r.text(), r.text()
		r.check(checkLabel(name, text))
		r.expect(name > previous, "a label in order")
		h.Labels[name], previous = text, name
	}
	if keys == 5 {
		past = r.history(h.Version)
	}
	r.expect(r.left.Len() == 0, "its end")
	if r.err != nil {
		return Header{}, nil, frame.Damaged("%v", r.err)
	}
	return h, past, nil
}

// headerReader makes the library's typed calls strict. By themselves they read
// nil as a zero and bytes as text. The first error sticks.
type headerReader struct {
	*msgpack.Decoder
	left *bytes.Reader
	err  error
}

func (r *headerReader) check(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *headerReader) expect(found bool, what string) {
	if !found {
		r.check(fmt.Errorf("%s is missing %d bytes before the end of the header", what, r.left.Len()))
	}
}

func (r *headerReader) peek() byte {
	code, err := r.PeekCode()
	r.check(err)
	return code
}

// next reads one value that is not nil.
func next[T any](r *headerReader, decode func() (T, error)) (v T) {
	r.expect(r.peek() != msgpcode.Nil, "a value")
	if r.err == nil {
		v, r.err = decode()
	}
	return v
}

func (r *headerReader) text() string {
	r.expect(msgpcode.IsString(r.peek()), "a string")
	n := next(r, r.DecodeBytesLen)
	r.expect(n >= 0 && n <= r.left.Len(), "the rest of a string")
	if r.err != nil {
		return ""
	}
	text := make([]byte, n)
	r.check(r.ReadFull(text))
	return string(text)
}

func (r *headerReader) key(name string) {
	if r.text() != name {
		r.check(fmt.Errorf("the key %q is missing", name))
	}
}
