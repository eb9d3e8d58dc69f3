package carryover

import (
	"github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/kept"
)

// Unknown keeps what a save holds and the game does not declare, such as the values of a
// mod that is turned off. Steps go on running on them, and they load again once they are
// declared. Each value that enters an Unknown is reported as converted.
//
// As a field of a struct, named or embedded, it keeps that struct's other stored fields. A
// union's variant that embeds it, and saves nothing else, receives every variant that is
// not listed.
//
// The zero Unknown keeps nothing. An Unknown never changes, so it may be copied, compared
// and read by several goroutines. A copy of a struct keeps the same values.
type Unknown struct{ data bind.Kept }

// Name returns the name of the variant that u has received, or "" if it has none.
func (u Unknown) Name() string { return kept.Variant(string(u.data)) }
