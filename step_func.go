package carryover

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/value"
)

// StepFunc is what [Func] and [Keep] return.
type StepFunc struct {
	bind func([]bind.Type) (*decl.Func, error)
}

// Func makes a step of a Go function. It reads the fields of In and sets those of
// Out, both structs, and all else passes by. A field of In is optional if it is a
// pointer, and comes from outside the record if it has a tag such as `from:"key"`,
// `from:"parent"` or `from:"root.Gold"`.
//
// f must give the same answer for ever, and be safe for concurrent use. It must not
// change what comes from the parent or the root, which later calls may share.
func Func[In, Out any](name string, f func(In) (Out, error)) *StepFunc {
	return newStepFunc(name, f, bind.CompileStruct)
}

// Keep makes a filter of a Go function: the elements for which it returns false are
// removed. In is as for [Func], and a field tagged `from:"element"` is the element itself.
func Keep[In any](name string, f func(In) (bool, error)) *StepFunc {
	return newStepFunc(name, f, func(t reflect.Type, _ []bind.Type) (*bind.Plan, error) { return bind.For(t) })
}

func newStepFunc[In, Out any](name string, f func(In) (Out, error), compileOut func(reflect.Type, []bind.Type) (*bind.Plan, error)) *StepFunc {
	return &StepFunc{func(types []bind.Type) (*decl.Func, error) {
		takes, err := bind.CompileStruct(reflect.TypeFor[In](), types)
		if err != nil {
			return nil, fmt.Errorf("the argument of %s: %w", name, err)
		}
		gives, err := compileOut(reflect.TypeFor[Out](), types)
		if err != nil {
			return nil, fmt.Errorf("the result of %s: %w", name, err)
		}
		b := &boundFunc[In, Out]{f: f, takes: takes, gives: gives}
		bound := &decl.Func{Name: name, Takes: decl.Definition(takes.Shape().Ref()), Gives: decl.Definition(gives.Shape().Ref()),
			From: takes.Tags("from"), Call: b.call}
		if b.splitArgument(types) {
			bound.Share = b.share
		}
		return bound, nil
	}}
}

// boundFunc calls a step's function with stored values.
type boundFunc[In, Out any] struct {
	f            func(In) (Out, error)
	takes, gives *bind.Plan

	// own is a struct of the fields of In that come from neither the root nor the parent.
	own        reflect.Type
	ownPlan    *bind.Plan
	ownIndexes []int
}

func (b *boundFunc[In, Out]) call(argument coerce.Value) (coerce.Value, error) {
	var in In
	if err := b.takes.Decode(value.Value(argument), &in); err != nil {
		return coerce.Value{}, err
	}
	return b.run(in)
}

func (b *boundFunc[In, Out]) run(in In) (result coerce.Value, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it panicked: %v", cause)
		}
	}()
	out, err := b.f(in)
	if err != nil {
		return result, err
	}
	packed, err := b.gives.Encode(&out)
	return coerce.Value(packed), err
}

// splitArgument sets own, and reports whether In has other fields that share can keep.
func (b *boundFunc[In, Out]) splitArgument(types []bind.Type) bool {
	var fields []reflect.StructField
	for i := range reflect.TypeFor[In]().NumField() {
		field := reflect.TypeFor[In]().Field(i)
		if field.Anonymous || !field.IsExported() {
			return false // reflect cannot make a struct with these
		}
		if where, _, _ := strings.Cut(field.Tag.Get("from"), "."); where != "root" && where != "parent" {
			fields = append(fields, reflect.StructField{Name: field.Name, Type: field.Type, Tag: field.Tag})
			b.ownIndexes = append(b.ownIndexes, i)
		}
	}
	if len(fields) == reflect.TypeFor[In]().NumField() {
		return false
	}
	b.own = reflect.StructOf(fields)
	plan, err := bind.CompileStruct(b.own, types)
	b.ownPlan = plan
	return err == nil
}

// share decodes a large table once, where each of a thousand units would decode it again.
func (b *boundFunc[In, Out]) share(first coerce.Value) (decl.Definition, func(coerce.Value) (coerce.Value, error), error) {
	var shared In
	err := b.takes.Decode(value.Value(first), &shared)
	return decl.Definition(b.ownPlan.Shape().Ref()), func(rest coerce.Value) (coerce.Value, error) {
		in, own := shared, reflect.New(b.own)
		if err := b.ownPlan.Decode(value.Value(rest), own.Interface()); err != nil {
			return coerce.Value{}, err
		}
		for i, index := range b.ownIndexes {
			reflect.ValueOf(&in).Elem().Field(index).Set(own.Elem().Field(i))
		}
		return b.run(in)
	}, err
}
