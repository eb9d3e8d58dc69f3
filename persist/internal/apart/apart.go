// Package apart gives a schema that has a name its own slots on a back end that it
// shares. Its slot "main" is stored as "[NAME] main".
//
// Format 2 had no such prefix and no owners, so a slot that the schema stored then
// has its plain name. Such a slot stays where it is, and gets its owner at its next
// save.
package apart

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/snapshot"
)

type view struct {
	backend.Backend
	schema     string
	prefix     string
	keys       pieces.Keys
	recognises func(snapshot.Snapshot) bool
	// plain has the names of the slots that were last found without the prefix.
	plain map[string]bool
	mu    sync.Mutex // guards plain
}

// New returns the schema's view of b. recognises reports whether a save in a slot
// with no owner is the schema's.
func New(b backend.Backend, schema string, keys pieces.Keys, recognises func(snapshot.Snapshot) bool) backend.Backend {
	return &view{Backend: b, schema: schema, prefix: "[" + schema + "] ", keys: keys, recognises: recognises, plain: map[string]bool{}}
}

// key returns the name under which a slot that has been read is stored.
func (v *view) key(slot string) string {
	v.mu.Lock()
	isPlain := v.plain[slot]
	v.mu.Unlock()
	if isPlain {
		return slot
	}
	return v.prefix + slot
}

func (v *view) setPlain(slot string, isPlain bool) {
	v.mu.Lock()
	if isPlain {
		v.plain[slot] = true
	} else {
		delete(v.plain, slot)
	}
	v.mu.Unlock()
}

// listed is what a [backend.Visit] was given.
type listed struct {
	record backend.Record
	newest []byte
}

type listing []listed

// add is a [backend.Visit].
//
//go:noinline
func (l *listing) add(r backend.Record, newest []byte) error {
	*l = append(*l, listed{r, bytes.Clone(newest)})
	return nil
}

func (v *view) Read(ctx context.Context, slots []string, part backend.Part, visit backend.Visit) error {
	keys := make([]string, len(slots))
	missing := map[string]bool{}
	for i, slot := range slots {
		keys[i] = v.prefix + slot
		missing[slot] = true
	}
	err := v.Backend.Read(ctx, keys, part, func(r backend.Record, newest []byte) error {
		r.Slot = strings.TrimPrefix(r.Slot, v.prefix)
		delete(missing, r.Slot)
		v.setPlain(r.Slot, false)
		return visit(r, newest)
	})
	if err != nil || len(missing) == 0 {
		return err
	}
	var candidates listing
	err = v.Backend.Read(ctx, sorts.Keys(missing), backend.RecordOnly, candidates.add)
	if err != nil {
		return err
	}
	for i := range candidates {
		delete(missing, candidates[i].record.Slot)
	}
	for slot := range missing {
		v.setPlain(slot, false)
	}
	return v.visitOwn(ctx, candidates, part, visit)
}

// visitOwn visits those of the slots with plain names that are the schema's.
func (v *view) visitOwn(ctx context.Context, candidates listing, part backend.Part, visit backend.Visit) error {
	own := map[string]bool{}
	for i := range candidates {
		r := &candidates[i].record
		isOwn, err := v.isOwn(ctx, r)
		if err != nil {
			return err
		}
		if isOwn {
			own[r.Slot] = true
		}
		v.setPlain(r.Slot, isOwn)
	}
	if len(own) == 0 {
		return nil
	}
	return v.Backend.Read(ctx, sorts.Keys(own), part, visit)
}

// isOwn judges a slot that has no owner by its newest revision that can be read.
func (v *view) isOwn(ctx context.Context, r *backend.Record) (bool, error) {
	if r.Schema != "" {
		return r.Schema == v.schema, nil
	}
	for i := len(r.Entries) - 1; i >= 0; i-- {
		snap, err := v.read(ctx, r.Slot, r.Entries[i].Number)
		if err == nil {
			return v.recognises(snap), nil
		}
		if !errors.Is(err, snapshot.ErrDamaged) && !errors.Is(err, backend.ErrNoRevision) && !errors.Is(err, pieces.ErrWrongKey) {
			return false, err
		}
	}
	return false, nil
}

func (v *view) read(ctx context.Context, slot string, number uint64) (snap snapshot.Snapshot, err error) {
	var opened pieces.Opened
	err = v.Backend.ReadRevision(ctx, slot, number, func(stored []byte) (err error) {
		opened, err = v.keys.Unpack(bytes.Clone(stored))
		return err
	})
	if err == nil && len(opened.Chunks) > 0 {
		opened.Snapshot, err = v.keys.Join(opened.Summary, func(ids []pieces.ID, use func(int, []byte) error) error {
			return v.Backend.ReadPieces(ctx, slot, ids, use)
		})
	}
	if err == nil {
		err = snap.UnmarshalBinary(opened.Snapshot)
	}
	return snap, err
}

func (v *view) ReadRevision(ctx context.Context, slot string, number uint64, use func([]byte) error) error {
	return v.Backend.ReadRevision(ctx, v.key(slot), number, use)
}

func (v *view) ReadPieces(ctx context.Context, slot string, ids []backend.PieceID, use func(int, []byte) error) error {
	return v.Backend.ReadPieces(ctx, v.key(slot), ids, use)
}

func (v *view) ListPieces(ctx context.Context, slot string, visit func(backend.PieceID, int) error) error {
	return v.Backend.ListPieces(ctx, v.key(slot), visit)
}

func (v *view) Commit(ctx context.Context, writes []backend.Write) error {
	// The copies share their entries with the writes, which so get their numbers.
	stored := slices.Clone(writes)
	for i := range stored {
		stored[i].Record.Slot = v.key(stored[i].Record.Slot)
	}
	sorts.Func(stored, func(a, b backend.Write) int { return strings.Compare(a.Record.Slot, b.Record.Slot) })
	err := v.Backend.Commit(ctx, stored)
	if len(writes) == 1 {
		writes[0].Record.Stamp = stored[0].Record.Stamp
	}
	return err
}

// ListPrefix gives all the slots as one page, since they come from two ranges of names.
func (v *view) ListPrefix(ctx context.Context, prefix, after string, part backend.Part, visit backend.Visit) (more bool, err error) {
	var page, candidates listing
	err = v.listAll(ctx, v.prefix+prefix, v.prefix+after, part, page.add)
	if err != nil {
		return false, err
	}
	prefixed := map[string]bool{}
	for i := range page {
		r := &page[i].record
		r.Slot = strings.TrimPrefix(r.Slot, v.prefix)
		prefixed[r.Slot] = true
	}
	err = v.listAll(ctx, prefix, after, backend.RecordOnly, func(r backend.Record, _ []byte) error {
		if !prefixed[r.Slot] && !strings.HasPrefix(r.Slot, v.prefix) && (r.Schema == "" || r.Schema == v.schema) {
			return candidates.add(r, nil)
		}
		return nil
	})
	if err == nil {
		err = v.visitOwn(ctx, candidates, part, page.add)
	}
	sorts.Func(page, func(a, b listed) int { return strings.Compare(a.record.Slot, b.record.Slot) })
	for i := 0; i < len(page) && err == nil; i++ {
		err = visit(page[i].record, page[i].newest)
	}
	return false, err
}

func (v *view) listAll(ctx context.Context, prefix, after string, part backend.Part, visit backend.Visit) (err error) {
	for more := true; more && err == nil; {
		more, err = v.Backend.ListPrefix(ctx, prefix, after, part, func(r backend.Record, newest []byte) error {
			after = r.Slot
			return visit(r, newest)
		})
	}
	return err
}
