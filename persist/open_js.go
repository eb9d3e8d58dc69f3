package persist

import "github.com/carryover-go/carryover/persist/internal/indexeddb"

func (f *File) openPath(name string) error {
	db, err := indexeddb.Open(name, !f.options.ReadOnly && !f.options.MustExist)
	if err == nil {
		f.attach(db)
	}
	return err
}
