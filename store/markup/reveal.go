package markup

import (
	"strings"

	"github.com/rivo/uniseg"

	"github.com/carryover-go/carryover/store"
)

// Reveal is one showing of a [Text], which runs each tag once. Call
// [Reveal.Render] for all of it, or [Reveal.Next] for each character.
type Reveal struct {
	src     string
	parts   []part // not yet reached
	game    *store.Store
	passage bool

	pending string // evaluated and not yet shown
	piece   string
	shown   strings.Builder
	err     error
}

// Dialogue starts showing the text on a store. It reads any variable, declared
// or not, and set writes as [store.Store.Set] does: unlike [store.Var.Update],
// it lets another goroutine write between its reads and its write. No tag has
// run yet.
func (t *Text) Dialogue(game *store.Store) *Reveal {
	return &Reveal{src: t.src, parts: t.parts, game: game}
}

// Passage starts showing the text on the [store.Passage] surface. It knows
// declared names only, and set is refused with [store.ErrPassage].
func (t *Text) Passage(game *store.Store) *Reveal {
	return &Reveal{src: t.src, parts: t.parts, game: game, passage: true}
}

// Next shows one more character, first running any tags that stand before it.
// It returns false at the end of the text, when the last tags have run, or
// after an error.
//
// A character is what a reader takes for one: a letter with its accents, or a
// whole emoji.
func (r *Reveal) Next() bool {
	r.piece = ""
	if !r.advance() {
		return false
	}
	r.piece, r.pending, _, _ = uniseg.FirstGraphemeClusterInString(r.pending, -1)
	r.shown.WriteString(r.piece)
	return true
}

// Piece returns the character that the last call of [Reveal.Next] showed.
func (r *Reveal) Piece() string { return r.piece }

// Shown returns all that has been shown so far. It does not allocate, so it
// can be drawn every frame.
func (r *Reveal) Shown() string { return r.shown.String() }

// Err returns the [*Error] that stopped the reveal, or nil.
func (r *Reveal) Err() error { return r.err }

// Render runs the rest of the text at once and returns all of it, including
// what [Reveal.Next] has shown. After an error it returns the text before the
// tag that failed; earlier writes stand, and later tags never run.
func (r *Reveal) Render() (string, error) {
	for r.advance() {
		r.shown.WriteString(r.pending)
		r.pending = ""
	}
	return r.Shown(), r.err
}

// advance runs parts until there is something to show, and reports whether
// there is.
func (r *Reveal) advance() bool {
	for r.pending == "" && r.err == nil && len(r.parts) > 0 {
		// Moved past first, since a write runs listeners that may call Render.
		next := r.parts[0]
		r.parts = r.parts[1:]
		switch {
		case next.target != "":
			if err := r.set(next); err != nil {
				r.err = err
			}
		case next.args != nil:
			r.pending, r.err = r.print(next)
		default:
			r.pending = next.plain
		}
	}
	return r.pending != ""
}
