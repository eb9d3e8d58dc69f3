package savetest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// useLegacy has the suite read old saves with the schema's decoder, and note whether
// that decodes into a struct.
func useLegacy[T any](s *suite, schema carryover.Schema[T]) {
	decode := schema.Legacy
	schema.Legacy = func(data []byte) (any, int, error) {
		old, version, err := decode(data)
		if _, isRaw := old.(json.RawMessage); isRaw {
			s.legacyIsRaw = true
		}
		return old, version, err
	}
	s.legacy = schema.Import
}

// checkLegacyStruct finds a Legacy decoder whose struct has changed along with the
// game's. Such a decoder skips a key that has since been renamed. The value is then gone
// before any step sees it, so no report mentions it.
func (s *suite) checkLegacyStruct() {
	for _, snap := range s.legacySamples() {
		i := slices.IndexFunc(s.releases, func(r *release) bool { return r.version == snap.Version() && r.decls != nil })
		if i < 0 || s.legacyIsRaw {
			continue
		}
		r, decoded := s.releases[i], rootOfSave(snap)
		for _, p := range r.root.all() {
			if p.isRepeat || !lacksField(decoded, p.pattern) || !s.isNeededByAStep(p.pattern, r.version) {
				continue
			}
			s.review(review{release: r, what: fmt.Sprintf("Legacy decodes into a struct that has no %v, so a save that it takes over loses that value", p.pattern),
				advice: fmt.Sprintf("Have Legacy decode into a copy of the game's structs as they were in version %d", r.version)})
		}
	}
}

// legacySamples returns what Legacy makes of the saves in the folders, and of an empty
// JSON object. The last shows a JSON game's struct even if no real save is recorded.
func (s *suite) legacySamples() (samples []snapshot.Snapshot) {
	if s.legacy == nil {
		return nil
	}
	for _, r := range s.releases {
		for _, save := range r.saves {
			if save.legacy {
				samples = append(samples, save.snap)
			}
		}
	}
	if snap, _, err := s.legacy([]byte("{}")); err == nil {
		samples = append(samples, snap)
	}
	return samples
}

// rootOfSave is rootOf for the shapes that a save has.
func rootOfSave(snap snapshot.Snapshot) place {
	root := &shape.Shape{Kind: shape.Record}
	for name, v := range snap.All() {
		root.Members = append(root.Members, shape.Member{Name: name, Shape: value.Value(v).Shape()})
	}
	slices.SortFunc(root.Members, func(a, b shape.Member) int { return strings.Compare(a.Name, b.Name) })
	return place{shape: root}
}

// lacksField reports whether root has the record that a pattern ends in, but not that field of it.
func lacksField(root place, pattern paths.Pattern) bool {
	if len(pattern) == 0 {
		return false
	}
	owner, hasOwner := root.at(pattern[:len(pattern)-1])
	_, hasField := root.at(pattern)
	return hasOwner && owner.shape.Kind == shape.Record && !hasField
}

// isNeededByAStep reports whether a field of some version is gone today, and a later
// step does more with its name than drop it.
func (s *suite) isNeededByAStep(field paths.Pattern, version int) bool {
	if _, isStillThere := s.root.at(field); isStillThere {
		return false
	}
	name := field[len(field)-1].Name
	return slices.ContainsFunc(s.decls.Steps(), func(step decl.Step) bool {
		spec := step.Spec()
		spec.Drop = nil
		isReadInGo := spec.Func != nil && shape.Ref(spec.Func.Takes).Shape().Find(name) >= 0
		return step.Version > version && (isReadInGo || strings.Contains(spec.JSON(), name))
	})
}
