package savetest

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/savetest/internal/inside"
	"github.com/carryover-go/carryover/store"
)

// marshaledAt is samples of a type that saves itself, and the places that hold it.
type marshaledAt struct {
	Type    string    `json:"type"`
	Places  []pattern `json:"places"`
	Samples []sample  `json:"samples"`
}

// sample is what a marshaler wrote, and what its type read back from that.
type sample struct {
	Saved []byte        `json:"saved"`
	Holds inside.Leaves `json:"holds,omitempty"`
}

func (x sample) value(s *shape.Shape) value.Value {
	if s.Kind == shape.Bytes {
		return value.Bytes(string(x.Saved)).As(s)
	}
	return value.String(string(x.Saved)).As(s)
}

// decodeAs returns a pointer to what a type reads from what it saved.
func decodeAs(t reflect.Type, saved value.Value) (pointer any, _ error) {
	plan, err := bind.For(t)
	if err != nil {
		return nil, err
	}
	pointer = reflect.New(t).Interface()
	return pointer, plan.Decode(saved, pointer)
}

// unmarshal returns the leaves of that.
func (s *suite) unmarshal(t reflect.Type, saved value.Value) (inside.Leaves, error) {
	pointer, err := decodeAs(t, saved)
	if err != nil {
		return nil, err
	}
	return inside.Read(pointer, s.source), nil
}

// sampleMarshaled makes up values of the type at a place, and keeps those that it
// can save and read again. If it rejects them all, the game's own values serve.
func (s *suite) sampleMarshaled(p place) *marshaledAt {
	t := p.shape.GoType
	m := &marshaledAt{Type: t.String()}
	plan, err := bind.For(t)
	if err != nil {
		return m
	}
	// Only the leaves that come back as they were count. The others are caches and the like.
	add := func(saved value.Value, original inside.Leaves) {
		holds, err := s.unmarshal(t, saved)
		maps.DeleteFunc(holds, func(path string, leaf inside.Leaf) bool { return leaf.IsZero || leaf != original[path] })
		if err == nil && !slices.ContainsFunc(m.Samples, func(x sample) bool { return string(x.Saved) == saved.Text() }) {
			m.Samples = append(m.Samples, sample{[]byte(saved.Text()), holds})
		}
	}
	addAll := func(pointers []any) {
		for _, pointer := range pointers {
			if saved, err := plan.Encode(pointer); err == nil {
				add(saved, inside.Read(pointer, s.source))
			}
		}
	}
	whole, partial := inside.Samples(t, s.source)
	addAll(whole)
	if m.Samples == nil {
		addAll(partial)
	}
	madeUp := len(m.Samples)
	for _, game := range append([]snapshot.Snapshot{store.New(s.decls).Snapshot()}, s.samples...) {
		if saved := firstAt(game, p.pattern); !saved.IsZero() && (madeUp == 0 || len(m.Samples[0].Holds) == 0) {
			original, _ := s.unmarshal(t, saved)
			add(saved, original)
		}
	}
	return m
}

// checkMarshaled sees that today's type reads from a release's bytes what that
// release's type did. A field may have another name, so long as its value arrives.
func (s *suite) checkMarshaled(r *release, m *marshaledAt) {
	for _, from := range r.placesAt(m.Places) {
		if from.shape.Via == 0 || len(m.Samples) == 0 {
			continue
		}
		misread := func(to place, load func(value.Value) value.Value) string {
			for _, x := range m.Samples {
				if what := s.misreadSample(x, load(x.value(from.shape)), to); what != "" {
					return what
				}
			}
			return ""
		}
		asSaved := func(v value.Value) value.Value { return v }
		to, ok := s.root.at(from.pattern)
		if ok && misread(to, asSaved) == "" {
			continue
		}
		first := m.Samples[0].value(from.shape)
		p := s.newProbe(r, from, first, value.Packed(from.shape.Stored, from.shape.Default()))
		if !ok {
			to, ok = p.choose(func(to place) bool { return to.shape.Via != 0 })
		}
		if _, report := p.load(first); !ok || stepsReplace(report, to.pattern) {
			continue
		}
		load := asSaved
		if to.shape.Via != 0 {
			load = func(v value.Value) value.Value { return p.result(v, to) }
		}
		if what := misread(to, load); what != "" {
			s.review(review{release: r, place: to.pattern, what: what, advice: fmt.Sprintf(
				"The marshaler of %v must go on reading what it wrote: give what it encodes its old names and numbers back, or have it read both forms", to.shape.GoType)})
			return
		}
	}
}

