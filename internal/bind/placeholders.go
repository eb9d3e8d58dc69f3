package bind

import (
	"errors"
	"runtime"
	"sync"
	"weak"

	"github.com/carryover-go/carryover/internal/errs"
)

// OpenTable is Table, but an id that defs lacks loads as what placeholder makes of it,
// and that is saved as the same id again.
func OpenTable[K ~string, D any](name string, defs map[K]*D, placeholder func(id K) *D) Type {
	t, table := newTable(name, defs)
	if placeholder == nil {
		t.err = errs.Errorf("the table %s needs a function that makes its placeholders", name)
	}
	p := &placeholders[D]{byID: map[string]weak.Pointer[D]{}, ids: map[weak.Pointer[D]]string{}}
	table.placeholderID = func(def address) (string, bool) { return p.idOf(as[D](def)) }
	table.placeholder = func(id string) (address, error) {
		def, err := p.get(id, func() *D { return placeholder(K(id)) })
		return addressTo(def), err
	}
	return t
}

// placeholders has those that some game still points to. The pointers are weak, so a
// server does not keep one for every id that it has ever read.
type placeholders[D any] struct {
	mu   sync.Mutex
	byID map[string]weak.Pointer[D]
	ids  map[weak.Pointer[D]]string
}

func (p *placeholders[D]) idOf(def *D) (string, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	id, ok := p.ids[weak.Make(def)]
	return id, ok
}

func (p *placeholders[D]) get(id string, create func() *D) (def *D, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if def = p.byID[id].Value(); def != nil {
		return def, nil
	}
	if err := guard(func() error { def = create(); return nil }); err != nil {
		return nil, err
	}
	if def == nil {
		return nil, errors.New("it is nil")
	}
	// The function may return one value each time, and a copy has an address of its own.
	def = new(*def)
	handle := weak.Make(def)
	p.byID[id], p.ids[handle] = handle, id
	runtime.AddCleanup(def, p.forget, handle)
	return def, nil
}

func (p *placeholders[D]) forget(handle weak.Pointer[D]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if id := p.ids[handle]; p.byID[id] == handle {
		delete(p.byID, id)
	}
	delete(p.ids, handle)
}
