package snapshot

import (
	"math"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// reader reads the part of msgpack that a snapshot uses. It checks each length
// against the bytes left and never recurses, which the library's general
// decoder does not promise; and it cuts strings from one copy of the input,
// which the library's typed calls cannot do at speed. The first error sticks,
// and every later read returns a zero.
type reader struct {
	data  string
	at    int
	err   error
	texts []string // scratch for one list
}

func newReader(data []byte) *reader { return &reader{data: string(data)} }

func (r *reader) stop(err error) {
	if r.err == nil {
		r.err = err
	}
	r.at = len(r.data)
}

func (r *reader) fail(why string, args ...any) { r.stop(damaged(why, args...)) }

func (r *reader) check(err error) {
	if err != nil {
		r.fail("%v", err)
	}
}

func (r *reader) missing(what string) { r.fail("%s is missing near byte %d of a section", what, r.at) }

// end returns the first error, or one for bytes left over.
func (r *reader) end() error {
	if r.at < len(r.data) {
		r.fail("%d bytes follow its end", len(r.data)-r.at)
	}
	return r.err
}

// peek returns the next type code. At the end that is nil's, which nothing accepts.
func (r *reader) peek() byte {
	if r.at < len(r.data) {
		return r.data[r.at]
	}
	return msgpcode.Nil
}

// number reads a type code and the big-endian number of size bytes after it.
func (r *reader) number(size int) (n uint64) {
	if len(r.data)-r.at <= size {
		r.missing("the end of a number")
		return 0
	}
	for _, b := range []byte(r.data[r.at+1 : r.at+1+size]) {
		n = n<<8 | uint64(b)
	}
	r.at += 1 + size
	return n
}

// length checks that n bytes, or n things of a byte or more, can follow.
func (r *reader) length(n uint64) int {
	if n > uint64(len(r.data)-r.at) {
		r.missing("what a length promises")
		return 0
	}
	return int(n)
}

func (r *reader) cut(n uint64) string {
	size := r.length(n)
	r.at += size
	return r.data[r.at-size : r.at]
}

func isMap(c byte) bool {
	return msgpcode.IsFixedMap(c) || c == msgpcode.Map16 || c == msgpcode.Map32
}

func isList(c byte) bool {
	return msgpcode.IsFixedArray(c) || c == msgpcode.Array16 || c == msgpcode.Array32
}

func isInt(c byte) bool {
	return msgpcode.IsFixedNum(c) || msgpcode.Uint8 <= c && c <= msgpcode.Int64
}

func isBool(c byte) bool { return c == msgpcode.False || c == msgpcode.True }

func (r *reader) mapLen() int { return r.collectionLen(msgpcode.FixedMapLow, msgpcode.Map16, "a map") }

func (r *reader) listLen() int {
	return r.collectionLen(msgpcode.FixedArrayLow, msgpcode.Array16, "a list")
}

func (r *reader) collectionLen(fixed, code16 byte, what string) int {
	switch code := r.peek(); {
	case code-fixed < 16:
		r.at++
		return r.length(uint64(code - fixed))
	case code-code16 < 2:
		return r.length(r.number(2 << (code - code16)))
	}
	r.missing(what)
	return 0
}

func (r *reader) text() string {
	if code := r.peek(); msgpcode.IsFixedString(code) {
		r.at++
		return r.cut(uint64(code & msgpcode.FixedStrMask))
	}
	return r.sized(msgpcode.Str8, "a string")
}

func (r *reader) bytes() string { return r.sized(msgpcode.Bin8, "an attachment") }

// sized reads bytes whose length takes one, two or four bytes, by their code.
func (r *reader) sized(code8 byte, what string) string {
	if width := r.peek() - code8; width < 3 {
		return r.cut(r.number(1 << width))
	}
	r.missing(what)
	return ""
}

func (r *reader) int() int64 {
	switch code := r.peek(); {
	case msgpcode.IsFixedNum(code):
		r.at++
		return int64(int8(code))
	case code-msgpcode.Int8 < 4:
		size := 1 << (code - msgpcode.Int8)
		return int64(r.number(size)) << (64 - 8*size) >> (64 - 8*size)
	case code-msgpcode.Uint8 < 4:
		if n := r.number(1 << (code - msgpcode.Uint8)); n <= math.MaxInt64 {
			return int64(n)
		}
	}
	r.missing("a 64-bit int")
	return 0
}

// word reads the eight bytes after exactly that code.
func (r *reader) word(code byte, what string) uint64 {
	if r.peek() != code {
		r.missing(what)
	}
	return r.number(8)
}

func (r *reader) uint64() uint64 { return r.word(msgpcode.Uint64, "a uint 64") }

func (r *reader) float() float64 { return math.Float64frombits(r.word(msgpcode.Double, "a float 64")) }

func (r *reader) bool() bool {
	code := r.peek()
	if !isBool(code) {
		r.missing("a bool")
		return false
	}
	r.at++
	return code == msgpcode.True
}

// section reads the start of the header or the body: a map of four keys.
func (r *reader) section() {
	if r.mapLen() != 4 {
		r.missing("a map of four keys")
	}
}

// key reads one fixed key of a section.
func (r *reader) key(name string) {
	if r.text() != name {
		r.fail("the key %q is missing", name)
	}
}

// keyAfter reads key number i of a map. Keys ascend, which also rules out duplicates.
func (r *reader) keyAfter(i int, previous string) string {
	key := r.text()
	if i > 0 && key <= previous {
		r.fail("the key %.40q is out of order", key)
	}
	return key
}
