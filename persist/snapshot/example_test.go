package snapshot_test

import (
	"fmt"
	"log"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func Example() {
	gold, _ := coerce.Of(300)
	snap, err := snapshot.New("lantern", 1, map[string]coerce.Value{"gold": gold})
	if err != nil {
		log.Fatal(err)
	}
	data, err := snap.WithLabel("place", "Marsh").MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}

	// A load menu needs only the header.
	header, err := snapshot.ReadHeader(data)
	fmt.Println(header.Labels, err)

	var loaded snapshot.Snapshot
	if err := loaded.UnmarshalBinary(data); err != nil {
		log.Fatal(err)
	}
	fmt.Println(loaded.Get("gold"))
	// Output:
	// map[place:Marsh] <nil>
	// 300 true
}
