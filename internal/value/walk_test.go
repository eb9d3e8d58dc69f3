package value_test

import (
	"slices"
	"testing"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// grid is {3: [1, 2], 4: [5]}.
func grid() value.Value {
	s := shape.MapOf(shape.Int.Shape(), shape.ListOf(shape.Int.Shape()))
	return value.Packed(s, string(append(pack.AppendMap(nil, 2), 3, pack.FixList|2, 1, 2, 4, pack.FixList|1, 5)))
}

func TestWalkGivesPathsThatLeadBack(t *testing.T) {
	var got []string
	value.Walk(paths.Of("V"), grid(), func(path paths.Path, v value.Value) bool {
		parsed, err := paths.ParsePath(path.String())
		if err != nil || grid().At(parsed[1:]) != v {
			t.Errorf("%v does not lead to %v: %v", path, v, err)
		}
		got = append(got, path.String()+" "+path.Pattern().String())
		return path.String() != "V[4]"
	})
	want := []string{"V V", "V[3] V[]", "V[3][0] V[][]", "V[3][1] V[][]", "V[4] V[]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTransformReplacesAndRemoves(t *testing.T) {
	patterns, _ := paths.ParsePatterns("**[0]")
	got, err := value.Transform(nil, grid(), func(path paths.Path, v value.Value) (value.Value, error) {
		switch {
		case path.String() == "[4]":
			return value.Value{}, nil
		case patterns[0].Matches(path):
			return value.Int(v.Int() * 10), nil
		}
		return v, nil
	})
	if err != nil || got.String() != `{"3": [10, 2]}` {
		t.Errorf("got %v, %v", got, err)
	}
}
