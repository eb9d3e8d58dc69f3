package typedef

import (
	"errors"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Coerce converts a Go value or a coerce.Value to a declared shape, without
// loss. A refusal is a [*coerce.Error] with that name.
func Coerce(name string, s *shape.Shape, v any) (value.Value, error) {
	if given, _ := v.(coerce.Value); s.Type != shape.Other && value.Value(given).Kind() != shape.Input {
		out, err := To(name, coerce.Type(s.Type), v)
		return value.Value(out), err
	}
	refusal := &coerce.Error{Name: name, Type: coerce.Type(s.Type), Wanted: s.WithArticle(), Value: "that Go value"}
	in, err := bind.Input(v)
	if err != nil {
		refusal.Detail = err.Error()
		return value.Value{}, refusal
	}
	out, err := convert.Exact(in, s, "")
	if cause, ok := errors.AsType[*convert.Refusal](err); ok {
		refusal.Value, refusal.Detail = in.Describe(), cause.Detail()
		return value.Value{}, refusal
	}
	return out, err
}

// To is [coerce.To] for a variable, which a refusal names.
func To(name string, t coerce.Type, v any) (coerce.Value, error) {
	out, err := coerce.To(t, v)
	if refusal, ok := errors.AsType[*coerce.Error](err); ok {
		refusal.Name = name
	}
	return out, err
}
