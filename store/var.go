package store

import (
	"fmt"
	"reflect"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/value"
)

// maxAttempts ends an Update whose function writes the variable itself, and so
// could never land. Other writers cannot get in the way that often in a row.
const maxAttempts = 1 << 20

// Var is a typed handle on one declared variable. For an int, int64, float64,
// bool or string, Get takes no lock and neither Get nor Set allocates. Anything
// else is copied both ways.
type Var[T any] struct {
	store  *Store
	cell   *cell
	mirror *mirror
	plan   *bind.Plan // nil if T is one of the twelve types as Go spells them
}

// Bind returns a handle on a declared variable whose shape is exactly T's: an
// int binds to int64, int or a named type of those, and a record to a struct with
// the same fields. The handle stays good across [Store.Resume] and [Store.Restart].
func Bind[T any](s *Store, name string) (*Var[T], error) {
	d, err := s.declaration("store.Bind", name)
	if err != nil {
		return nil, err
	}
	plan, err := bind.For(reflect.TypeFor[T]())
	if err != nil {
		return nil, refusal{fmt.Errorf("%s cannot bind to %v: %w", name, reflect.TypeFor[T](), err)}
	}
	var zero T
	switch {
	case coerce.Shape(plan.Shape().Stored.Ref()) == d.Shape:
	case d.Type != coerce.Other:
		return nil, refusal{fmt.Errorf("%s is declared as %v, so it binds to %T and not to %T", name, d.Type, d.Default.Any(), zero)}
	default:
		return nil, refusal{fmt.Errorf("%s is declared as %v, and %T has another shape", name, d.Definition, zero)}
	}
	if d.Type != coerce.Other && reflect.TypeOf(d.Default.Any()) == reflect.TypeFor[T]() {
		plan = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.byName[name]
	if c.mirror == nil {
		c.mirror = new(mirror)
		c.mirror.store(c.value)
	}
	return &Var[T]{s, c, c.mirror, plan}, nil
}

// Get returns what the variable holds.
func (v *Var[T]) Get() (x T) {
	if load(v.mirror, &v.store.changing, &x) {
		return x
	}
	held, _ := v.Read()
	return held
}

// Read is Get for a T that may be unable to hold the value, as a type with a
// marshaler or an int on a 32-bit machine may. Get then gives the zero T.
func (v *Var[T]) Read() (T, error) { return v.decode(v.value()) }

func (v *Var[T]) decode(held coerce.Value) (x T, err error) {
	if v.plan == nil {
		x, _ = coerce.As[T](held) // T is the value's own type, so it cannot be refused.
		return x, nil
	}
	filled := new(T)
	if err := v.plan.Decode(value.Value(held), filled); err != nil {
		return x, fmt.Errorf("%s: %w", v.cell.name, err)
	}
	return *filled, nil
}

func (v *Var[T]) value() coerce.Value {
	v.store.mu.Lock()
	defer v.store.mu.Unlock()
	return v.cell.value
}

// Set writes x and runs the variable's listeners before it returns. It refuses
// text that is not valid UTF-8.
func (v *Var[T]) Set(x T) error {
	value, err := v.coerce(x)
	if err != nil {
		return err
	}
	v.store.mu.Lock()
	return v.store.writeAndUnlock(v.cell, value)
}

// Update atomically replaces the value with fn's result, so that no other
// write is lost. fn runs with no lock held and may read the store. If another
// write lands first, fn runs again on the new value; so it should have no side
// effects.
func (v *Var[T]) Update(fn func(T) T) error {
	for range maxAttempts {
		old := v.value()
		x, err := v.decode(old)
		if err != nil {
			return err
		}
		value, err := v.coerce(fn(x))
		if err != nil {
			return err
		}
		v.store.mu.Lock()
		if v.cell.value == old {
			return v.store.writeAndUnlock(v.cell, value)
		}
		v.store.mu.Unlock()
	}
	return fmt.Errorf("%s changes every time its Update runs; the function must not write it", v.cell.name)
}

func (v *Var[T]) coerce(x T) (coerce.Value, error) {
	if held, native, err := fromNative(x); native && err == nil {
		return held, nil
	} else if v.plan == nil {
		return v.store.coerce(v.cell.name, x)
	}
	held, err := v.plan.Encode(new(x))
	if err != nil {
		return coerce.Value{}, refusal{fmt.Errorf("%s: %w", v.cell.name, err)}
	}
	return coerce.Value(held), nil
}

// fromNative converts a plain scalar with no allocation.
func fromNative[T any](x T) (v coerce.Value, native bool, err error) {
	switch x := any(&x).(type) {
	case *int:
		v, err = coerce.From(int64(*x))
	case *int64:
		v, err = coerce.From(*x)
	case *float64:
		v, err = coerce.From(*x)
	case *bool:
		v, err = coerce.From(*x)
	case *string:
		v, err = coerce.From(*x)
	default:
		return v, false, nil
	}
	return v, true, err
}
