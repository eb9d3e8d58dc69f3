package foreign

import (
	"slices"
	"sort"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/formula"
)

// declared takes shapes from declarations, seen from a save that may still
// have steps to run.
type declared struct {
	decls *decl.Set
	steps []pendingStep
}

type pendingStep struct {
	renames map[string]string
	uses    map[string]bool // read, set or dropped
}

func newDeclared(decls *decl.Set, version int) declared {
	d := declared{decls: decls}
	for _, step := range decls.Steps() {
		if step.Version <= version {
			continue
		}
		p := pendingStep{map[string]string{}, map[string]bool{}}
		for _, r := range step.Rename {
			p.renames[r.From] = r.To
		}
		used := step.Drop
		for _, a := range step.Set {
			used = append(append(used, a.Name), slices.Concat((*formula.Formula)(a.Formula).Inputs())...)
		}
		for _, name := range used {
			p.uses[name] = true
		}
		d.steps = append(d.steps, p)
	}
	return d
}

// follow returns the type that a saved name is declared with after its renames.
// If a step uses it on the way, it is one variable whose type is unknown.
func (d declared) follow(name string) (t coerce.Type, used bool) {
	for _, step := range d.steps {
		if to, ok := step.renames[name]; ok {
			name = to
		}
		if step.uses[name] {
			return 0, true
		}
	}
	v, _ := d.decls.Lookup(name)
	return v.Type, false
}

func (d declared) typeOf(name string) coerce.Type {
	t, _ := d.follow(name)
	return t
}

func (d declared) isMap(path string) bool {
	t, used := d.follow(path)
	return used || t.IsMap()
}

func (d declared) isList(path string, empty bool) bool {
	switch t, used := d.follow(path); {
	case used || t.IsList():
		return true
	case !empty:
		return d.typeOf(path+".0") == 0
	default:
		return t == 0 && !hasChildren(path, d.decls.Len(), func(i int) string {
			name, _ := d.decls.Sorted(i)
			return name
		})
	}
}

// hasChildren reports whether any of n sorted names lies under path.
func hasChildren(path string, n int, name func(int) string) bool {
	prefix := path + "."
	i := sort.Search(n, func(i int) bool { return name(i) >= prefix })
	return i < n && strings.HasPrefix(name(i), prefix)
}
