package snapshot

import (
	"encoding/base64"
	"strings"

	"github.com/carryover-go/carryover/internal/frame"
)

// MarshalText returns the portable bytes in base64, for a place that holds only
// text, such as a browser's localStorage or a field of a JSON document.
func (s Snapshot) MarshalText() ([]byte, error) {
	data, err := s.MarshalBinary()
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.AppendEncode(nil, data), nil
}

// UnmarshalText is [Snapshot.UnmarshalBinary] for what [Snapshot.MarshalText] returns.
// White space, which pasting adds, makes no difference.
func (s *Snapshot) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(string(text)), ""))
	if err != nil {
		return frame.Damaged("%v", err)
	}
	return s.UnmarshalBinary(data)
}
