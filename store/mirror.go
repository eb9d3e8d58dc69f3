package store

import (
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/value"
)

// mirror is a copy of a scalar that a handle reads without the lock. A string
// is held as its pointer and length, since a *string would cost an allocation
// for each write.
//
// Writers hold the lock. Where they must change several words together, which
// is for a string and for a resume, they keep Store.changing odd meanwhile. A
// reader trusts what it loaded only if that count was even and did not move.
type mirror struct {
	word atomic.Uint64
	text atomic.Pointer[byte]
}

func (m *mirror) store(v coerce.Value) {
	if v.Type() != coerce.String {
		m.word.Store(value.Value(v).Bits())
		return
	}
	text := value.Value(v).Text()
	m.word.Store(uint64(len(text)))
	m.text.Store(unsafe.StringData(text))
}

// load reads the mirror into out. It reports false if T is no scalar or a
// writer was in the way.
func load[T any](m *mirror, changing *atomic.Uint64, out *T) bool {
	before := changing.Load()
	word, text := m.word.Load(), m.text.Load()
	if before%2 == 1 || changing.Load() != before {
		return false
	}
	switch out := any(out).(type) {
	case *int64:
		*out = int64(word)
	case *int:
		*out = int(word)
		return int64(*out) == int64(word)
	case *float64:
		*out = math.Float64frombits(word)
	case *bool:
		*out = word != 0
	case *string:
		*out = unsafe.String(text, word)
	default:
		return false
	}
	return true
}
