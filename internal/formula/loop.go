package formula

// cursor is the element that the innermost running body is looking at.
type cursor struct {
	over  *collection
	index int
	// onKeys makes # the key, as in mapKeys.
	onKeys bool
}

// element reads #, #key, #value or #index.
func (e *evaluation) element(n *node) (any, error) {
	switch c := e.current; {
	case n.op == "#index":
		return int64(c.index), nil
	case n.op == "#value", n.op == "#" && !c.onKeys:
		return usable(c.over.items[c.index])
	case !c.over.isMap:
		return nil, errorAt(n.at, "a list has no #key; its elements have an #index")
	default:
		return c.over.keys[c.index], nil
	}
}

// loop runs a function whose second argument is a body.
func (e *evaluation) loop(n *node) (any, error) {
	over, err := e.sized(n.args[0])
	if err != nil {
		return nil, err
	}
	if want := n.fn.params[0]; kindOf(over)&want == 0 {
		return nil, n.wrongArgument(want, over)
	}
	outer := e.current
	e.current = cursor{over: over.(*collection), onKeys: n.op == "mapKeys"}
	result, err := n.fn.loop(e, n, e.current.over)
	e.current = outer
	e.collect(result)
	return result, err
}

// transform is map, mapKeys, toMap and groupBy, which first run the body on every element.
func transform(e *evaluation, n *node, over *collection) (out any, err error) {
	results := make([]any, len(over.items))
	for i := range results {
		e.current.index = i
		results[i], err = e.sized(n.args[1])
		if err != nil {
			return nil, err
		}
	}
	var rule string
	if len(n.args) == 3 {
		rule, _ = n.args[2].value.(string)
	}
	switch n.op {
	case "mapKeys":
		out, err = newMap(results, over.items, over.elem, rule)
	case "toMap":
		out, err = newMap(over.items, results, 0, rule)
	case "groupBy":
		out, err = groupBy(over, results)
	default:
		mapped := &collection{isMap: over.isMap, keys: over.keys, items: results}
		if len(results) == 0 {
			mapped.elem = over.elem
		}
		out = mapped.measured()
	}
	if err != nil {
		return nil, n.locate(err)
	}
	return out, nil
}

// groupBy makes a map of lists from a collection's items, given the key of each.
func groupBy(over *collection, keys []any) (any, error) {
	groups := map[string]*collection{}
	unsorted := &collection{isMap: true}
	for i, item := range over.items {
		key, err := keyOf(keys[i])
		if err != nil {
			return nil, err
		}
		group := groups[key]
		if group == nil {
			group = &collection{elem: over.elem}
			groups[key] = group
			unsorted.add(key, group)
		}
		group.add("", item)
		group.size += 1 + sizeOf(item)
	}
	return Collect(unsorted.keys, unsorted.items, true), nil
}

func filter(e *evaluation, n *node, over *collection) (any, error) {
	out := &collection{isMap: over.isMap, elem: over.elem}
	for i, item := range over.items {
		e.current.index = i
		keep, err := e.condition(n.op, n.args[1])
		if err != nil {
			return nil, err
		}
		if !keep && !e.keepAll {
			continue
		}
		var key string
		if over.isMap {
			key = over.keys[i]
		}
		out.add(key, item)
	}
	return out.measured(), nil
}

// quantify is "any" and "all".
func quantify(e *evaluation, n *node, over *collection) (any, error) {
	decisive := n.op == "any"
	for i := range over.items {
		e.current.index = i
		if truth, err := e.condition(n.op, n.args[1]); err != nil || truth == decisive {
			return truth, err
		}
	}
	return !decisive, nil
}
