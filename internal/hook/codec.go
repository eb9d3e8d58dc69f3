package hook

import "github.com/carryover-go/carryover/persist/snapshot"

// Codec is a schema's Encode and Decode with the schema compiled once. A game is a
// pointer to the schema's struct.
type Codec struct {
	Encode func(game any) (snapshot.Snapshot, error)
	Decode func(snapshot.Snapshot) (game any, err error)
}

// CodecOf returns the place where a *decl.Set has the Codec of the schema that made it.
var CodecOf func(decls any) *Codec
