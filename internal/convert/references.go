package convert

import (
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Tree is [Exact] for JSON in the [value.Graph] view. It returns an unfolded tree,
// whose references are in targets.
func Tree(input value.Value, to *shape.Shape, targets *value.Objects) (value.Value, error) {
	r := &references{targets: targets}
	marked := r.mark(nil, input)
	if r.err != nil {
		return value.Value{}, r.err
	}
	c := Converter{To: to, strict: true, reference: r.convert}
	b, err := c.Append(nil, value.Packed(shape.Input.Shape(), string(marked)))
	if err != nil {
		return value.Value{}, err
	}
	return targets.Packed(to, string(b)), nil
}

// references has the {"$ref": path} objects of some JSON.
type references struct {
	targets *value.Objects
	list    []reference
	err     error
}

type reference struct {
	path   paths.Path
	kind   pack.LinkKind // or 0, if the place's shape implies it
	inside int
}

// referenceKey is no key of JSON, since it is not UTF-8.
const (
	referenceKey  = "\xff"
	referenceMark = "\x81\xa1" + referenceKey
)

// mark appends v with each reference as referenceMark and its index, and with the user's
// own keys as they were before the view escaped them.
func (r *references) mark(b []byte, v value.Value) []byte {
	switch held := v.Inner(); held.Kind() {
	case shape.List:
		b = pack.AppendList(b, held.Len())
		for _, item := range held.Items() {
			b = r.mark(b, item)
		}
		return b
	case shape.Map:
		if !held.Item(value.RefKey).IsZero() {
			r.list = append(r.list, r.parse(held))
			return pack.AppendInt(pack.AppendPacked(b, referenceMark), int64(len(r.list)-1))
		}
		b = pack.AppendMap(b, held.Len())
		var entries []pack.Entry
		for key, item := range held.Items() {
			name, from := key.Text(), len(b)
			if value.IsLikeRefKey(name) {
				name = name[1:]
			}
			b = r.mark(pack.AppendText(b, name), item)
			entries = pack.AddEntry(entries, from, len(b))
		}
		pack.SortMap(b, entries)
		return b
	}
	return v.Append(b)
}

func (r *references) parse(object value.Value) (ref reference) {
	for key, item := range object.Items() {
		var err error
		item = item.Inner()
		count, isInt := Scalar(shape.Uint8.Shape(), item)
		switch name := key.Text(); {
		case name == value.RefKey && item.Kind() == shape.String:
			ref.path, err = paths.ParsePath(item.Text())
		case name == "inside" && isInt:
			ref.inside = int(count.Int())
		case name == "as" && item == value.String(value.LinkNames[pack.Home]):
			ref.kind = pack.Home
		case name == "as" && item == value.String(value.LinkNames[pack.Alias]):
			ref.kind = pack.Alias
		default:
			err = errs.Errorf(`%.100v is not a reference such as {"$ref": "Units[3]"}; write a key of your own as "$$ref"`, object)
		}
		if r.err == nil {
			r.err = err
		}
	}
	return ref
}

// convert converts what mark left for a reference.
func (r *references) convert(p *place, b []byte, data string) ([]byte, string, Outcome) {
	i, rest := pack.Int(data[len(referenceMark):])
	ref, to := r.list[i], p.to
	for ; ref.inside > 0 && to.Kind == shape.Optional; ref.inside-- {
		b = value.AppendSome(b, to)
		to = to.Elem
	}
	switch {
	case ref.kind != 0:
	case to.Kind == shape.Optional:
		ref.kind, to = pack.Pointer, to.Elem
	case to.Kind == shape.Map || p.isVariant():
		ref.kind = pack.Shared
	default:
		p.run.explain("only a pointer, a map or a union's variant can be a reference")
		return b, "", Misfit
	}
	return pack.AppendLink(b, ref.kind, r.targets.Refer(ref.kind, ref.path, to)), rest, Kept
}
