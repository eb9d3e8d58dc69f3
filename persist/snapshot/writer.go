package snapshot

import (
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/carryover-go/carryover/coerce"
)

// writer appends msgpack to buf. The encoder fails only if its io.Writer does,
// and appending cannot, so its errors are dropped.
type writer struct {
	buf []byte
	enc *msgpack.Encoder
}

func newWriter(buf []byte) *writer {
	w := &writer{buf: buf}
	w.enc = msgpack.NewEncoder(w)
	return w
}

func (w *writer) Write(p []byte) (int, error) {
	w.buf = append(w.buf, p...)
	return len(p), nil
}

func (w *writer) WriteByte(b byte) error {
	w.buf = append(w.buf, b)
	return nil
}

func (w *writer) mapLen(n int)    { _ = w.enc.EncodeMapLen(n) }
func (w *writer) listLen(n int)   { _ = w.enc.EncodeArrayLen(n) }
func (w *writer) int(i int64)     { _ = w.enc.EncodeInt(i) }
func (w *writer) uint64(u uint64) { _ = w.enc.EncodeUint64(u) }

// text appends a short string itself: nearly every name is one, and the
// encoder takes two interface calls for it.
func (w *writer) text(s string) {
	if len(s) > int(msgpcode.FixedStrMask) {
		_ = w.enc.EncodeString(s)
		return
	}
	w.buf = append(append(w.buf, msgpcode.FixedStrLow|byte(len(s))), s...)
}

func (w *writer) bytes(s string) {
	_ = w.enc.EncodeBytesLen(len(s))
	w.buf = append(w.buf, s...)
}

func (w *writer) value(v coerce.Value) {
	switch t := v.Type(); {
	case t == coerce.Int:
		w.int(own[int64](v))
	case t == coerce.Float:
		_ = w.enc.EncodeFloat64(own[float64](v))
	case t == coerce.Bool:
		_ = w.enc.EncodeBool(own[bool](v))
	case t == coerce.String:
		w.text(own[string](v))
	case t.IsList():
		w.listLen(v.Len())
		for _, e := range v.Elements() {
			w.value(e)
		}
	default:
		w.mapLen(v.Len())
		for key, e := range v.Elements() {
			w.text(key)
			w.value(e)
		}
	}
}

// own reads a value as its own type, which cannot be refused.
func own[T coerce.Native](v coerce.Value) T {
	x, _ := coerce.As[T](v)
	return x
}
