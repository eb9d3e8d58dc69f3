package foreign

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/typedef"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

const (
	exportKey = "carryover_export"
	// exportFormat is the newest. Format 2 added "shapes", and format 3 references,
	// "objects" and "history". An export has the lowest that holds the save, so that a tree reads plainly.
	exportFormat = 3
)

// Export returns JSON with all that snap holds. [Import] reads it back as an
// equal snapshot, whatever the declarations.
func Export(snap snapshot.Snapshot) ([]byte, error) {
	// What cannot be saved would not come back the same.
	if _, err := snap.MarshalBinary(); err != nil {
		return nil, err
	}
	doc := struct {
		Format      int                        `json:"carryover_export"`
		Game        string                     `json:"game"`
		Version     int                        `json:"version"`
		Labels      map[string]string          `json:"labels"`
		Variables   map[string]json.RawMessage `json:"variables"`
		Objects     map[string]json.RawMessage `json:"objects,omitempty"`
		Types       map[string]string          `json:"types"`
		Shapes      json.RawMessage            `json:"shapes,omitempty"`
		Undeclared  []string                   `json:"undeclared"`
		Attachments map[string][]byte          `json:"attachments"`
		History     *exportedHistory           `json:"history,omitempty"`
	}{1, snap.Game(), snap.Version(), snap.Labels(), map[string]json.RawMessage{}, map[string]json.RawMessage{}, map[string]string{}, nil, []string{}, map[string][]byte{}, exportHistory(snap)}
	var shapes typedef.Writer
	var vars []value.Variable
	for v := range snap.Variables() {
		vars = append(vars, value.Variable{Name: v.Name, Value: value.Value(v.Value)})
		if v.Undeclared {
			doc.Undeclared = append(doc.Undeclared, v.Name)
		}
	}
	targets, view := new(value.Objects), value.Exact
	trees := targets.Unfold(vars)
	if targets.Len() > 0 || doc.History != nil {
		doc.Format, view = exportFormat, value.Graph
	}
	if err := value.CheckReferenceSize(trees); err != nil {
		return nil, err
	}
	for i, tree := range trees {
		text := tree.Value.AppendJSON(nil, view)
		doc.Types[tree.Name] = shapes.Spell(tree.Value.Shape(), tree.Name)
		if i < len(vars) {
			doc.Variables[tree.Name] = text
		} else {
			doc.Objects[tree.Name] = text
		}
		if tree.Value.Shape().Type == shape.Other || string(text) == "null" {
			doc.Format = max(doc.Format, 2)
		}
	}
	doc.Shapes = json.RawMessage(shapes.Types())
	for _, name := range snap.AttachmentNames() {
		doc.Attachments[name], _ = snap.Attachment(name)
	}
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(doc); err != nil {
		return nil, err
	}
	if err := jsonfile.CheckLimits(out.Bytes()); err != nil {
		return nil, fmt.Errorf("the export could not be imported again: %w", err)
	}
	return out.Bytes(), nil
}

func isExport(root *jsonfile.Node) bool { return member(root, exportKey) != nil }

// readExport allows for editing by hand: only the version and the variables
// are required, and a variable needs no entry in "types".
func readExport(root *jsonfile.Node) (snap snapshot.Snapshot, err error) {
	parts, err := exportParts(root)
	if err != nil {
		return snap, err
	}
	vars, err := exportVariables(parts)
	if err != nil {
		return snap, err
	}
	version, ok := parts["version"].Int()
	if !ok {
		return snap, faultAt(parts["version"], `an export needs a "version" that is a whole number`)
	}
	out := snap.WithGame(parts["game"].Text).WithVersion(version).WithVariables(vars...)
	labels, attachments := map[string]string{}, map[string][]byte{}
	for _, label := range parts["labels"].Items {
		labels[label.Key] = label.Text
	}
	for _, attachment := range parts["attachments"].Items {
		data, err := base64.StdEncoding.DecodeString(attachment.Text)
		if err != nil {
			return snap, faultAt(&attachment, "the attachment %q is not base64", attachment.Key)
		}
		attachments[attachment.Key] = data
	}
	out = out.WithExtras(labels, attachments)
	if err := readHistory(&out, parts["history"]); err != nil {
		return snap, err
	}
	if _, err := out.MarshalBinary(); err != nil {
		return snap, err
	}
	return out, nil
}

