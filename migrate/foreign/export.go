package foreign

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/persist/snapshot"
)

const (
	exportKey    = "carryover_export"
	exportFormat = 1
)

// Export returns JSON with all that snap holds. [Import] reads it back as an
// equal snapshot, whatever the declarations.
func Export(snap snapshot.Snapshot) ([]byte, error) {
	// What cannot be saved would not come back the same.
	if _, err := snap.MarshalBinary(); err != nil {
		return nil, err
	}
	doc := struct {
		Format      int                     `json:"carryover_export"`
		Game        string                  `json:"game"`
		Version     int                     `json:"version"`
		Labels      map[string]string       `json:"labels"`
		Variables   map[string]coerce.Value `json:"variables"`
		Types       map[string]string       `json:"types"`
		Undeclared  []string                `json:"undeclared"`
		Attachments map[string][]byte       `json:"attachments"`
	}{exportFormat, snap.Game(), snap.Version(), snap.Labels(), map[string]coerce.Value{}, map[string]string{}, []string{}, map[string][]byte{}}
	for v := range snap.Variables() {
		doc.Variables[v.Name], doc.Types[v.Name] = v.Value, v.Value.Type().String()
		if v.Undeclared {
			doc.Undeclared = append(doc.Undeclared, v.Name)
		}
	}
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
	for _, label := range parts["labels"].Items {
		out = out.WithLabel(label.Key, label.Text)
	}
	for _, attachment := range parts["attachments"].Items {
		data, err := base64.StdEncoding.DecodeString(attachment.Text)
		if err != nil {
			return snap, faultAt(&attachment, "the attachment %q is not base64", attachment.Key)
		}
		out = out.WithAttachment(attachment.Key, data)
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
		if notText >= 0 && item.Key != "variables" {
			return nil, faultAt(&item.Items[notText], "everything in %q must be text", item.Key)
		}
		parts[item.Key] = item
	}
	return parts, nil
}

func exportVariables(parts map[string]*jsonfile.Node) (vars []snapshot.Variable, err error) {
	types, undeclared := map[string]coerce.Type{}, map[string]bool{}
	for _, item := range parts["types"].Items {
		if types[item.Key], err = coerce.ParseType(item.Text); err != nil {
			return nil, faultAt(&item, "%v", err)
		}
	}
	for _, item := range parts["undeclared"].Items {
		undeclared[item.Text] = true
	}
	for _, item := range parts["variables"].Items {
		v := snapshot.Variable{Name: item.Key, Undeclared: undeclared[item.Key]}
		if t, ok := types[item.Key]; ok {
			v.Value, err = coerce.To(t, item.Any())
		} else {
			v.Value, err = coerce.Of(item.Any())
		}
		if err != nil {
			return nil, faultAt(&item, "the variable %q: %v", item.Key, err)
		}
		vars = append(vars, v)
	}
	return vars, nil
}
