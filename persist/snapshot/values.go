package snapshot

import (
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/carryover-go/carryover/coerce"
)

func readMap[E any](r *reader, n int, read func() E) map[string]E {
	m, key := map[string]E{}, ""
	for i := 0; i < n && r.err == nil; i++ {
		key = r.keyAfter(i, key)
		m[key] = read()
	}
	return m
}

func readList[E any](r *reader, list []E, n int, read func() E) []E {
	for i := 0; i < n && r.err == nil; i++ {
		list = append(list, read())
	}
	return list
}

// value reads a variable's value. An empty collection comes back as one of strings.
func (r *reader) value() (v coerce.Value) {
	var err error
	switch code := r.peek(); {
	case isBool(code):
		v, err = coerce.From(r.bool())
	case isInt(code):
		v, err = coerce.From(r.int())
	case code == msgpcode.Double:
		v, err = coerce.From(r.float())
	case isList(code):
		v, err = r.list(r.listLen())
	case isMap(code):
		v, err = r.keyed(r.mapLen())
	default:
		v, err = coerce.From(r.text())
	}
	r.check(err)
	return v
}

func (r *reader) list(n int) (coerce.Value, error) {
	switch code := r.peek(); {
	case n == 0, msgpcode.IsString(code):
		r.texts = readList(r, r.texts[:0], n, r.text)
		return coerce.From(r.texts)
	case isBool(code):
		return coerce.From(readList(r, nil, n, r.bool))
	case isInt(code):
		return coerce.From(readList(r, nil, n, r.int))
	}
	return coerce.From(readList(r, nil, n, r.float))
}

func (r *reader) keyed(n int) (coerce.Value, error) {
	if n == 0 {
		return coerce.StringMap.Zero(), nil
	}
	// The first element gives the type, and it stands behind its key.
	start := r.at
	r.text()
	code := r.peek()
	if r.err == nil {
		r.at = start
	}
	switch {
	case isBool(code):
		return coerce.From(readMap(r, n, r.bool))
	case isInt(code):
		return coerce.From(readMap(r, n, r.int))
	case code == msgpcode.Double:
		return coerce.From(readMap(r, n, r.float))
	}
	return coerce.From(readMap(r, n, r.text))
}
