package diff

import (
	"testing"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

func TestSameLists(t *testing.T) {
	list := func(items ...value.Value) value.Value {
		b := pack.AppendList(nil, len(items))
		for _, item := range items {
			b = item.Append(b)
		}
		return value.Packed(shape.ListOf(shape.Any.Shape()), string(b))
	}
	three, float, four := value.Int(3), value.Float(3), value.Int(4)
	for _, c := range []struct {
		a, b value.Value
		want bool
	}{
		// One looks like the other with its first element moved to the end.
		{list(three, float, three, float), list(float, three, float, three), true},
		{list(three, four), list(four, float), false},
		{list(three), list(float, float), false},
		{list(three, three), list(float), false},
	} {
		// The any gives them different shapes.
		if got := Same(c.a, c.b.As(shape.Any.Shape())); got != c.want {
			t.Errorf("Same(%v, %v) = %v", c.a, c.b, got)
		}
	}
}
