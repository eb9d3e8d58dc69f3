package store

import "errors"

// ErrRefused matches every refusal of a name, a value or a write, at any door.
// Nothing has changed when it is returned. The refusal also matches its cause,
// where that is one of the errors below or a *coerce.Error.
var ErrRefused = errors.New("refused")

// The causes of a refusal. Their sentences are frozen: scripts branch on them.
var (
	// ErrBlankName prints after the function's name: "cvar_get: needs a name".
	ErrBlankName = errors.New("needs a name")
	// ErrUnknownName prints before the quoted name.
	ErrUnknownName = errors.New("there is no console variable called")
	// ErrPassage refuses a write from a passage.
	ErrPassage = errors.New("a passage describes the world; only a Script node changes it")
	// ErrDesignTime refuses a write from the editor's console or an agent.
	ErrDesignTime = errors.New("no campaign is running, so a console variable holds its default — press play, or put this in a Script node")
	// ErrRunaway refuses a write while listeners keep setting each other off.
	ErrRunaway = errors.New("10,000 notifications are under way; a listener is writing in a loop")
)

// refusal prints as its cause and also matches ErrRefused.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func (refusal) Is(target error) bool { return target == ErrRefused }
