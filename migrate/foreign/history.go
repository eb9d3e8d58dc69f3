package foreign

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// exportedHistory is a save's history in an export. A digest is hexadecimal text,
// since not every reader of JSON has 64 bits for a number.
type exportedHistory struct {
	Since   int            `json:"since"`
	Began   bool           `json:"began"`
	Digests map[int]string `json:"digests"`
}

func exportHistory(snap snapshot.Snapshot) *exportedHistory {
	record := history.Of(snap)
	if record == nil {
		return nil
	}
	out := &exportedHistory{record.Since, record.Began, map[int]string{}}
	for _, d := range record.Digests {
		out.Digests[d.Version] = fmt.Sprintf("%016x", d.Sum)
	}
	return out
}

func readHistory(snap *snapshot.Snapshot, n *jsonfile.Node) error {
	if len(n.Items) == 0 {
		return nil
	}
	since, began, digests := member(n, "since"), member(n, "began"), member(n, "digests")
	if since == nil || began == nil || digests == nil || len(n.Items) != 3 || began.Kind != jsonfile.Bool || digests.Kind != jsonfile.Object {
		return faultAt(n, `"history" has the number "since", the bool "began" and the object "digests"`)
	}
	record := &history.Record{Began: began.Text == "true"}
	record.Since, _ = since.Int() // Check refuses a 0.
	for _, item := range digests.Items {
		version, err := strconv.Atoi(item.Key)
		sum, err2 := strconv.ParseUint(item.Text, 16, 64)
		if err != nil || err2 != nil {
			return faultAt(&item, "a digest has a version for its key, and 16 hexadecimal digits")
		}
		record.Digests = append(record.Digests, history.Digest{Version: version, Sum: sum})
	}
	slices.SortFunc(record.Digests, func(a, b history.Digest) int { return cmp.Compare(a.Version, b.Version) })
	if err := record.Check(snap.Version()); err != nil {
		return faultAt(n, `%v; if the version is as meant, remove "history"`, err)
	}
	history.Set(snap, record)
	return nil
}
