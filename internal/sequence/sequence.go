// Package sequence writes and reads msgpack values one after another, with no array
// around them, as records and manifests are stored.
package sequence

import "github.com/carryover-go/carryover/internal/pack"

// Writer appends to a byte slice, so it has no errors to report.
type Writer struct{ b *[]byte }

// Append returns b with what write has written after it.
func Append(b []byte, write func(Writer)) []byte {
	write(Writer{&b})
	return b
}

// Text writes a string.
//
//go:noinline
func (w Writer) Text(s string) { *w.b = pack.AppendText(*w.b, s) }

// Flag writes a boolean.
//
//go:noinline
func (w Writer) Flag(b bool) { *w.b = pack.AppendBool(*w.b, b) }

// Bytes writes binary data.
//
//go:noinline
func (w Writer) Bytes(b []byte) { *w.b = pack.AppendBytes(*w.b, b) }

// Numbers writes unsigned integers.
//
//go:noinline
func (w Writer) Numbers(numbers ...uint64) {
	for _, n := range numbers {
		*w.b = pack.AppendUint(*w.b, n)
	}
}

// Counts writes integers that are not negative.
//
//go:noinline
func (w Writer) Counts(counts ...int) {
	for _, n := range counts {
		w.Numbers(uint64(n))
	}
}

// Reader notes bad input instead of returning an error from each call. It checks
// every length against the bytes that are left, and allocates nothing for one.
type Reader struct {
	tokens pack.Reader
	data   []byte
	bad    bool
}

// Read reports whether read found what it asked for in data, and left nothing.
func Read(data []byte, read func(*Reader)) bool {
	r := &Reader{tokens: pack.Reader{Rest: string(data)}, data: data}
	read(r)
	return !r.bad && r.tokens.End() == nil
}

// Left returns how many bytes are unread.
func (r *Reader) Left() int { return len(r.tokens.Rest) }

// Require marks the input as bad unless it is ok.
func (r *Reader) Require(ok bool) { r.bad = r.bad || !ok }

// Number reads an unsigned integer.
//
//go:noinline
func (r *Reader) Number() uint64 { return r.tokens.Token(pack.Integer).Bits }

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
//
//go:noinline
func (r *Reader) Flag() bool { return r.tokens.Token(pack.Bool).Bits == 1 }

// Bytes reads binary data, and returns a part of the input.
func (r *Reader) Bytes() []byte {
	n := len(r.tokens.Token(pack.Bytes).Text)
	end := len(r.data) - r.Left()
	return r.data[end-n : end : end]
}

// Text reads a string.
func (r *Reader) Text() string { return r.tokens.Text() }
