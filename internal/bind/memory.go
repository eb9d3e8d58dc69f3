package bind

import (
	"reflect"
	"unsafe"
)

// This file has all of the package's unsafe code. A plan reaches each field by
// its offset, which takes two thirds of the time that reflect.Value does.

// address is where a Go value lies. The node that goes with it says its type.
type address struct{ p unsafe.Pointer }

// addressOf returns what a pointer points to, or where a slice's elements start.
func addressOf(v reflect.Value) address { return address{v.UnsafePointer()} }

// addressTo is addressOf for a pointer whose type is known.
func addressTo[T any](p *T) address { return address{unsafe.Pointer(p)} }

// as returns the value at a, which must be laid out as a T.
func as[T any](a address) *T { return (*T)(a.p) }

// elements returns the n values of type T that start at a.
func elements[T any](a address, n int) []T { return unsafe.Slice((*T)(a.p), n) }

// plus must stay inside the same struct, array or slice.
func (a address) plus(offset uintptr) address { return address{unsafe.Add(a.p, offset)} }

func (a address) isNil() bool { return a.p == nil }

// number is for hashing and ordering. Go does not move what is on the heap.
func (a address) number() uintptr { return uintptr(a.p) }

// pointer returns a as a pointer to t.
//
//go:noinline
func (a address) pointer(t reflect.Type) any { return reflect.NewAt(t, a.p).Interface() }

// value returns the t at a, which can be set even if it is an unexported field.
//
//go:noinline
func (a address) value(t reflect.Type) reflect.Value { return reflect.NewAt(t, a.p).Elem() }

// slice is how Go lays out a slice. A pointer and a map are each an address.
type slice struct {
	first    address
	len, cap int
}
