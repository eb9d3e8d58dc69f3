package savetest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/savetest/internal/constants"
)

// goTypes is what a release's Go types meant beyond their declarations. It is
// recorded by place and never by a Go name, since those may change freely.
type goTypes struct {
	Constants []*constantsAt `json:"constants,omitempty"`
	Durations []pattern      `json:"durations,omitempty"`
	Marshaled []*marshaledAt `json:"marshaled,omitempty"`
	// Tables has the ids of each table, by its name.
	Tables map[string][]string `json:"tables,omitempty"`
}

// constantsAt is a list of constants, with the numbers that are one of them and the
// arrays that they index.
type constantsAt struct {
	constants.List
	Numbers []pattern `json:"numbers,omitempty"`
	Arrays  []pattern `json:"arrays,omitempty"`
}

// pattern is a place as a file has it.
type pattern paths.Pattern

func (p pattern) MarshalText() ([]byte, error) { return []byte(paths.Pattern(p).String()), nil }

// UnmarshalText reads [key] too, which no step can write.
func (p *pattern) UnmarshalText(text []byte) error {
	for i, piece := range strings.Split(string(text), "[key]") {
		if i > 0 {
			*p = append(*p, paths.Segment{Kind: paths.Key})
		}
		if piece == "" {
			continue
		}
		parsed, err := paths.ParsePatterns(piece)
		if err != nil {
			return err
		}
		*p = append(*p, parsed[0]...)
	}
	return nil
}

// readSource finds the constants of today's types. Without a go command, as when a
// test binary is copied to another machine, s.source stays nil.
func (s *suite) readSource() (err error) {
	var types []reflect.Type
	for _, p := range s.places {
		if p.shape.GoType != nil {
			types = append(types, p.shape.GoType)
		}
	}
	s.source, err = constants.Read(types)
	if errors.Is(err, constants.ErrNoGo) {
		s.log("constants and the insides of marshaled types are not checked, since", err)
		return nil
	}
	if err != nil {
		return fmt.Errorf("the game's constants cannot be read from its source: %w", err)
	}
	return nil
}

// describeTypes returns what to record of today's types.
func (s *suite) describeTypes() *goTypes {
	types := &goTypes{Tables: s.tables()}
	lists := map[*constants.List]*constantsAt{}
	entry := func(list *constants.List) *constantsAt {
		if lists[list] == nil {
			lists[list] = &constantsAt{List: *list}
			types.Constants = append(types.Constants, lists[list])
		}
		return lists[list]
	}
	marshaled := map[*shape.Shape]*marshaledAt{}
	for _, p := range s.places {
		if list := p.held(s.source); list != nil {
			entry(list).Numbers = append(entry(list).Numbers, pattern(p.pattern))
		}
		if list := p.index(s.source); list != nil {
			entry(list).Arrays = append(entry(list).Arrays, pattern(p.pattern))
		}
		if p.isDuration() {
			types.Durations = append(types.Durations, pattern(p.pattern))
		}
		if p.shape.Via == 0 || p.shape.Via == shape.Unknown || p.shape.GoType == nil {
			continue
		}
		if marshaled[p.shape] == nil {
			marshaled[p.shape] = s.sampleMarshaled(p)
			types.Marshaled = append(types.Marshaled, marshaled[p.shape])
		}
		marshaled[p.shape].Places = append(marshaled[p.shape].Places, pattern(p.pattern))
	}
	return types
}

// checkTypes compares what each release's types meant with what today's mean. The
// latest goes first, since a fix for it is usually one for the others too.
func (s *suite) checkTypes() {
	for _, r := range slices.Backward(s.releases) {
		if r.types == nil || r.decls == nil || s.source == nil {
			continue
		}
		for _, c := range r.types.Constants {
			for _, from := range r.placesAt(c.Numbers) {
				s.checkNumber(r, from, &c.List)
			}
			for _, from := range r.placesAt(c.Arrays) {
				s.checkArray(r, from, &c.List)
			}
		}
		s.checkDurations(r)
		s.checkTables(r)
		for _, m := range r.types.Marshaled {
			s.checkMarshaled(r, m)
			s.checkNewKeys(r, m)
		}
	}
}

// placesAt leaves out what the release's declarations lack, as after an edit by hand.
func (r *release) placesAt(patterns []pattern) (places []place) {
	for _, at := range patterns {
		if p, ok := r.root.at(paths.Pattern(at)); ok && len(at) > 0 {
			places = append(places, p)
		}
	}
	return places
}

// knownValues returns the values that a release's types allow, by site: constants,
// and what marshalers wrote.
func (r *release) knownValues() map[site][]value.Value {
	known := map[site][]value.Value{}
	if r.types == nil {
		return known
	}
	for _, c := range r.types.Constants {
		for _, p := range r.placesAt(c.Numbers) {
			if known[p.site] == nil && p.shape.Kind.IsInt() && len(c.Members) > 1 {
				for _, m := range c.Members {
					known[p.site] = append(known[p.site], value.OfBits(p.shape, uint64(m.Number)))
				}
			}
		}
	}
	for _, m := range r.types.Marshaled {
		for _, p := range r.placesAt(m.Places) {
			if known[p.site] == nil && p.shape.Via != 0 {
				for _, x := range m.Samples {
					known[p.site] = append(known[p.site], x.value(p.shape))
				}
			}
		}
	}
	return known
}
