package snapshot

import (
	"fmt"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// ReadAttachment returns a copy of one attachment, such as a load menu's
// thumbnail, or nil if there is none. It passes over the variables undecoded.
func ReadAttachment(data []byte, name string) ([]byte, error) {
	_, body, err := framing.Unseal(data)
	if err != nil {
		return nil, err
	}
	r := reader{Reader: pack.Reader{Rest: string(body)}}
	r.Skip(2*r.Len(pack.Map) - 2)
	attachment, found := r.attachments()[name]
	if err := r.end(); err != nil || !found {
		return nil, err
	}
	return []byte(attachment), nil
}

// UnmarshalBinary replaces s with the snapshot in data, and keeps no reference
// to data. On an error, such as [ErrDamaged] or [ErrNewerFormat], s is unchanged.
func (s *Snapshot) UnmarshalBinary(data []byte) error {
	header, body, err := framing.Unseal(data)
	if err != nil {
		return err
	}
	h, past, err := decodeHeader(header)
	if err != nil {
		return err
	}
	r := reader{Reader: pack.Reader{Rest: string(body)}}
	vars := r.variables(frame.FormatOf(data))
	if used := len(body) - len(r.Rest); r.Err == nil && used < len(body)/8 {
		// Names and values are cut from the reader's copy of the body, so through
		// them a store would keep large attachments alive.
		vars = (&reader{Reader: pack.Reader{Rest: string(body[:used])}}).variables(frame.FormatOf(data))
	}
	attachments := r.attachments()
	if err := r.end(); err != nil {
		return err
	}
	*s = Snapshot{game: h.Game, version: h.Version, vars: newTable(vars), labels: h.Labels, history: past, attachments: attachments}
	return nil
}

// reader reads a header or a body. Whatever stops it is damage, but for a limit.
type reader struct {
	pack.Reader
	overLimit error
}

func (r *reader) end() error {
	if r.overLimit != nil {
		return errs.Errorf("the snapshot is %w", r.overLimit)
	}
	if err := r.End(); err != nil {
		return frame.Damaged("%v", err)
	}
	return nil
}

func (r *reader) section(keys int) {
	if r.Len(pack.Map) != keys {
		r.Missing(fmt.Sprintf("a map of %d keys", keys))
	}
}

// count reads a key and the length of its map or list, which has one entry for
// each variable at most.
func (r *reader) count(key string, class pack.Class) int {
	r.Key(key)
	n := r.Len(class)
	if err := limit.CheckCount(n); err != nil {
		r.overLimit = err
		r.Check(err)
		return 0
	}
	return n
}

func (r *reader) attachments() map[string]string {
	r.Key("attachments")
	attachments := pack.ReadMap(&r.Reader, r.Len(pack.Map), func() string { return r.Token(pack.Bytes).Text })
	for name := range attachments {
		r.Check(limit.CheckName(name))
	}
	return attachments
}

// variables reads a body up to its attachments.
func (r *reader) variables(format uint32) []Variable {
	var shapes map[string]*shape.Shape
	var graph *value.GraphChecker
	r.section([...]int{flatFormat: 4, nestedFormat: 6, graphFormat: 7}[format])
	if format >= nestedFormat {
		r.Key("shapes")
		table := shape.ReadTable(&r.Reader)
		shapes = pack.ReadMap(&r.Reader, r.count("types", pack.Map), func() *shape.Shape { return table.ReadRef(&r.Reader) })
		if format >= graphFormat {
			r.Key("objects")
			graph = r.objects(table)
		}
	}
	empty := pack.ReadMap(&r.Reader, r.count("empty", pack.Map), r.Text)
	undeclared := make([]string, r.count("undeclared", pack.List))
	for i := range undeclared {
		undeclared[i] = r.Text()
	}
	vars := make([]Variable, r.count("variables", pack.Map))
	name := ""
	for i := 0; i < len(vars) && r.Err == nil; i++ {
		name = r.KeyAfter(i, name)
		r.Check(limit.CheckName(name))
		v := &vars[i]
		switch {
		case len(shapes) == 0 || shapes[name] == nil:
			v.Name, v.Value = name, coerce.Value(r.flat(name, empty))
		case graph != nil:
			v.Name, v.Value = name, coerce.Value(graph.Check(shapes[name]))
			delete(shapes, name)
		default:
			v.Name, v.Value = name, coerce.Value(value.Check(&r.Reader, shapes[name]))
			delete(shapes, name)
		}
		if len(undeclared) > 0 && undeclared[0] == name {
			v.Undeclared, undeclared = true, undeclared[1:]
		}
	}
	if len(shapes)+len(empty)+len(undeclared) > 0 {
		r.Fail("it has notes on variables that it does not hold")
	}
	if graph != nil {
		graph.Finish()
	}
	return vars
}

// objects returns nil for an empty table, which spares a tree the search for links.
func (r *reader) objects(shapes *shape.Table) *value.GraphChecker {
	if r.Rest != "" && r.Rest[0] == pack.FixList {
		r.Len(pack.List)
		return nil
	}
	return value.CheckObjects(&r.Reader, shapes)
}

var scalarTypes = [pack.Link + 1]coerce.Type{pack.Integer: coerce.Int, pack.Float: coerce.Float, pack.Bool: coerce.Bool, pack.String: coerce.String}

// flat reads a value of one of the twelve types, which its first scalar tells.
func (r *reader) flat(name string, empty map[string]string) value.Value {
	class := r.Peek()
	if class == pack.Bool { // Most of a story's variables are flags, which need no check.
		flag := value.Bool(r.Rest[0] == pack.True)
		r.Rest = r.Rest[1:]
		return flag
	}
	t := scalarTypes[class]
	if class == pack.List || class == pack.Map {
		ahead := r.Reader
		n := ahead.Len(class)
		if n == 0 {
			t, _ = coerce.ParseType(empty[name])
			delete(empty, name)
		} else if class == pack.List {
			t = scalarTypes[ahead.Peek()].List()
		} else {
			ahead.Text()
			t = scalarTypes[ahead.Peek()].Map()
		}
	}
	if t == 0 {
		r.Fail("the variable %q has no type", name)
		return value.Value{}
	}
	return value.Check(&r.Reader, shape.OfType(uint8(t)))
}
