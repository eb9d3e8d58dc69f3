package foreign

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Format is a kind of save that [Import] reads.
type Format string

// The formats.
const (
	JSON Format = "json" // any JSON object or array, or the output of Export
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
}

// Import reads a save into a snapshot. opts may be nil.
//
// decls says which objects are maps and which numbers are floats, and nothing
// more: the snapshot has every value of the save, declared or not. Pass it to a
// store's Resume or to migrate.Reconcile, as with any other save.
func Import(data []byte, decls *decl.Set, opts *Options) (snapshot.Snapshot, []Note, error) {
	var o Options
	if opts != nil {
		o = *opts
	}
	root, err := parse(data)
	if err != nil {
		return snapshot.Snapshot{}, nil, err
	}
	if isExport(root) && cmp.Or(o.Format, JSON) == JSON {
		snap, err := readExport(root)
		if err == nil && o.Version != 0 && o.Version != snap.Version() {
			return snapshot.Snapshot{}, nil, fmt.Errorf("this export says that it has version %d, not %d", snap.Version(), o.Version)
		}
		return snap, nil, err
	}
	version := cmp.Or(o.Version, decls.Version())
	r := newReader(newDeclared(decls, version))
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
	return snap, r.notes, nil
}

func parse(data []byte) (*jsonfile.Node, error) {
	root, faults := jsonfile.Parse(data)
	if len(faults) > 0 {
		return nil, faults[0]
	}
	if root.Kind != jsonfile.Object && root.Kind != jsonfile.Array {
		return nil, errors.New("a save must be a JSON object or list, not " + root.Kind.String())
	}
	return root, nil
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
