package persist

import "github.com/carryover-go/carryover/persist/internal/indexeddb"

func openPath(name string, o Options) (b Backend, repaired bool, err error) {
	b, err = indexeddb.Open(name, !o.ReadOnly && !o.MustExist)
	return b, false, err
}
