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
	if err := n.checkArgument(0, over); err != nil {
		return nil, err
	}
	outer := e.current
	defer func() { e.current = outer }()
	e.current = cursor{over: over.(*collection), onKeys: n.op == "mapKeys"}
	result, err := n.fn.loop(e, n, e.current.over)
	e.collect(result)
	return result, err
}

// results runs n's body on each element.
func (e *evaluation) results(n *node, over *collection) ([]any, error) {
	out := make([]any, len(over.items))
	for i := range out {
		e.current.index = i
		var err error
		if out[i], err = e.sized(n.args[1]); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func mapElements(e *evaluation, n *node, over *collection) (any, error) {
	items, err := e.results(n, over)
	if err != nil {
		return nil, err
	}
	out := collection{isMap: over.isMap, keys: over.keys, items: items}
	if len(items) == 0 {
		out.elem = over.elem
	}
	return out.measured(), nil
}

func filter(e *evaluation, n *node, over *collection) (any, error) {
	out := collection{isMap: over.isMap, elem: over.elem}
	for i, item := range over.items {
		e.current.index = i
		keep, err := e.condition(n.op, n.args[1])
		if err != nil {
			return nil, err
		}
		if keep || e.keepAll {
			if out.items = append(out.items, item); over.isMap {
				out.keys = append(out.keys, over.keys[i])
			}
		}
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

func mapKeys(e *evaluation, n *node, over *collection) (any, error) {
	keys, err := e.results(n, over)
	if err != nil {
		return nil, err
	}
	return n.buildMap(keys, over)
}

func toMap(e *evaluation, n *node, over *collection) (any, error) {
	items, err := e.results(n, over)
	if err != nil {
		return nil, err
	}
	return n.buildMap(over.items, &collection{items: items})
}

func groupBy(e *evaluation, n *node, over *collection) (any, error) {
	results, err := e.results(n, over)
	if err != nil {
		return nil, err
	}
	var keys []string
	groups := map[string][]any{}
	for i, result := range results {
		key, err := keyOf(result)
		if err != nil {
			return nil, n.locate(err)
		}
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], over.items[i])
	}
	lists := make([]any, len(keys))
	for i, key := range keys {
		lists[i] = newList(groups[key], over.elem)
	}
	return Collect(keys, lists, true), nil
}

// buildMap gives keys to a collection's items, under n's rule if it has one.
func (n *node) buildMap(keys []any, c *collection) (any, error) {
	var rule string
	if len(n.args) == 3 {
		rule = n.args[2].value.(string)
	}
	m, err := newMap(keys, c.items, c.elem, rule)
	if err != nil {
		return nil, n.locate(err)
	}
	return m, nil
}
