package markup

import (
	"errors"
	"fmt"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/store"
)

func (r *Reveal) set(tag part) error {
	var err error
	if r.passage {
		// The name and the surface are checked before the value, so none is computed.
		err = r.game.On(store.Passage).Set(tag.target, nil)
	} else if v, evalErr := tag.args[0].EvalAny(r.lookup); evalErr != nil {
		return r.explain(tag.args[0], evalErr)
	} else {
		err = r.game.Set(tag.target, v)
	}
	if err != nil {
		return errorAt(r.src, tag.at, err)
	}
	return nil
}

func (r *Reveal) print(tag part) (string, error) {
	var out strings.Builder
	for _, arg := range tag.args {
		v, err := arg.Eval(r.lookup)
		if err != nil {
			return "", r.explain(arg, err)
		}
		text := display(v)
		if err := limit.CheckSize(int64(r.shown.Len()) + int64(out.Len()) + int64(len(text))); err != nil {
			return "", errorAt(r.src, tag.at, fmt.Errorf("what is printed is %w", err))
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

func (r *Reveal) lookup(name string) (coerce.Value, bool) {
	if !r.passage {
		return r.game.Lookup(name)
	}
	v, err := r.game.On(store.Passage).Get(name)
	return v, err == nil
}

// explain places a formula's error, and words a missing name as the door that
// was asked for it does.
func (r *Reveal) explain(arg argument, err error) error {
	missing, ok := errors.AsType[*formula.MissingError](err)
	switch {
	case !ok:
		return formulaError(r.src, arg.at, err)
	case r.passage:
		_, err = r.game.On(store.Passage).Get(missing.Name)
	default:
		err = fmt.Errorf("%w %q", ErrUnset, missing.Name)
	}
	return errorAt(r.src, arg.at+missing.Offset, err)
}

// display writes a value for a player: no quotes, no brackets and no ".0".
func display(v coerce.Value) string {
	switch v.Type() {
	case coerce.String:
		return v.Any().(string)
	case coerce.Int, coerce.Float, coerce.Bool:
		if v.Any() == 0.0 { // -0.0 too
			return "0"
		}
		return strings.TrimSuffix(v.String(), ".0")
	}
	parts := make([]string, 0, v.Len())
	for key, e := range v.Elements() {
		if v.Type().IsMap() {
			key += ": "
		}
		parts = append(parts, key+display(e))
	}
	return strings.Join(parts, ", ")
}
