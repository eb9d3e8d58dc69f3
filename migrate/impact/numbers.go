package impact

import (
	"fmt"
	"math"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
)

// number returns a value as a finite number, if it is one.
func number(v coerce.Value) (float64, bool) {
	n := value.Value(v)
	if n.Kind() == shape.Optional {
		n = n.Inner()
	}
	switch {
	case n.Kind().IsFloat():
		return n.Float(), value.Finite(n.Float())
	case n.Kind().IsInt() && n.Negative():
		return float64(n.Int()), true
	case n.Kind().IsInt():
		return float64(n.Bits()), true
	}
	return 0, false
}

// measure returns how large a change is. amount is the difference between two numbers,
// or else a count of values. share is how many whole values that makes.
func measure(c migrate.Change) (amount, share float64) {
	old, isNumber := number(c.Old)
	if !isNumber {
		count := 1.0
		if isEmpty(c.Old) && c.Lossy {
			return 0, 1 // A card's example should be a save that held something.
		}
		if kind := value.Value(c.Old).Kind(); kind == shape.List || kind == shape.Map {
			count = float64(max(c.Old.Len(), 1))
		}
		return count, count
	}
	now, _ := number(c.New)
	amount = math.Abs(now - old)
	if amount >= math.Abs(old) {
		return amount, 1
	}
	return amount, amount / math.Abs(old)
}

// numbers describes the numbers that one cause changes.
type numbers struct {
	before, after spread
	// top and bottom are the values that end highest and lowest. bottom has them negated.
	top, bottom pile
}

func (n *numbers) add(s *save, c migrate.Change) {
	if c.Kind != migrate.Computed && c.Kind != migrate.Reset && !c.Lossy {
		return
	}
	old, oldIsNumber := number(c.Old)
	now, newIsNumber := number(c.New)
	if oldIsNumber {
		n.before.add(old)
	}
	if newIsNumber {
		n.after.add(now)
	}
	if oldIsNumber && newIsNumber && c.Kind == migrate.Computed {
		n.top.add(s, old, now)
		n.bottom.add(s, -old, -now)
	}
}

// limits has a sentence for a cap or a floor that the numbers pile up at.
func (n *numbers) limits() []string {
	var found []string
	if n.isLimit(n.top) {
		found = append(found, fmt.Sprintf("%s of these saves hit a cap of %s.", figure(float64(n.top.saves)), figure(n.top.at)))
	}
	if n.isLimit(n.bottom) {
		found = append(found, fmt.Sprintf("%s of these saves hit a floor of %s.", figure(float64(n.bottom.saves)), figure(-n.bottom.at)))
	}
	return found
}

// isLimit tells a cap from a number that is merely the highest: the pile came from
// a wider range of old numbers than rounding would gather.
func (n *numbers) isLimit(p pile) bool {
	if p.saves < 2 {
		return false
	}
	if n.after.most == n.after.least {
		return p.oldLeast > p.at // all that changed came down to it
	}
	rounding := 0.0
	if !n.after.fractions {
		rounding = 2 * (n.before.most - n.before.least) / (n.after.most - n.after.least)
	}
	return p.oldMost-p.oldLeast > rounding
}

// pile is the saves in which a number ends at its highest.
type pile struct {
	at, oldLeast, oldMost float64
	saves                 int
	lastSave              *save
}

func (p *pile) add(s *save, old, now float64) {
	if p.saves == 0 || now > p.at {
		*p = pile{at: now, oldLeast: old, oldMost: old}
	}
	if now != p.at {
		return
	}
	if p.lastSave != s {
		p.saves++
		p.lastSave = s
	}
	p.oldLeast = min(p.oldLeast, old)
	p.oldMost = max(p.oldMost, old)
}
