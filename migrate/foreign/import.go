package foreign

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/internal/portable"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Format is a kind of save that [Import] reads.
type Format string

// The formats.
const (
	JSON Format = "json" // a JSON object or array, an object on each line, or an export or a snapshot in any form
	Ink  Format = "ink"  // an ink story's state
	Yarn Format = "yarn" // Yarn Spinner's variable storage
)

// Options says what is known about a save.
type Options struct {
	// Format is told from the save's keys if it is empty.
	Format Format
	// Version is that of the declarations which the save matches; the steps
	// above it will run. Zero means the current one. An export has its own.
	Version int
}

// Note tells of something in a save that is not in the snapshot as it stood.
type Note struct {
	Name string
	// Value is what it became, or absent if it was left out.
	Value  coerce.Value
	Reason string
	// Lossy is true if it was meant for a declared variable, which could not use it.
	Lossy bool
}

// ReadExport is [Import] for an export or a snapshot alone, which needs no
// declarations. ok is false if data is anything else.
func ReadExport(data []byte) (snap snapshot.Snapshot, ok bool, err error) {
	if portable.FormOf(data) == 0 {
		if root, _, _ := jsonfile.ParseSave(data); root == nil || !isExport(root) {
			return snap, false, nil
		}
	}
	src, err := parse(data, JSON)
	return src.own, true, err
}

// Import reads a save into a snapshot. opts may be nil.
//
// decls says which values are one variable and which numbers are floats, and
// nothing more: the snapshot has every value of the save, declared or not. Pass it to a
// store's Resume or to migrate.Reconcile, as with any other save.
func Import(data []byte, decls *decl.Set, opts *Options) (snapshot.Snapshot, []Note, error) {
	var o Options
	if opts != nil {
		o = *opts
	}
	src, err := parse(data, o.Format)
	switch {
	case err != nil:
		return snapshot.Snapshot{}, nil, err
	case src.root == nil && o.Version != 0 && o.Version != src.own.Version():
		return snapshot.Snapshot{}, nil, fmt.Errorf("this export says that it has version %d, not %d", src.own.Version(), o.Version)
	case src.root == nil:
		return src.own, src.notes, nil
	}
	version := cmp.Or(o.Version, decls.Version())
	declared := newDeclared(decls, version)
	root, err := declared.settleLines(src.root)
	if err != nil {
		return snapshot.Snapshot{}, nil, err
	}
	r := newReader(declared)
	if err := r.read(root, o.Format); err != nil {
		return snapshot.Snapshot{}, nil, err
	}
	values := make(map[string]coerce.Value, len(r.entries))
	for _, e := range r.entries {
		values[e.name] = r.value(e)
	}
	snap, err := snapshot.New(decls.Game(), version, values)
	if err != nil {
		return snapshot.Snapshot{}, nil, err
	}
	return snap, append(src.notes, r.notes...), nil
}

// source is a save that has been parsed: another system's JSON, or else one of
// Carryover's own.
type source struct {
	root  *jsonfile.Node
	own   snapshot.Snapshot
	notes []Note
}

const repeated = "it is there twice, with the same value"

func parse(data []byte, format Format) (src source, err error) {
	mayBeOwn := cmp.Or(format, JSON) == JSON
	if mayBeOwn && portable.FormOf(data) != 0 {
		save, err := portable.Decode(data, pieces.Keys{})
		return source{own: save.Snapshot}, err
	}
	root, repeats, faults := jsonfile.ParseSave(data)
	for _, path := range repeats {
		src.notes = append(src.notes, Note{Name: path, Reason: repeated})
	}
	switch {
	case len(faults) > 0:
		err = faults[0]
	case root.Kind != jsonfile.Object && root.Kind != jsonfile.Array:
		err = errors.New("a save must be a JSON object or list, not " + root.Kind.String())
	case mayBeOwn && isExport(root):
		src.own, err = readExport(root)
	default:
		src.root = root
	}
	return src, err
}

func faultAt(n *jsonfile.Node, message string, args ...any) error {
	return jsonfile.Error{Pos: n.Pos, Message: fmt.Sprintf(message, args...)}
}

// member returns an object's member, or nil.
func member(n *jsonfile.Node, key string) *jsonfile.Node {
	for i := range n.Items {
		if n.Kind == jsonfile.Object && n.Items[i].Key == key {
			return &n.Items[i]
		}
	}
	return nil
}