// checkNewKeys finds a key that a JSON marshaler has gained, and whose default an old
// save does not get. With omitempty a missing key means zero, so a load cannot tell that
// the save is from before it. The samples can, since each of their fields is set.
func (s *suite) checkNewKeys(r *release, m *marshaledAt) {
	keysOf := func(text string) (keys map[string]json.RawMessage) {
		_ = json.Unmarshal([]byte(text), &keys) // what is no object has none
		return keys
	}
	for _, from := range r.placesAt(m.Places) {
		to, ok := s.root.at(from.pattern)
		if !ok || len(m.Samples) == 0 || from.shape.Via != shape.JSON || to.shape.Via != shape.JSON {
			continue
		}
		preset := firstAt(store.New(s.decls).Snapshot(), to.pattern)
		if preset.IsZero() {
			preset = value.Packed(to.shape.Stored, to.shape.Default())
		}
		defaults := keysOf(preset.Text())
		for _, x := range m.Samples {
			maps.DeleteFunc(defaults, func(key string, _ json.RawMessage) bool { return keysOf(string(x.Saved))[key] != nil })
		}
		if len(defaults) == 0 || !isStruct(to.shape.GoType) {
			continue
		}
		first := m.Samples[0].value(from.shape)
		loaded := s.newProbe(r, from, first, value.Packed(from.shape.Stored, from.shape.Default())).result(first, to)
		zero := keysOf(zeroJSON(to.shape.GoType))
		for _, key := range slices.Sorted(maps.Keys(defaults)) {
			// A key that a zero value writes as well has no omitempty.
			if !loaded.IsZero() && keysOf(loaded.Text())[key] == nil && zero[key] == nil {
				s.review(review{release: r, place: to.pattern.Field(key), what: fmt.Sprintf("it is new, and loads as zero and not as its default, %s", defaults[key]),
					advice:  "With omitempty, a missing key means zero; paste the fix to give old saves the default",
					formula: "%[1]s ?? " + strings.ReplaceAll(string(defaults[key]), "%", "%%")})
			}
		}
	}
}

func isStruct(t reflect.Type) bool { return t != nil && t.Kind() == reflect.Struct }

// zeroJSON returns what a type writes for its zero value, or "".
func zeroJSON(t reflect.Type) string {
	plan, err := bind.For(t)
	if err != nil {
		return ""
	}
	saved, err := plan.Encode(reflect.New(t).Interface())
	if err != nil {
		return ""
	}
	return saved.Text()
}

// misreadSample says what the type at a place fails to read from saved, or "".
func (s *suite) misreadSample(x sample, saved value.Value, to place) string {
	if to.shape.GoType == nil || saved.IsZero() {
		return ""
	}
	if plan, err := bind.For(to.shape.GoType); err != nil || plan.Shape().Stored != saved.Shape() {
		return "" // it has no such marshaler any more, and the release check judges that
	}
	now, err := s.unmarshal(to.shape.GoType, saved)
	if err != nil {
		return fmt.Sprintf("a saved value no longer loads: %v", err)
	}
	return x.Holds.FirstLost(now)
}

// stepsReplace reports whether a step sets or drops something at, around or inside a place.
func stepsReplace(report migrate.Report, at paths.Pattern) bool {
	return slices.ContainsFunc(report.Changes, func(c migrate.Change) bool {
		changed, err := paths.ParsePatterns(c.Pattern())
		if err != nil || c.Lossy || c.Kind != migrate.Computed && c.Kind != migrate.Dropped {
			return false
		}
		n := min(len(at), len(changed[0]))
		return slices.Equal(at[:n], changed[0][:n])
	})
}
