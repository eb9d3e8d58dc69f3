package store

import (
	"fmt"

	"github.com/carryover-go/carryover/coerce"
)

// maxAttempts ends an Update whose function writes the variable itself, and so
// could never land. Other writers cannot get in the way that often in a row.
const maxAttempts = 1 << 20

// Var is a typed handle on one declared variable. For a scalar, Get takes no
// lock and neither Get nor Set allocates. Lists and maps are copied both ways.
type Var[T coerce.Native] struct {
	store  *Store
	cell   *cell
	mirror *mirror
}

// Bind returns a handle on a declared variable whose type is exactly T. The
// handle stays good across [Store.Resume] and [Store.Restart].
func Bind[T coerce.Native](s *Store, name string) (*Var[T], error) {
	d, err := s.declaration("store.Bind", name)
	if err != nil {
		return nil, err
	}
	var zero T
	if v, _ := coerce.From(zero); v.Type() != d.Type {
		return nil, refusal{fmt.Errorf("%s is declared as %v, so it binds to %T and not to %T", name, d.Type, d.Default.Any(), zero)}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.byName[name]
	if c.mirror == nil {
		c.mirror = new(mirror)
		c.mirror.store(c.value)
	}
	return &Var[T]{s, c, c.mirror}, nil
}

// Get returns what the variable holds.
func (v *Var[T]) Get() (x T) {
	if load(v.mirror, &v.store.changing, &x) {
		return x
	}
	return own[T](v.value())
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
		value, err := v.coerce(fn(own[T](old)))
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
	if value, err := coerce.From(x); err == nil {
		return value, nil
	}
	return v.store.coerce(v.cell.name, x) // for the refusal's sentence
}
