package shape

import (
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
)

// ZeroSeconds is the Unix time of Go's zero time.Time, the default time.
const ZeroSeconds = -62135596800

// Default returns the packed value that a new one of s starts with: zero or
// empty, but for the defaults that its fields declare.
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
	if s.Preset != "" {
		return append(b, s.Preset...)
	}
	switch s.Kind {
	case Float:
		return pack.AppendFloat(b, 0)
	case Float32:
		return pack.AppendFloat32(b, 0)
	case Bool:
		return append(b, pack.False)
	case String:
		return append(b, pack.FixText)
	case Bytes:
		return append(b, pack.Bin8, 0)
	case Time:
		return append(pack.AppendInt(pack.AppendList(b, 3), ZeroSeconds), 0, 0)
	case List:
		return append(b, pack.FixList)
	case Map:
		return append(b, pack.FixMap)
	case Optional, Union, Any, Input:
		return append(b, pack.Nil)
	case Array:
		elem := s.Elem.Default()
		b = pack.AppendList(b, s.Len)
		for i := 0; i < s.Len && len(b) <= limit.Bytes; i++ {
			b = append(b, elem...)
		}
		return b
	case Record:
		b = pack.AppendList(b, len(s.Members))
		for i := 0; i < len(s.Members) && len(b) <= limit.Bytes; i++ {
			b = append(b, s.FieldDefault(i)...)
		}
		return b
	}
	return append(b, 0)
}
