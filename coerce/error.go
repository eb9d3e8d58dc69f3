package coerce

import "cmp"

// Error is a refusal: the value is not of the type and cannot become one
// without loss.
type Error struct {
	// Name is the variable that was written, if there is one.
	Name string
	// Type is the type that was wanted. It is zero when [Of] found none.
	Type Type
	// Wanted names it, as in "a list<Hero>", where Type says too little.
	Wanted string
	// Value describes what was refused: 3.5, "sword", a list, an object, nothing.
	Value string
	// Detail says more where Value does not show the cause, such as which
	// element did not fit. It may be empty.
	Detail string
}

// Error returns, for a named variable, exactly this sentence and no Detail:
//
//	gold holds an int, and 3.5 is not one
func (e *Error) Error() string {
	var sentence string
	wanted := cmp.Or(e.Wanted, e.Type.withArticle())
	switch {
	case e.Name != "" && e.Type != 0:
		return e.Name + " holds " + wanted + ", and " + e.Value + " is not one"
	case e.Name != "":
		sentence = e.Name + " cannot hold " + e.Value
	case e.Type != 0:
		sentence = e.Value + " is not " + wanted
	default:
		sentence = "no variable can hold " + e.Value
	}
	if e.Detail != "" {
		sentence += ": " + e.Detail
	}
	return sentence
}
