package bulk

import (
	"errors"
	"fmt"
	"strings"

	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Assert returns an [Options.Check] that refuses an outdated save unless a formula
// is true of it. There $name is a variable after the migration, and old("name")
// one before it. A formula that fails, or that lacks a variable, refuses too.
func Assert(source string) (func(Result) error, error) {
	f, err := formula.ParseIn(source, formula.Assertion)
	if err != nil {
		return nil, fmt.Errorf("bad assertion %q: %w", source, err)
	}
	return func(r Result) error {
		if !r.Outdated {
			return nil
		}
		s := scope{r.Before, r.After}
		size := 0
		for _, in := range f.Reads() {
			size += s.get(in.Where, in.Name).Size()
		}
		result, err := formula.NewRunner(size).Run(f, s)
		holds, isBool := result.(bool)
		if err == nil && !isBool {
			err = errors.New("it must give true or false")
		}
		if err != nil {
			return fmt.Errorf("%s cannot be tested: %w", source, err)
		} else if !holds {
			return fmt.Errorf("%s is false%s", source, s.show(f))
		}
		return nil
	}, nil
}

type scope struct{ before, after snapshot.Snapshot }

func (s scope) get(where formula.Where, name string) value.Value {
	if where == formula.Old {
		s.after = s.before
	}
	v, _ := s.after.Get(name)
	return value.Value(v)
}

func (s scope) Field(where formula.Where, name string) formula.Datum {
	return formula.Load(s.get(where, name))
}
func (scope) Key(int) formula.Datum  { return nil }
func (scope) Element() formula.Datum { return nil }

// show lists the scalars that f reads.
func (s scope) show(f *formula.Formula) string {
	var parts []string
	for _, in := range f.Reads() {
		if v := s.get(in.Where, in.Name); v.Kind().IsScalar() {
			parts = append(parts, fmt.Sprintf("%s %s %.40v", in.Name, map[bool]string{true: "was", false: "is"}[in.Where == formula.Old], v))
		}
	}
	if parts == nil {
		return ""
	}
	return ": " + strings.Join(parts, ", ")
}
