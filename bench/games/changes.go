package games

import "reflect"

// LaterArmy is Army after an update that adds Level to every item, drops
// Wear, and makes Count a float.
type LaterArmy struct {
	Tick  int
	Units []struct {
		ID       int
		Name     string
		HP       int
		Alive    bool
		Position Position
		Items    []struct {
			ID    string
			Count float64
			Level int
		}
	}
}

// Ticker returns a function that changes a game, since saving the same bytes again
// would cost Carryover nothing.
func Ticker(game any) func() {
	field := reflect.ValueOf(game).Elem().FieldByName("Tick")
	return func() { field.SetInt(field.Int() + 1) }
}
