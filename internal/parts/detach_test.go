package parts

import (
	"reflect"
	"testing"
)

type room struct {
	Rows   [][]int
	Chests map[string][]string
	Rooms  []room
	Guard  *int
	cache  []int
}

func TestDetachCopiesSlicesAndMapsAtAnyDepth(t *testing.T) {
	build := func() *room {
		return &room{Rows: [][]int{{1}, {}, nil}, Rooms: []room{{Chests: map[string][]string{"oak": {"key"}}}}}
	}
	original := build()
	copied := Detach(original)
	original.Rows[0][0] = 2
	original.Rooms[0].Chests["oak"][0] = "dust"
	original.Rooms[0].Chests["elm"] = nil
	if !reflect.DeepEqual(copied, build()) {
		t.Errorf("the copy changed with the original: %+v", copied)
	}
}

func TestDetachLeavesWhatItCannotCopy(t *testing.T) {
	shared := map[string][]string{}
	ring := make([]room, 1)
	ring[0].Rooms = ring
	for name, part := range map[string]*room{
		"a pointer":                 {Guard: new(1)},
		"an unexported slice":       {cache: []int{1}},
		"a map in two places":       {Chests: shared, Rooms: []room{{Chests: shared}}},
		"a slice that holds itself": {Rooms: ring},
	} {
		if Detach(part) != part {
			t.Errorf("a part with %s was copied", name)
		}
	}
}
