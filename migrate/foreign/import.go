package foreign

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/hook"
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
	if portable.FormOf(data) != 0 {
		save, err := portable.Decode(data, pieces.Keys{})
		return save.Snapshot, true, err
	}
	root, _, faults := jsonfile.ParseSave(data)
	switch {
	case root == nil || !isExport(root):
		return snap, false, nil
	case len(faults) > 0:
		return snap, true, faults[0]
	}
	snap, err = readExport(root)
	return snap, true, err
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
	case src.root != nil:
		return importOther(src.root, src.notes, decls, o)
	case o.Version != 0 && o.Version != src.own.Version():
		return snapshot.Snapshot{}, nil, fmt.Errorf("this export says that it has version %d, not %d", src.own.Version(), o.Version)
	}
	return src.own, src.notes, nil
}

func init() {
	hook.ImportLegacy = func(data []byte, decls any, version int) (snapshot.Snapshot, any, error) {
		return importLegacy(data, decls.(*decl.Set), version)
	}
}

// importLegacy is [Import] for a save from before Carryover. It cannot be an export, so
// a game need not carry the code that reads those.
func importLegacy(data []byte, decls *decl.Set, version int) (snapshot.Snapshot, []Note, error) {
	root, notes, err := parseJSON(data)
	if err == nil && isExport(root) {
		err = errors.New("it is one of Carryover's own exports; bring it in with savetool import")
	}
	if err != nil {
		return snapshot.Snapshot{}, nil, err
	}
	return importOther(root, notes, decls, Options{Version: version})
}

// importOther reads another system's JSON. It adds its own notes to those given.
func importOther(root *jsonfile.Node, notes []Note, decls *decl.Set, o Options) (snap snapshot.Snapshot, _ []Note, err error) {
	version := cmp.Or(o.Version, decls.Version())
	declared := newDeclared(decls, version)
	root, err = declared.settleLines(root)
	if err != nil {
		return snap, nil, err
	}
	r := newReader(declared)
	r.notes = notes
	if err := r.read(root, o.Format); err != nil {
		return snap, nil, err
	}
	values := make(map[string]coerce.Value, len(r.entries))
	for _, e := range r.entries {
		values[e.name] = r.value(e)
	}
	snap, err = snapshot.New(decls.Game(), version, values)
	if err != nil {
		return snap, nil, err
	}
	return snap, r.notes, nil
}

// source is a save that has been parsed: another system's JSON, or else one of
// Carryover's own.
type source struct {
	root  *jsonfile.Node
	own   snapshot.Snapshot
	notes []Note
}

func parse(data []byte, format Format) (src source, err error) {
	mayBeOwn := cmp.Or(format, JSON) == JSON
	if mayBeOwn && portable.FormOf(data) != 0 {
		save, err := portable.Decode(data, pieces.Keys{})
		return source{own: save.Snapshot}, err
	}
	root, notes, err := parseJSON(data)
	if err != nil {
		return source{}, err
	}
	if mayBeOwn && isExport(root) {
		own, err := readExport(root)
		return source{own: own, notes: notes}, err
	}
	return source{root: root, notes: notes}, nil
}

const repeated = "it is there twice, with the same value"

// parseJSON returns an object or a list, and a note for each key that it repeats.
func parseJSON(data []byte) (*jsonfile.Node, []Note, error) {
	root, repeats, faults := jsonfile.ParseSave(data)
	switch {
	case len(faults) > 0:
		return nil, nil, faults[0]
	case root.Kind != jsonfile.Object && root.Kind != jsonfile.Array:
		return nil, nil, errors.New("a save must be a JSON object or list, not " + root.Kind.String())
	}
	var notes []Note
	for _, path := range repeats {
		notes = append(notes, Note{Name: path, Reason: repeated})
	}
	return root, notes, nil
}

//go:noinline
func faultAt(n *jsonfile.Node, message string, args ...any) error {
	return jsonfile.Error{Pos: n.Pos, Message: fmt.Sprintf(message, args...)}
}

// member returns an object's member, or nil.
//
//go:noinline
func member(n *jsonfile.Node, key string) *jsonfile.Node {
	for i := range n.Items {
		if n.Kind == jsonfile.Object && n.Items[i].Key == key {
			return &n.Items[i]
		}
	}
	return nil
}
