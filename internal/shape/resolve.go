package shape

import (
	"errors"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/sorts"
)

// Fault is why a shape cannot be.
type Fault struct {
	Shape *Shape
	Err   error
}

func (f *Fault) Error() string { return f.Err.Error() }

// Resolve is the one builder of shapes, whether they come from declarations, a
// Go type or a snapshot. It sorts the members of everything that roots lead to,
// checks them, and fills in Stored and Type. The error is a [*Fault].
func Resolve(roots ...*Shape) error {
	r := resolver{seen: map[*Shape]bool{}}
	for _, root := range roots {
		if err := r.visit(root); err != nil {
			return err
		}
	}
	for _, s := range r.order {
		if err := measure(s); err != nil {
			return err
		}
	}
	var recursive []*Shape
	for _, s := range r.order {
		if slices.ContainsFunc(s.Parts(), func(part *Shape) bool { return part.Stored == nil }) {
			recursive = append(recursive, s)
		} else {
			s.Stored = intern(s)
		}
	}
	if err := internRecursive(recursive); err != nil {
		return &Fault{recursive[0], err}
	}
	for _, s := range r.order {
		s.Type, s.Keeper = s.Stored.Type, r.keeper
	}
	spreadReviews(r.order)
	return nil
}

// spreadReviews sets Reviews. Parts come before their holders except around a cycle,
// so few rounds are needed.
func spreadReviews(shapes []*Shape) {
	for _, s := range shapes {
		if s.HasID != nil {
			s.Reviews |= ReviewIDs
		}
		if s.KeepsIDs {
			s.Reviews |= ReviewPlaceholders
		}
		if s.Via == JSON && s.Recode != nil {
			s.Reviews |= ReviewJSON
		}
		if s.FromJSON != nil {
			s.Reviews |= ReviewUnmarshalers
		}
	}
	for changed := slices.ContainsFunc(shapes, func(s *Shape) bool { return s.Reviews != 0 }); changed; {
		changed = false
		for _, s := range shapes {
			for _, part := range s.Parts() {
				changed = changed || part.Reviews&^s.Reviews != 0
				s.Reviews |= part.Reviews
			}
		}
	}
}

type resolver struct {
	seen    map[*Shape]bool
	order   []*Shape // each after its parts, except around a cycle
	members int
	keeper  any
}

func (r *resolver) visit(s *Shape) error {
	if s.Keeper != nil {
		r.keeper = s.Keeper
	}
	if s.Stored != nil || r.seen[s] {
		return nil
	}
	r.seen[s] = true
	r.members += len(s.Members)
	if err := errors.Join(CheckCounts(len(r.seen), r.members), checkMembers(s)); err != nil {
		return &Fault{s, err}
	}
	for _, part := range s.Parts() {
		if err := r.visit(part); err != nil {
			return err
		}
	}
	r.order = append(r.order, s)
	return nil
}

// CheckCounts refuses more shapes or members than a snapshot can hold.
//
//go:noinline
func CheckCounts(shapes, members int) error {
	switch {
	case shapes > limit.Shapes:
		return errors.New("the types are over the limit of 10,000 shapes")
	case members > limit.Members:
		return errors.New("the types are over the limit of 100,000 fields and members")
	}
	return nil
}

// CheckMerge refuses what is no rule for merging a field. "" is none.
func CheckMerge(rule string) error {
	if !slices.Contains([]string{"", "max", "min", "any", "union"}, rule) {
		return errs.Errorf("%q is not a merge rule; use max, min, any or union", rule)
	}
	return nil
}

func checkMembers(s *Shape) error {
	if s.Kind == Enum && !s.Elem.Kind.IsInt() {
		return errors.New("an enum's base must be a kind of int")
	}
	sorts.Stable(s.Members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	numbers := map[int64]string{}
	for i := range s.Members {
		m := &s.Members[i]
		if err := limit.CheckName(m.Name); err != nil {
			return err
		}
		if err := CheckMerge(m.Merge); err != nil {
			return err
		}
		if i > 0 && m.Name == s.Members[i-1].Name {
			return errs.Errorf("the name %q is there twice", m.Name)
		}
		if s.Kind != Enum {
			continue
		}
		if other, taken := numbers[m.Number]; taken {
			return errs.Errorf("%q and %q are both %d; a number has one name", other, m.Name, m.Number)
		}
		if !s.Base().Holds(uint64(m.Number), m.Number < 0 && s.Base() != Uint64) {
			return errs.Errorf("%q is %d, which is not %s", m.Name, m.Number, s.Elem.WithArticle())
		}
		numbers[m.Number] = m.Name
	}
	return nil
}

// measure finds the size of a shape's smallest value, which must be one that
// can be saved.
func measure(s *Shape) error {
	const measuring = -1
	switch {
	case s.least == measuring:
		return &Fault{s, errors.New("a type can hold itself only through a list, a map, an optional or a union")}
	case s.least > 0:
		return nil
	}
	s.least = measuring
	size, each := int64(1), int64(1)
	if s.Kind == Array {
		each = min(int64(s.Len), limit.Bytes+1)
	}
	if s.Kind == Record || s.Kind == Array {
		for _, part := range s.Parts() {
			if err := measure(part); err != nil {
				return err
			}
			size += each * part.least
		}
	}
	if err := limit.CheckSize(size); err != nil {
		return &Fault{s, errs.Errorf("even its smallest value is %w", err)}
	}
	s.least = size
	return nil
}
