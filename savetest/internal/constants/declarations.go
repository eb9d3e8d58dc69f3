package constants

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"
)

// declarations reads the constants that a file declares outside its functions.
func (r *reader) declarations(file *ast.File) {
	for _, d := range file.Decls {
		if block, ok := d.(*ast.GenDecl); ok && block.Tok == token.CONST {
			r.block(block, file.Name.Name)
		}
	}
}

// block leaves out the constants that a harmless update may change: a count at the
// end of a list, a limit or a default, and another name for some of the members.
func (r *reader) block(block *ast.GenDecl, pkg string) {
	untyped := &List{Package: pkg}
	var values []ast.Expr // a constant with none repeats those before it
	for i, spec := range block.Specs {
		spec := spec.(*ast.ValueSpec)
		if spec.Values != nil {
			values = spec.Values
		}
		for j, name := range spec.Names {
			c, ok := r.info.Defs[name].(*types.Const)
			if !ok || name.Name == "_" || c.Val().Kind() != constant.Int {
				continue
			}
			counts := mentions(values[j], isIota)
			list := untyped
			if named, ok := types.Unalias(c.Type()).(*types.Named); ok {
				// A game's own time.Duration or key code is a setting, and no member of that type.
				if named.Obj().Pkg() != c.Pkg() && !r.own[named.Obj().Pkg().Path()] {
					continue
				}
				list = r.listOf(named, pkg)
			} else if !counts {
				continue
			}
			r.lists[qualified(c)] = list
			if counts && endsRun(block.Specs[i+1:]) && isCount(name.Name, list.Type) {
				continue
			}
			if !counts && (isSetting(name.Name) || isCount(name.Name, list.Type) || r.isAlias(values[j], list)) {
				continue
			}
			list.usesIota = list.usesIota || counts
			list.Flags = list.Flags || counts && mentions(values[j], isShift)
			list.Members = append(list.Members, Member{name.Name, bitsOf(c.Val())})
		}
	}
}

func (r *reader) listOf(named *types.Named, pkg string) *List {
	key := qualified(named.Obj())
	if r.types[key] == nil {
		r.types[key] = &List{Type: named.Obj().Name(), Package: pkg}
	}
	return r.types[key]
}

// bitsOf wraps a large unsigned number, as a stored value does.
func bitsOf(v constant.Value) int64 {
	if n, exact := constant.Int64Val(v); exact {
		return n
	}
	n, _ := constant.Uint64Val(v)
	return int64(n)
}

func mentions(e ast.Expr, matches func(ast.Node) bool) bool {
	return slices.ContainsFunc(slices.Collect(ast.Preorder(e)), matches)
}

func isIota(n ast.Node) bool {
	name, ok := n.(*ast.Ident)
	return ok && name.Name == "iota"
}

// endsRun reports whether the constants that follow one do not go on counting.
func endsRun(rest []ast.Spec) bool { return len(rest) == 0 || rest[0].(*ast.ValueSpec).Values != nil }

func isShift(n ast.Node) bool {
	binary, ok := n.(*ast.BinaryExpr)
	return ok && binary.Op == token.SHL
}

// isAlias reports whether e is one member of the list, or several joined with |.
func (r *reader) isAlias(e ast.Expr, list *List) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		c, ok := r.info.Uses[e].(*types.Const)
		return ok && r.lists[qualified(c)] == list
	case *ast.BinaryExpr:
		return e.Op == token.OR && r.isAlias(e.X, list) && r.isAlias(e.Y, list)
	}
	return false
}

// isCount reports whether a name such as numKinds, KindCount or maxKind counts the
// constants before it. MaxPotion, of the type Kind, does not.
func isCount(name, typeName string) bool {
	all := words(name)
	if len(all) == 0 {
		return true
	}
	first, last := all[0], all[len(all)-1]
	if slices.Contains([]string{"n", "num", "number", "count", "total"}, first) ||
		slices.Contains([]string{"n", "num", "count", "total", "max", "last", "end", "len", "size", "limit", "sentinel"}, last) {
		return true
	}
	namesType := strings.Contains(strings.ToLower(typeName), strings.TrimSuffix(last, "s")) || strings.HasSuffix(last, "s")
	return slices.Contains([]string{"max", "last", "end"}, first) && namesType
}

// isSetting reports whether a name such as MaxLevel is a number that gets tuned.
func isSetting(name string) bool {
	return slices.ContainsFunc(words(name), func(word string) bool {
		return slices.Contains([]string{"max", "min", "default", "start", "starting", "initial", "base", "cap", "cost", "price", "per"}, word)
	})
}

// words splits a Go name, in lower case.
func words(name string) []string {
	var spaced strings.Builder
	runes := []rune(strings.ReplaceAll(name, "_", " "))
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && (unicode.IsLower(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.Fields(spaced.String())
}
