package formula

import (
	"errors"
	"fmt"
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
	return &Error{Offset: a.at, Msg: fmt.Sprintf(a.format, describe(a.what))}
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
	args := make([]any, 0, min(len(n.args), 4)) // grown only as it is paid for
	for i, arg := range n.args {
		v, err := e.eval(arg)
		if err != nil {
			return nil, err
		}
		if err := n.checkArgument(i, v); err != nil {
			return nil, err
		}
		if n.op != opList && n.op != opMap {
			v = bare(v)
		}
		args = append(args, v)
		if err := e.spend(n, n.costOfLast(args)); err != nil {
			return nil, err
		}
	}
	if n.op == "float" && slowToParse(args[0]) {
		if e.overtime += slowFloatWork; e.overtime > baseWork {
			return nil, errorAt(n.at, "the formula reads too many long numbers from text")
		}
	}
	result, err := n.fn.call(args)
	if err != nil {
		return nil, n.locate(err)
	}
	e.collect(result)
	if result, err = usable(result); err != nil {
		return nil, err
	}
	return result, e.spend(n, sizeOf(result))
}

// costOfLast is the work that n's function takes for the last of its arguments so far.
func (n *node) costOfLast(args []any) int64 {
	v := args[len(args)-1]
	if kindOf(v)&n.fn.peeks != 0 {
		return 0
	}
	if n.op == "in" && len(args) == 2 {
		if indexed, work := v.(*collection).indexFor(args[0]); indexed {
			return work
		}
	}
	return sizeOf(v)
}

// slowFloatWork is what the hardest text takes to become a float, in steps.
const slowFloatWork = 400

func slowToParse(v any) bool {
	text, _ := v.(string)
	return len(text) > 20 || strings.ContainsAny(text, "eE")
}

// locate gives n's position to an error of n's own function.
func (n *node) locate(err error) error {
	if absent, ok := errors.AsType[*absence](err); ok {
		absent.at = n.at
		return absent
	}
	_, wrongType := errors.AsType[mismatch](err)
	return &Error{Offset: n.at, Msg: err.Error(), Mismatch: wrongType}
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
		err = n.locate(mismatchf("%s needs a bool, not %s", user, describe(v)))
	}
	return truth, err
}

func (e *evaluation) choose(n *node) (any, error) {
	switch truth, err := e.condition(n.op, n.args[0]); {
	case err != nil:
		return nil, err
	case truth:
		return e.eval(n.args[1])
	}
	return e.eval(n.args[2])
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
func (e *evaluation) fallBack(n *node) (any, error) {
	last := len(n.args) - 1
	for _, arg := range n.args[:last] {
		v, err := e.eval(arg)
		if _, absent := errors.AsType[*absence](err); !absent && (err != nil || v != nil) {
			return v, err
		}
	}
	return e.eval(n.args[last])
}
