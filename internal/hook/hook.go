// Package hook lets the library's packages reach what their siblings do not
// export. Each variable is set by the init function of the package that it names.
package hook

import (
	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Signature is all that a load reads of an unchanged variable. It is kept small
// so that all of them stay in the processor's cache.
type Signature struct {
	Name string
	Type coerce.Type
}

// Sorted returns the variables of a *decl.Set in the byte order of their names.
// A snapshot has the same order, so the two can be walked together. The caller
// must not change the result.
var Sorted func(decls any) []Signature

// Steps is the Steps method of a *decl.Set, without the copy. It returns a []decl.Step,
// which the caller must not change.
var Steps func(decls any) any

// Declare is decl.New for a *decl.Set that no user sees, which cannot be written as JSON.
var Declare func(spec any) (any, error)

// StoreValues reads a store's live values, and keeps neither the store nor its
// listeners reachable.
type StoreValues struct {
	// Snapshot is the store's method of that name.
	Snapshot func() snapshot.Snapshot
	// Assigned returns, in no order, the variables that have been written since New,
	// Resume or Restart, even with the same value. A key that Get created is not one.
	Assigned func() []snapshot.Variable
}

// ValuesOf returns the values of a *store.Store.
var ValuesOf func(store any) StoreValues

// ReconcileTrustingIDs is migrate.Reconcile, and returns its Report. For a save of today's
// version it does not look for ids that a table has lost, which the binder finds for free.
var ReconcileTrustingIDs func(snap snapshot.Snapshot, decls any) (snapshot.Snapshot, any, error)

// ImportLegacy is foreign.Import for JSON from before Carryover, and returns its notes.
var ImportLegacy func(data []byte, decls any, version int) (snapshot.Snapshot, any, error)

// Keeper returns the convert.Keeper of a *decl.Set that has an Unknown, or else nil.
var Keeper func(decls any) any
