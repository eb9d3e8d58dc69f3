package hook

import "github.com/carryover-go/carryover/persist/snapshot"

// Codec is a schema's Encode and Decode with the schema compiled once. A game is a
// pointer to the schema's struct.
type Codec struct {
	Encode func(game any) (snapshot.Snapshot, error)
	Decode func(snapshot.Snapshot) (game any, err error)
}

// CodecOf returns the Codec of a carryover.Schema.
var CodecOf func(schema any) (Codec, error)
