// Package hook lets the library's packages reach what their siblings do not
// export. Each variable is set by the init function of the package that it names.
package hook

import "github.com/carryover-go/carryover/coerce"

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
