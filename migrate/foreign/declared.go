package foreign

import (
	"slices"
	"sort"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/migrate/internal/steps"
)

// declared takes shapes from declarations, seen from a save that may still
// have steps to run.
type declared struct {
	decls   *decl.Set
	steps   []decl.Step
	version int
	named   []string // by those steps, in order
	all     bool     // they may touch any name
	fates   map[string]fate
}

// fate is what becomes of a saved name.
type fate struct {
	typ    coerce.Type // that it is declared with after its renames, unless it is used
	used   bool        // a step reads, sets or drops it
	opened bool        // a step looks inside it
}

func newDeclared(decls *decl.Set, version int) *declared {
	names, all := steps.Names(steps.Of(decls), version)
	return &declared{decls, steps.Of(decls), version, sorts.Keys(names), all, map[string]fate{}}
}

func (d *declared) follow(name string) fate {
	if _, named := slices.BinarySearch(d.named, name); !named && !d.all {
		v, _ := d.decls.Lookup(name)
		return fate{typ: importedAs(v)}
	}
	f, known := d.fates[name]
	if !known {
		var final string
		final, f.used, f.opened = steps.Fate(d.steps, d.version, name)
		if v, _ := d.decls.Lookup(final); !f.used || v.Type == coerce.Other {
			f.typ = importedAs(v)
		}
		d.fates[name] = f
	}
	return f
}

// importedAs is Other for a type that reads JSON by a method of its own, which must get it whole.
func importedAs(v decl.Variable) coerce.Type {
	if s := shape.Ref(v.Definition).Shape(); s != nil && s.Reviews&shape.ReviewUnmarshalers != 0 {
		return coerce.Other
	}
	return v.Type
}

func (d *declared) isWhole(path string, n *jsonfile.Node) bool {
	f := d.follow(path)
	if f.typ == coerce.Other {
		return true
	}
	if path == topList && hasIndexes(d.decls.Len(), d.name) && !f.used && !f.opened {
		return false
	}
	wanted := !isScalar(n) && f.opened || !allScalars(n) && (f.used || f.typ.IsList())
	return wanted && !d.hasChildren(path) && !hasChildren(path, len(d.named), func(i int) string { return d.named[i] })
}

func (d *declared) typeOf(name string) coerce.Type {
	return d.follow(name).typ
}

func (d *declared) isMap(path string) bool {
	f := d.follow(path)
	return f.used || f.typ.IsMap()
}

func (d *declared) isList(path string, empty bool) bool {
	switch f := d.follow(path); {
	case f.used || f.typ.IsList():
		return true
	case !empty:
		return d.typeOf(path+".0") == 0
	default:
		return f.typ == 0 && !d.hasChildren(path)
	}
}

func (d *declared) hasChildren(path string) bool { return hasChildren(path, d.decls.Len(), d.name) }

func (d *declared) name(i int) string { return hook.Sorted(d.decls)[i].Name }

// hasIndexes reports whether any of n sorted names begins with a digit, as those
// do that come from the elements of a save that is one array.
func hasIndexes(n int, name func(int) string) bool {
	i := sort.Search(n, func(i int) bool { return name(i) >= "0" })
	return i < n && name(i)[0] <= '9'
}

// hasChildren reports whether any of n sorted names lies under path.
func hasChildren(path string, n int, name func(int) string) bool {
	prefix := path + "."
	i := sort.Search(n, func(i int) bool { return name(i) >= prefix })
	return i < n && strings.HasPrefix(name(i), prefix)
}
