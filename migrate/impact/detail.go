package impact

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
)

// mostCases is how many saves a row names.
const mostCases = 25

// detail is what the page shows of a row.
type detail struct {
	before, after spread
	// top and bottom are the values that end highest and lowest.
	top, bottom pile
	worst       []instance
}

// instance is one change in one save. The page's template reads its fields.
type instance struct {
	Save, Path, Old, New string
	serial               int
	harm                 float64
}

func (d *detail) add(serial int, save string, c migrate.Change) {
	old, oldIsNumber := number(c.Old)
	now, newIsNumber := number(c.New)
	if c.Kind == migrate.Computed || c.Kind == migrate.Reset || c.Lossy {
		if oldIsNumber {
			d.before.add(old)
		}
		if newIsNumber {
			d.after.add(now)
		}
	}
	in := instance{Save: save, serial: serial, harm: float64(max(c.Count, 1) * max(c.Old.Len(), 1))}
	if oldIsNumber {
		in.harm = math.Abs(now - old)
	}
	if oldIsNumber && newIsNumber && c.Kind == migrate.Computed {
		d.top.add(now, old, in, c)
		d.bottom.add(-now, -old, in, c)
	}
	d.worst = keepWorst(d.worst, in, c)
}

// keepWorst keeps cases in order of harm, with one for each save.
func keepWorst(cases []instance, in instance, c migrate.Change) []instance {
	if len(cases) == mostCases && in.harm <= cases[mostCases-1].harm {
		return cases
	}
	if i := slices.IndexFunc(cases, func(other instance) bool { return other.serial == in.serial }); i >= 0 {
		if cases[i].harm >= in.harm {
			return cases
		}
		cases = slices.Delete(cases, i, i+1)
	}
	in.Save, in.Path = brief(in.Save), brief(cmp.Or(string(c.Example), c.Where()))
	in.Old, in.New = valueText(c.Old), valueText(c.New)
	i, _ := slices.BinarySearchFunc(cases, in.harm, func(other instance, harm float64) int { return cmp.Or(cmp.Compare(harm, other.harm), -1) })
	cases = slices.Insert(cases, i, in)
	return cases[:min(len(cases), mostCases)]
}

// pile is the saves in which a number ends at its highest.
type pile struct {
	at, oldLeast, oldMost float64
	saves, lastSave       int
	cases                 []instance
}

func (p *pile) add(now, old float64, in instance, c migrate.Change) {
	if p.saves == 0 || now > p.at {
		*p = pile{at: now, oldLeast: old, oldMost: old}
	}
	if now != p.at {
		return
	}
	if p.lastSave != in.serial {
		p.saves, p.lastSave = p.saves+1, in.serial
	}
	p.oldLeast, p.oldMost, p.cases = min(p.oldLeast, old), max(p.oldMost, old), keepWorst(p.cases, in, c)
}

// isLimit tells a cap from a number that is merely the highest: the pile came from
// a wider range of old numbers than rounding would gather.
func (p pile) isLimit(d detail) bool {
	if d.after.most == d.after.least {
		return p.saves > 1 && p.oldLeast > p.at // all that changed came down to it
	}
	rounding := 0.0
	if !d.after.fractions {
		rounding = 2 * (d.before.most - d.before.least) / (d.after.most - d.after.least)
	}
	return p.saves > 1 && p.oldMost-p.oldLeast > rounding
}

func number(v coerce.Value) (float64, bool) {
	switch n := value.Value(v); {
	case n.Kind().IsFloat():
		return n.Float(), value.Finite(n.Float())
	case n.Kind().IsInt() && n.Negative():
		return float64(n.Int()), true
	case n.Kind().IsInt():
		return float64(n.Bits()), true
	}
	return 0, false
}

func valueText(v coerce.Value) string {
	if v.IsZero() {
		return "–"
	}
	return brief(v.String())
}

func brief(text string) string {
	if cut := fmt.Sprintf("%.120s", text); cut != text {
		return cut + "…"
	}
	return text
}
