package formula

import (
	"errors"
	"strings"

	"github.com/carryover-go/carryover/coerce"
)

// evaluation is the state of one run of a formula.
type evaluation struct {
	get       func(string) (coerce.Value, bool)
	scope     Scope // in place of get
	variables []variable
	keepAll   bool
	// overtime is work that counts for a whole save, but not against maxSteps.
	overtime int64
	steps    int64
	current  cursor
	call     call // of the function that is running; it is here to spare an allocation

	discarded []Discarded
}

type variable struct {
	asked bool
	value any // nil if it holds nothing
}

// absence is a missing variable, key or index: the errors that ?? catches.
// Its text is made only if nothing does.
type absence struct {
	at       int
	variable string
	inMap    bool
	format   string // with one %s, for what
	what     any
}

func (a *absence) Error() string { return a.public().Error() }

func (a *absence) public() error {
	if a.variable != "" {
		return &MissingError{Name: a.variable, Offset: a.at, InMap: a.inMap}
	}
	return errorAt(a.at, a.format, a.what)
}

func (e *evaluation) eval(n *node) (any, error) {
	if err := e.spend(n, 1); err != nil {
		return nil, err
	}
	return n.run(e, n)
}

func (e *evaluation) spend(n *node, steps int64) error {
	if e.steps += steps; e.steps > maxSteps {
		return errorAt(n.at, tooMuchRun)
	}
	return nil
}

func (e *evaluation) constant(n *node) (any, error) { return n.value, nil }

func (e *evaluation) read(n *node) (any, error) {
	v, name := &e.variables[n.slot], n.value.(string)
	if !v.asked {
		v.asked = true
		if e.scope != nil {
			v.value = e.scope.Field(n.where, name)
		} else if stored, ok := e.get(name); ok {
			if err := e.spend(n, int64(stored.Len())); err != nil {
				return nil, err
			}
			v.value = load(stored)
		}
	}
	if v.value == nil {
		return nil, &absence{at: n.at, variable: name}
	}
	return usable(v.value)
}

// apply runs a function or operator. It pays for the size of what goes in and
// comes out, which bounds both time and memory.
func (e *evaluation) apply(n *node) (any, error) {
	fn, c := n.fn, call{op: n.op}
	if fn.repeats {
		c.all = make([]any, 0, min(len(n.args), 4)) // grown only as it is paid for
	}
	for i, arg := range n.args {
		v, err := e.eval(arg)
		if err != nil {
			return nil, err
		}
		kind := kindOf(v)
		if want := fn.param(i); kind&want == 0 {
			return nil, n.wrongArgument(want, v)
		}
		if fn.repeats {
			c.all = append(c.all, v)
		} else {
			c.args[i] = bare(v)
		}
		if kind&fn.peeks != 0 {
			continue
		}
		cost := sizeOf(v)
		if i == 1 && n.op == "in" {
			if indexed, work := c.collection(1).indexFor(c.args[0]); indexed {
				cost = work
			}
		}
		if err := e.spend(n, cost); err != nil {
			return nil, err
		}
	}
	if n.op == "float" && slowToParse(c.text(0)) {
		if e.overtime += slowFloatWork; e.overtime > baseWork {
			return nil, errorAt(n.at, "the formula reads too many long numbers from text")
		}
	}
	e.call = c
	result, err := fn.call(&e.call)
	if err != nil {
		return nil, n.locate(err)
	}
	e.collect(result)
	result, err = usable(result)
	if err != nil {
		return nil, err
	}
	return result, e.spend(n, sizeOf(result))
}

// slowFloatWork is what the hardest text takes to become a float, in steps.
const slowFloatWork = 400

func slowToParse(text string) bool { return len(text) > 20 || strings.ContainsAny(text, "eE") }

// locate gives n's position to an error of n's own function.
func (n *node) locate(err error) error {
	if absent, ok := errors.AsType[*absence](err); ok {
		absent.at = n.at
		return absent
	}
	return &Error{Offset: n.at, Msg: err.Error(), Mismatch: isMismatch(err)}
}

func (e *evaluation) callHost(n *node, host Func) (any, error) {
	args := make([]any, len(n.args))
	for i, arg := range n.args {
		v, err := e.sized(arg)
		if err != nil {
			return nil, err
		}
		args[i] = export(v)
	}
	result, err := host.Call(args)
	if err != nil {
		return nil, err
	}
	clear(e.variables) // the host may have written one
	return load(result), e.spend(n, int64(result.Len()))
}

// sized evaluates n and pays for the size of the result.
func (e *evaluation) sized(n *node) (any, error) {
	v, err := e.eval(n)
	if err != nil {
		return nil, err
	}
	return v, e.spend(n, sizeOf(v))
}

// condition evaluates n for the operator or function called user.
func (e *evaluation) condition(user string, n *node) (bool, error) {
	v, err := e.eval(n)
	truth, ok := v.(bool)
	if err == nil && !ok {
		err = n.locate(mismatch("%s needs a bool, not %s", verbatim(user), v))
	}
	return truth, err
}

func (e *evaluation) choose(n *node) (any, error) {
	truth, err := e.condition(n.op, n.args[0])
	if err != nil {
		return nil, err
	}
	chosen := 2
	if truth {
		chosen = 1
	}
	return e.eval(n.args[chosen])
}

// logic is "and" and "or".
func (e *evaluation) logic(n *node) (any, error) {
	decisive := n.op == "or"
	for _, arg := range n.args {
		if truth, err := e.condition(n.op, arg); err != nil || truth == decisive {
			return truth, err
		}
	}
	return !decisive, nil
}

// fallBack is ??.
func (e *evaluation) fallBack(n *node) (v any, err error) {
	for _, arg := range n.args {
		v, err = e.eval(arg)
		if _, absent := errors.AsType[*absence](err); !absent && (err != nil || v != nil) {
			break
		}
	}
	return v, err
}
