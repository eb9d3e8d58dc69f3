package shape

import (
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
)

// ZeroSeconds is the Unix time of Go's zero time.Time, the default time.
const ZeroSeconds = -62135596800

// Default returns the packed value that a new one of s starts with: zero or
// empty, but for the defaults that its fields declare.
//
//go:noinline
func (s *Shape) Default() string { return string(s.AppendDefault(nil)) }

// FieldDefault returns the packed default of a record's field number i.
func (s *Shape) FieldDefault(i int) string {
	if m := &s.Members[i]; m.Default != nil {
		return m.Default()
	}
	return s.Members[i].Shape.Default()
}

// AppendDefault appends what Default returns. It stops short once b is over the
// size limit, which the caller must check.
func (s *Shape) AppendDefault(b []byte) []byte {
	switch {
	case s.Preset != "":
		return pack.AppendPacked(b, s.Preset)
	case s.Kind == Array:
		elem := s.Elem.Default()
		b = pack.AppendList(b, s.Len)
		for i := 0; i < s.Len && len(b) <= limit.Bytes; i++ {
			b = append(b, elem...)
		}
		return b
	case s.Kind == Record:
		b = pack.AppendList(b, len(s.Members))
		for i := 0; i < len(s.Members) && len(b) <= limit.Bytes; i++ {
			b = pack.AppendPacked(b, s.FieldDefault(i))
		}
		return b
	case zeros[s.Kind] != "":
		return pack.AppendPacked(b, zeros[s.Kind])
	}
	return pack.AppendInt(b, 0)
}

// zeros has the packed zero of each kind for which that is fixed, and is not the int 0.
var zeros = [...]string{
	Float:   "\xcb\x00\x00\x00\x00\x00\x00\x00\x00",
	Float32: "\xca\x00\x00\x00\x00",
	Bool:    "\xc2",
	String:  "\xa0",
	Bytes:   "\xc4\x00",
	Time:    "\x93\xd3\xff\xff\xff\xf1\x88\x6e\x09\x00\x00\x00", // [ZeroSeconds, 0, 0]
	List:    "\x90",
	Map:     "\x80",

	Optional: "\xc0", Union: "\xc0", Any: "\xc0", Input: "\xc0",
}
