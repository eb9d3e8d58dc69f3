package carryover

import (
	"bytes"
	"maps"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// companion is what goes with one game besides its struct: the store's variables,
// the labels and the attachments, and the slot that they came from. It reaches no
// listener, so remembering it does not keep the game alive.
type companion struct {
	slot string
	// owner is the Slot whose store and labels these are.
	owner weak.Pointer[playthrough]
	// importedOver is set once an import has replaced this game in its slot.
	importedOver atomic.Bool

	// foreign is set from when its Slot is given a game from elsewhere until a save of
	// that game succeeds, and so has pinned what it replaces. Each such game has its own flag.
	foreign atomic.Pointer[atomic.Bool]

	mu sync.Mutex
	// variables reads the owner's store, until the owner moves on to another game.
	variables func() snapshot.Snapshot
	extras    snapshot.Snapshot // its labels and attachments, which change only under the owner's lock too
	// handle has the revision that the game continues. It is nil if the game was
	// never loaded, or has been overwritten.
	handle engine.Handle
}

// frozenCompanion is the companion of a game that no Slot holds.
func frozenCompanion(slot string, rest snapshot.Snapshot) *companion {
	return &companion{slot: slot, variables: func() snapshot.Snapshot { return rest }, extras: rest}
}

// values returns the variables, labels and attachments as they are now.
func (c *companion) values() snapshot.Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.variables().WithExtrasOf(c.extras)
}

// freeze keeps the variables as they are now, before the store is given to another game.
func (c *companion) freeze() {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.variables()
	c.variables = func() snapshot.Snapshot { return last }
}

func (c *companion) setExtras(extras snapshot.Snapshot) {
	c.mu.Lock()
	c.extras = extras
	c.mu.Unlock()
}

//go:noinline
func (c *companion) markForeign() {
	flag := new(atomic.Bool)
	flag.Store(true)
	c.foreign.Store(flag)
}

// pendingPin returns the foreign flag if it is set, and otherwise nil.
func (c *companion) pendingPin() *atomic.Bool {
	if flag := c.foreign.Load(); flag != nil && flag.Load() {
		return flag
	}
	return nil
}

func (c *companion) source() engine.Handle {
	c.mu.Lock()
	handle := c.handle
	c.mu.Unlock()
	return handle
}

func (c *companion) setSource(handle engine.Handle) {
	c.mu.Lock()
	c.handle = handle
	c.mu.Unlock()
}

// edits are changes to a companion's values. An empty label, a nil attachment and a
// variable with no value are removals.
type edits struct {
	variables   map[string]snapshot.Variable
	labels      map[string]string
	attachments map[string][]byte
}

// put sets a key of a map that may still be nil.
//
//go:noinline
func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

func (e *edits) clone() *edits {
	return &edits{maps.Clone(e.variables), maps.Clone(e.labels), maps.Clone(e.attachments)}
}

func (e *edits) applyTo(snap snapshot.Snapshot) snapshot.Snapshot {
	var variables []snapshot.Variable
	for _, v := range e.variables {
		variables = append(variables, v)
	}
	return e.applyExtrasTo(snap.WithVariables(variables...))
}

func (e *edits) applyExtrasTo(snap snapshot.Snapshot) snapshot.Snapshot {
	for name, text := range e.labels {
		snap = withLabel(snap, name, text)
	}
	for name, data := range e.attachments {
		snap = withAttachment(snap, name, data)
	}
	return snap
}

//go:noinline
func withLabel(snap snapshot.Snapshot, name, text string) snapshot.Snapshot {
	if text == "" {
		return snap.WithoutLabel(name)
	}
	return snap.WithLabel(name, text)
}

//go:noinline
func withAttachment(snap snapshot.Snapshot, name string, data []byte) snapshot.Snapshot {
	if data == nil {
		return snap.WithoutAttachment(name)
	}
	return snap.WithAttachment(name, data)
}

// editsBetween returns the edits that turn before into after.
func editsBetween(before, after snapshot.Snapshot) *edits {
	e := new(edits)
	for _, side := range []snapshot.Snapshot{before, after} {
		for name := range side.All() {
			was, _ := before.Get(name)
			is, _ := after.Get(name)
			if was != is {
				put(&e.variables, name, snapshot.Variable{Name: name, Value: is, Undeclared: after.Undeclared(name)})
			}
		}
		for name := range side.Labels() {
			was, _ := before.Label(name)
			is, _ := after.Label(name)
			if was != is {
				put(&e.labels, name, is)
			}
		}
		for _, name := range side.AttachmentNames() {
			was, had := before.Attachment(name)
			is, has := after.Attachment(name)
			if had != has || !bytes.Equal(was, is) {
				put(&e.attachments, name, is)
			}
		}
	}
	return e
}
