package persist

import "github.com/carryover-go/carryover/persist/internal/indexeddb"

func openPath(name string, o Options) (b Backend, _ Recovery, err error) {
	b, err = indexeddb.Open(name, !o.ReadOnly && !o.MustExist)
	return b, Recovery{}, err
}
