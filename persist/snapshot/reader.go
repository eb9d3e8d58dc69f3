package snapshot

import (
	"io"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/carryover-go/carryover/coerce"
)

// reader reads msgpack with the library's typed calls alone, and checks each
// length against the bytes left, so that no input can make it allocate much
// more than its own size. Strings are cut from one copy of the input. The
// first error sticks, and every later read returns a zero.
type reader struct {
	data  string
	src   strings.Reader
	dec   *msgpack.Decoder
	err   error
	texts []string // scratch for one list
}

func newReader(data []byte) *reader {
	r := &reader{data: string(data)}
	r.src.Reset(r.data)
	r.dec = msgpack.NewDecoder(&r.src)
	return r
}

func (r *reader) fail(why string, args ...any) {
	if r.err == nil {
		r.err = damaged(why, args...)
	}
	r.src.Reset("")
}

func (r *reader) check(err error) {
	if err != nil {
		r.fail("%v", err)
	}
}

// end returns the first error, or one for bytes left over.
func (r *reader) end() error {
	if r.src.Len() > 0 {
		r.fail("%d bytes follow its end", r.src.Len())
	}
	return r.err
}

func (r *reader) offset() int { return len(r.data) - r.src.Len() }

// peek returns the next type code. At the end that is nil's, which nothing accepts.
func (r *reader) peek() byte {
	if r.src.Len() == 0 {
		return msgpcode.Nil
	}
	return r.data[r.offset()]
}

func (r *reader) expect(ok bool, what string) bool {
	if !ok {
		r.fail("%s is missing at byte %d of a section", what, r.offset())
	}
	return ok
}

func (r *reader) length(n int, err error) int {
	if !r.expect(err == nil && 0 <= n && n <= r.src.Len(), "a length that fits") {
		return 0
	}
	return n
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

func (r *reader) mapLen() int {
	r.expect(isMap(r.peek()), "a map")
	return r.length(r.dec.DecodeMapLen())
}

func (r *reader) listLen() int { return r.length(r.dec.DecodeArrayLen()) }

func (r *reader) text() string {
	r.expect(msgpcode.IsString(r.peek()), "a string")
	return r.cut()
}

func (r *reader) bytes() string {
	r.expect(msgpcode.IsBin(r.peek()), "an attachment")
	return r.cut()
}

func (r *reader) cut() string {
	n := r.length(r.dec.DecodeBytesLen())
	start := r.offset()
	_, _ = r.src.Seek(int64(n), io.SeekCurrent) // fails only for a negative position
	return r.data[start : start+n]
}

func (r *reader) int() int64 {
	code := r.peek()
	r.expect(isInt(code), "an int")
	i, err := r.dec.DecodeInt64()
	r.expect(err == nil && (code != msgpcode.Uint64 || i >= 0), "a 64-bit int")
	return i
}

func (r *reader) uint64() uint64 {
	r.expect(r.peek() == msgpcode.Uint64, "a uint 64")
	u, err := r.dec.DecodeUint64()
	r.check(err)
	return u
}

func (r *reader) float() float64 {
	r.expect(r.peek() == msgpcode.Double, "a float 64")
	f, err := r.dec.DecodeFloat64()
	r.check(err)
	return f
}

func (r *reader) bool() bool {
	r.expect(isBool(r.peek()), "a bool")
	b, err := r.dec.DecodeBool()
	r.check(err)
	return b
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

func readMap[E any](r *reader, n int, read func() E) map[string]E {
	m, key := map[string]E{}, ""
	for i := 0; i < n && r.err == nil; i++ {
		key = r.keyAfter(i, key)
		m[key] = read()
	}
	return m
}

func readList[E any](r *reader, list []E, n int, read func() E) []E {
	for i := 0; i < n && r.err == nil; i++ {
		list = append(list, read())
	}
	return list
}

// value reads a variable's value. An empty collection comes back as one of strings.
func (r *reader) value() (v coerce.Value) {
	var err error
	switch code := r.peek(); {
	case isBool(code):
		v, err = coerce.From(r.bool())
	case isInt(code):
		v, err = coerce.From(r.int())
	case code == msgpcode.Double:
		v, err = coerce.From(r.float())
	case isList(code):
		v, err = r.list(r.listLen())
	case isMap(code):
		v, err = r.keyed(r.mapLen())
	default:
		v, err = coerce.From(r.text())
	}
	r.check(err)
	return v
}

func (r *reader) list(n int) (coerce.Value, error) {
	switch code := r.peek(); {
	case n == 0, msgpcode.IsString(code):
		r.texts = readList(r, r.texts[:0], n, r.text)
		return coerce.From(r.texts)
	case isBool(code):
		return coerce.From(readList(r, nil, n, r.bool))
	case isInt(code):
		return coerce.From(readList(r, nil, n, r.int))
	}
	return coerce.From(readList(r, nil, n, r.float))
}

func (r *reader) keyed(n int) (coerce.Value, error) {
	if n == 0 {
		return coerce.StringMap.Zero(), nil
	}
	// The first element gives the type, and it stands behind its key.
	start := r.src
	r.text()
	code := r.peek()
	if r.err == nil {
		r.src = start
	}
	switch {
	case isBool(code):
		return coerce.From(readMap(r, n, r.bool))
	case isInt(code):
		return coerce.From(readMap(r, n, r.int))
	case code == msgpcode.Double:
		return coerce.From(readMap(r, n, r.float))
	}
	return coerce.From(readMap(r, n, r.text))
}
