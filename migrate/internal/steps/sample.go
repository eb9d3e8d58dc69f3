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

// A trace's formulas run on samples. In round 0 every sample is tame, and later
// rounds bring harder ones.

// sampleSize is the size past which the rest of a sample is left empty.
const sampleSize = 1 << 14

var (
	numbers = []value.Value{
		value.Int(1), value.Int(1234), value.Int(0), value.Int(2), value.Int(7), value.Int(100), value.Int(-1), value.Int(255),
		value.Float(3.5), value.Float(math.Pi), value.Float(0.1), value.Int(1_000_003),
	}
	texts = []value.Value{value.String("1"), value.String("text"), value.String("true"), value.String("two words"), value.String("")}
	times = []value.Value{value.Time(time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)), value.Time(time.Time{})}
)

// candidates returns the samples of a scalar shape.
func (t *Trace) candidates(s *shape.Shape) []value.Value {
	if t.scalars[s] != nil {
		return t.scalars[s]
	}
	var all []value.Value
	switch k := s.Kind; {
	case s.Table != "": // declarations have no ids, so the only sample is that of nil
	case k == shape.Bool:
		all = []value.Value{value.Bool(true), value.Bool(false)}
	case k == shape.Time:
		all = times
	case k == shape.String, k.IsInt(), k.IsFloat():
		for _, v := range slices.Concat(texts, numbers, t.literals) {
			if fitted, ok := convert.Scalar(s, v); ok && (v.Kind() == shape.String) == (k == shape.String) {
				all = append(all, fitted)
			}
		}
		fallthrough
	default:
		all = append(all, convert.Hardest(s)...)
	}
	if len(all) == 0 {
		all = append(all, value.Packed(s, s.Default()))
	}
	t.scalars[s], t.Rounds = all, max(t.Rounds, min(len(all), maxRounds))
	return all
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

func (t *Trace) sample(s *shape.Shape, salt string) value.Value {
	return value.Packed(s, string(t.appendSample(nil, s.Stored, salt, nil)))
}

func (t *Trace) appendSample(b []byte, s *shape.Shape, salt string, around []*shape.Shape) []byte {
	if s.Kind.IsScalar() {
		all := t.candidates(s)
		return all[t.choose(len(all), salt)].Append(b)
	}
	if len(b) > sampleSize || len(around) > 100 || s.Kind != shape.Record && slices.Contains(around, s) {
		return s.AppendDefault(b)
	}
	around = append(around, s)
	switch s.Kind {
	case shape.Record:
		b = pack.AppendList(b, len(s.Members))
		for _, m := range s.Members {
			b = t.appendSample(b, m.Shape, salt+m.Name, around)
		}
	case shape.List:
		b = t.appendSample(pack.AppendList(b, 1), s.Elem, salt, around)
	case shape.Array:
		b = pack.AppendList(b, s.Len)
		for range s.Len {
			b = t.appendSample(b, s.Elem, salt, around)
		}
	case shape.Map:
		b = t.appendSample(t.appendSample(pack.AppendMap(b, 1), s.Key, salt+"key", around), s.Elem, salt, around)
	case shape.Optional:
		b = t.appendSample(value.AppendSome(b, s), s.Elem, salt, around)
	case shape.Union:
		if len(s.Members) == 0 {
			return append(b, pack.Nil)
		}
		i := t.choose(len(s.Members), salt)
		t.Rounds = max(t.Rounds, min(len(s.Members), maxRounds))
		b = t.appendSample(value.AppendVariant(b, i), s.Members[i].Shape, salt, around)
	default:
		b = append(b, 1)
	}
	return b
}

func (t *Trace) sampleKey(n *Node) value.Value {
	if held := n.Value.Shape().Content(); held != nil && held.Kind == shape.Map {
		return t.sample(held.Key, "key")
	} else if n.Form == List {
		return value.Int(int64(t.round))
	}
	return t.sample(shape.String.Shape(), "key")
}
