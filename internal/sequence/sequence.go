// Package sequence writes and reads msgpack values one after another, with no array
// around them, as records and manifests are stored.
package sequence

import (
	"bytes"

	"github.com/vmihailenco/msgpack/v5"
)

// Writer appends to a byte slice, so it has no errors to report.
type Writer struct {
	encoder *msgpack.Encoder
	buffer  *bytes.Buffer
}

// Append returns b with what write has written after it.
func Append(b []byte, write func(Writer)) []byte {
	w := Writer{msgpack.GetEncoder(), bytes.NewBuffer(b)}
	defer msgpack.PutEncoder(w.encoder)
	w.encoder.Reset(w.buffer)
	write(w)
	return w.buffer.Bytes()
}

// Text writes a string.
func (w Writer) Text(s string) { _ = w.encoder.EncodeString(s) }

// Flag writes a boolean.
func (w Writer) Flag(b bool) { _ = w.encoder.EncodeBool(b) }

// Bytes writes binary data.
func (w Writer) Bytes(b []byte) {
	_ = w.encoder.EncodeBytesLen(len(b))
	w.buffer.Write(b)
}

// Numbers writes unsigned integers.
func (w Writer) Numbers(numbers ...uint64) {
	for _, n := range numbers {
		_ = w.encoder.EncodeUint(n)
	}
}

// Counts writes integers that are not negative.
func (w Writer) Counts(counts ...int) {
	for _, n := range counts {
		w.Numbers(uint64(n))
	}
}

// Reader notes bad input instead of returning an error from each call. It checks
// every length against the bytes that are left, and allocates nothing for one.
type Reader struct {
	decoder *msgpack.Decoder
	data    []byte
	rest    bytes.Reader
	bad     bool
}

// Read reports whether read found what it asked for in data, and left nothing.
func Read(data []byte, read func(*Reader)) bool {
	r := &Reader{decoder: msgpack.GetDecoder(), data: data}
	defer msgpack.PutDecoder(r.decoder)
	r.rest.Reset(data)
	r.decoder.Reset(&r.rest)
	read(r)
	return !r.bad && r.Left() == 0
}

// Left returns how many bytes are unread.
func (r *Reader) Left() int { return r.rest.Len() }

// Require marks the input as bad unless it is ok.
func (r *Reader) Require(ok bool) { r.bad = r.bad || !ok }

// Number reads an unsigned integer.
func (r *Reader) Number() uint64 {
	n, err := r.decoder.DecodeUint64()
	r.Require(err == nil)
	return n
}

// Count reads an integer from 0 to most.
func (r *Reader) Count(most int) int {
	n := r.Number()
	if n > uint64(most) {
		r.bad = true
		return 0
	}
	return int(n)
}

// Flag reads a boolean.
func (r *Reader) Flag() bool {
	b, err := r.decoder.DecodeBool()
	r.Require(err == nil)
	return b
}

// Bytes reads binary data, and returns a part of the input.
func (r *Reader) Bytes() []byte {
	n, err := r.decoder.DecodeBytesLen()
	if err != nil || n < 0 || n > r.Left() {
		r.bad = true
		return nil
	}
	rest := r.data[len(r.data)-r.Left():]
	r.rest.Reset(rest[n:])
	return rest[:n:n]
}

// Text reads a string.
func (r *Reader) Text() string { return string(r.Bytes()) }
