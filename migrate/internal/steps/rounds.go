package steps

import (
	"hash/fnv"
	"math"
	"slices"
	"time"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// In round 0 of a trace every sample is tame, and later rounds bring harder ones.

// candidates returns the samples of a scalar shape. The first is its [tameSample].
func (t *Trace) candidates(s *shape.Shape) []value.Value {
	if t.scalars[s] != nil {
		return t.scalars[s]
	}
	all := []value.Value{tameSample(s)}
	switch k := s.Kind; {
	case s.Table != "":
	case k == shape.Bool:
		all = append(all, value.Bool(false))
	case k == shape.Time:
		all = append(all, value.Time(time.Time{}))
	case k == shape.String, k.IsInt(), k.IsFloat():
		for _, v := range slices.Concat(harderSamples(), t.literals) {
			if fitted, ok := convert.Scalar(s, v); ok && (v.Kind() == shape.String) == (k == shape.String) {
				all = append(all, fitted)
			}
		}
		all = append(all, convert.Hardest(s)...)
	case k == shape.Enum && len(s.Members) > 0:
		all = convert.Hardest(s) // every member
	}
	t.scalars[s], t.Rounds = all, max(t.Rounds, min(len(all), maxRounds))
	return all
}

func harderSamples() []value.Value {
	return []value.Value{
		value.String("text"), value.String("true"), value.String("two words"), value.String(""),
		value.Int(1234), value.Int(0), value.Int(2), value.Int(7), value.Int(100), value.Int(-1), value.Int(255),
		value.Float(3.5), value.Float(math.Pi), value.Float(0.1), value.Int(1_000_003),
	}
}

const maxRounds = 500

// choose picks one of n. Samples first move in step, so that each is met, and then apart.
func (t *Trace) choose(n int, salt string) int {
	if t.round < n {
		return t.round
	}
	h := fnv.New32a()
	h.Write(pack.AppendInt([]byte(salt), int64(t.round)))
	return int(h.Sum32() >> 8 % uint32(n))
}

func (t *Trace) chooseScalar(s *shape.Shape, salt string) value.Value {
	all := t.candidates(s)
	return all[t.choose(len(all), salt)]
}

func (t *Trace) chooseVariant(n int, salt string) int {
	t.Rounds = max(t.Rounds, min(n, maxRounds))
	return t.choose(n, salt)
}
