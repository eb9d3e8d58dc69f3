package snapshot

import "github.com/carryover-go/carryover/internal/frame"

var (
	// ErrDamaged means that the bytes are not as they were saved.
	ErrDamaged = frame.ErrDamaged
	// ErrNotSnapshot means that the bytes do not begin as a snapshot does.
	// Damage can cause that, so such an error matches [ErrDamaged] too.
	ErrNotSnapshot = frame.ErrNotSnapshot
	// ErrNewerFormat means that a later release of Carryover wrote the bytes.
	ErrNewerFormat = frame.ErrNewerFormat
)

const (
	flatFormat   = 1 // only the twelve types
	nestedFormat = 2 // with a table of shapes
	graphFormat  = 3 // with a table of objects too
)

var framing = frame.Kind{Magic: "\x89CARRYS\n", Format: graphFormat}

// Verify checks the length and checksums of a snapshot's bytes without
// decoding them.
func Verify(data []byte) error {
	_, _, err := framing.Unseal(data)
	return err
}