// exportParts returns each part of an export, of the right kind, and empty if absent.
func exportParts(root *jsonfile.Node) (map[string]*jsonfile.Node, error) {
	switch format, ok := member(root, exportKey).Int(); {
	case !ok || format < 1:
		return nil, faultAt(member(root, exportKey), "%q must be a format number", exportKey)
	case format > exportFormat:
		return nil, fmt.Errorf("%w: this export has format %d; update the game or tool", snapshot.ErrNewerFormat, format)
	case member(root, "variables") == nil:
		return nil, faultAt(root, `an export needs "variables"`)
	}
	parts := map[string]*jsonfile.Node{}
	for key, kind := range map[string]jsonfile.Kind{
		exportKey: jsonfile.Number, "game": jsonfile.String, "version": jsonfile.Number, "labels": jsonfile.Object,
		"variables": jsonfile.Object, "types": jsonfile.Object, "undeclared": jsonfile.Array, "attachments": jsonfile.Object,
		"shapes": jsonfile.Object, "objects": jsonfile.Object, "history": jsonfile.Object,
	} {
		parts[key] = &jsonfile.Node{Kind: kind, Pos: root.Pos}
	}
	for i := range root.Items {
		item := &root.Items[i]
		switch want := parts[item.Key]; {
		case want == nil:
			return nil, faultAt(item, "unknown key %q in an export", item.Key)
		case item.Kind != want.Kind:
			return nil, faultAt(item, "%q must be %v, not %v", item.Key, want.Kind, item.Kind)
		}
		notText := slices.IndexFunc(item.Items, func(n jsonfile.Node) bool { return n.Kind != jsonfile.String })
		if notText >= 0 && item.Key != "variables" && item.Key != "shapes" && item.Key != "history" && item.Key != "objects" {
			return nil, faultAt(&item.Items[notText], "everything in %q must be text", item.Key)
		}
		parts[item.Key] = item
	}
	return parts, nil
}

func exportVariables(parts map[string]*jsonfile.Node) (vars []snapshot.Variable, err error) {
	var r jsonfile.Reader
	shapes, types, undeclared := typedef.Read(&r, parts["shapes"]), map[string]*shape.Shape{}, map[string]bool{}
	for _, item := range parts["types"].Items {
		types[item.Key] = shapes.Shape(&item)
	}
	if len(r.Faults) > 0 {
		return nil, r.Faults[0]
	}
	format, _ := parts[exportKey].Int()
	for _, item := range parts["undeclared"].Items {
		undeclared[item.Text] = true
	}
	targets := new(value.Objects)
	for _, item := range slices.Concat(parts["variables"].Items, parts["objects"].Items) {
		v := snapshot.Variable{Name: item.Key, Undeclared: undeclared[item.Key]}
		switch s := types[item.Key]; {
		case s == nil:
			v.Value, err = coerce.Of(item.Any())
		case format == exportFormat:
			var held value.Value
			held, err = convert.Tree(item.Input(), s, targets)
			v.Value = coerce.Value(held)
		case s.Type != shape.Other && (format == 1 || item.Kind != jsonfile.Null):
			v.Value, err = coerce.To(coerce.Type(s.Type), item.Any())
		default:
			var held value.Value
			held, err = convert.Exact(item.Input(), s, "")
			v.Value = coerce.Value(held)
		}
		if err != nil {
			return nil, faultAt(&item, "the variable %q: %v", item.Key, err)
		}
		vars = append(vars, v)
	}
	return fold(targets, vars, len(parts["variables"].Items))
}

// fold follows the references of an export's first count variables. The others are its objects.
func fold(targets *value.Objects, vars []snapshot.Variable, count int) ([]snapshot.Variable, error) {
	if targets.Len() == 0 {
		return vars[:count], nil
	}
	sorts.Func(vars[:count], func(a, b snapshot.Variable) int { return strings.Compare(a.Name, b.Name) })
	trees := make([]value.Variable, len(vars))
	for i, v := range vars {
		trees[i] = value.Variable{Name: v.Name, Value: value.Value(v.Value)}
	}
	values, err := targets.Fold(trees, count)
	for i, v := range values {
		vars[i].Value = coerce.Value(v)
	}
	return vars[:count], err
}
