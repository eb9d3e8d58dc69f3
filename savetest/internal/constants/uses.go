package constants

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// visit notes where a field meets constants. That is the only way to learn that a
// plain int holds untyped constants, or that an array is indexed by an enum.
func (r *reader) visit(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.IndexExpr:
		r.noteIndex(n.X, r.listIn(n.Index))
	case *ast.BinaryExpr:
		if r.info.Types[n].Value == nil {
			r.noteArithmetic(n.Op, n)
		}
		if n.Op == token.EQL || n.Op == token.NEQ || n.Op == token.AND {
			r.noteValue(n.X, n.Y)
			r.noteValue(n.Y, n.X)
		}
	case *ast.AssignStmt:
		r.noteArithmetic(n.Tok, n.Lhs[0])
		if len(n.Lhs) == len(n.Rhs) && (n.Tok == token.ASSIGN || n.Tok == token.OR_ASSIGN) {
			for i := range n.Lhs {
				r.noteValue(n.Lhs[i], n.Rhs[i])
			}
		}
	case *ast.SwitchStmt:
		for _, clause := range n.Body.List {
			for _, e := range clause.(*ast.CaseClause).List {
				r.noteValue(n.Tag, e)
			}
		}
	case *ast.CompositeLit:
		r.noteLiteral(n)
	case *ast.TypeSpec:
		r.noteType(n)
	}
	return true
}

// note keeps the first constants that are seen with a use.
func (r *reader) note(u Use, list *List) {
	if list != nil && r.uses[u] == nil {
		r.uses[u] = list
	}
}

func (r *reader) noteArithmetic(op token.Token, result ast.Expr) {
	switch op {
	case token.ADD, token.SUB, token.MUL, token.QUO, token.ADD_ASSIGN, token.SUB_ASSIGN, token.MUL_ASSIGN, token.QUO_ASSIGN:
		if list := r.listIn(result); list != nil {
			list.isSummed = true
		}
	}
}

func (r *reader) noteValue(holder, held ast.Expr) {
	if u, ok := r.useOf(holder); ok {
		r.note(u, r.listIn(held))
	}
}

func (r *reader) noteIndex(indexed ast.Expr, list *List) {
	if u, ok := r.useOf(indexed); ok {
		u.index = true
		r.note(u, list)
	}
	if named, ok := pointee(r.info.TypeOf(indexed)).(*types.Named); ok {
		r.note(Use{owner: qualified(named.Obj()), index: true}, list)
	}
}

func (r *reader) noteLiteral(literal *ast.CompositeLit) {
	owner := pointee(r.info.TypeOf(literal))
	fields, ok := owner.Underlying().(*types.Struct)
	if !ok {
		return
	}
	for i, e := range literal.Elts {
		field := fields.Field(i).Name()
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			field, e = pair.Key.(*ast.Ident).Name, pair.Value
		}
		r.note(Use{owner: ownerName(owner), field: field}, r.listIn(e))
	}
}

// noteType takes an array whose length is the count of a list as indexed by it.
func (r *reader) noteType(spec *ast.TypeSpec) {
	lengths := func(u Use, t ast.Expr) {
		u.index = true
		for array, ok := t.(*ast.ArrayType); ok; array, ok = array.Elt.(*ast.ArrayType) {
			r.note(u, r.listIn(array.Len))
			u.depth++
		}
	}
	owner := qualified(r.info.Defs[spec.Name])
	lengths(Use{owner: owner}, spec.Type)
	if fields, ok := spec.Type.(*ast.StructType); ok {
		for _, field := range fields.Fields.List {
			for _, name := range field.Names {
				lengths(Use{owner: owner, field: name.Name}, field.Type)
			}
		}
	}
}

// bare removes parentheses, dereferences and conversions.
func (r *reader) bare(e ast.Expr) ast.Expr {
	switch e := ast.Unparen(e).(type) {
	case *ast.StarExpr:
		return r.bare(e.X)
	case *ast.CallExpr:
		if r.info.Types[e.Fun].IsType() {
			return r.bare(e.Args[0])
		}
	}
	return ast.Unparen(e)
}

// listIn returns the list that e is a constant of, or has the type of.
func (r *reader) listIn(e ast.Expr) *List {
	if e == nil {
		return nil
	}
	e = r.bare(e)
	name, _ := e.(*ast.Ident)
	if selector, ok := e.(*ast.SelectorExpr); ok {
		name = selector.Sel
	}
	if c, ok := r.info.Uses[name].(*types.Const); ok {
		return r.lists[qualified(c)]
	}
	if named, ok := types.Unalias(r.info.TypeOf(e)).(*types.Named); ok {
		return r.types[qualified(named.Obj())]
	}
	return nil
}

// useOf returns the field that e is, or is an element of.
func (r *reader) useOf(e ast.Expr) (Use, bool) {
	switch e := r.bare(e).(type) {
	case *ast.IndexExpr:
		u, ok := r.useOf(e.X)
		u.depth++
		return u, ok
	case *ast.SelectorExpr:
		selection := r.info.Selections[e]
		if selection == nil || selection.Kind() != types.FieldVal {
			break
		}
		owner, route := pointee(selection.Recv()), selection.Index()
		for _, embedded := range route[:len(route)-1] {
			owner = pointee(owner.Underlying().(*types.Struct).Field(embedded).Type())
		}
		return Use{owner: ownerName(owner), field: e.Sel.Name}, true
	}
	return Use{}, false
}

func pointee(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return types.Unalias(t)
}

// ownerName names a struct as [Field] does: by its fields, if it has no name.
func ownerName(t types.Type) string {
	var names []string
	switch t := t.(type) {
	case *types.Named:
		return qualified(t.Obj())
	case *types.Struct:
		for field := range t.Fields() {
			names = append(names, field.Name())
		}
	}
	return strings.Join(names, " ")
}
