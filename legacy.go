package carryover

import (
	"encoding/json"
	"errors"
	"io/fs"
	"reflect"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Import reads a save from before Carryover with [Schema.Legacy], and does not
// migrate it. With no Legacy it answers [errors.ErrUnsupported].
func (s Schema[T]) Import(data []byte) (snapshot.Snapshot, []foreign.Note, error) {
	c, err := s.compile()
	if err != nil {
		return snapshot.Snapshot{}, nil, err
	}
	return c.readLegacy(data)
}

func (c *compiled[T]) readLegacy(data []byte) (snap snapshot.Snapshot, _ []foreign.Note, err error) {
	if c.Legacy == nil {
		return snap, nil, errs.Errorf("%w: the schema has no Legacy decoder", errors.ErrUnsupported)
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = errs.Errorf("the Legacy decoder panicked: %v", cause)
		}
	}()
	old, version, err := c.Legacy(data)
	if err != nil {
		return snap, nil, err
	} else if version < 1 {
		return snap, nil, errs.Errorf("the Legacy decoder gave version %d, and versions start at 1", version)
	}
	if raw, ok := old.(json.RawMessage); ok {
		snap, notes, err := hook.ImportLegacy(raw, c.decls, version)
		return snap, notes.([]foreign.Note), err
	}
	held := reflect.Indirect(reflect.ValueOf(old))
	if held.Kind() != reflect.Struct {
		return snap, nil, errs.Errorf("the Legacy decoder gave %T; it must give a struct, a pointer to one, or a json.RawMessage", old)
	}
	vars, err := c.encodeLegacy(held, data)
	if err != nil {
		return snap, nil, err
	}
	return snap.WithGame(c.Game).WithVersion(version).WithVariables(vars...), nil, nil
}

// findLegacy returns the zero Snapshot if the slot has no earlier save.
func (s *Saves[T]) findLegacy(slot string) (snap snapshot.Snapshot, notes []foreign.Note, err error) {
	if s.legacyData == nil {
		return snap, nil, nil
	}
	data, err := s.legacyData(slot)
	if errors.Is(err, fs.ErrNotExist) {
		return snap, nil, nil
	} else if err == nil {
		snap, notes, err = s.schema.readLegacy(data)
	}
	if err != nil {
		return snap, nil, errs.Errorf("the earlier save cannot be taken over: %w", err)
	}
	return snap, notes, nil
}
