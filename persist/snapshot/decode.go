package snapshot

import (
	"fmt"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/limit"
)

// Header is what a snapshot's bytes tell without decoding the variables.
type Header struct {
	Game    string
	Version int
	// Fingerprint is a hash of the declared variables' names and types.
	Fingerprint uint64
	Labels      map[string]string
}

// ReadHeader reads the header of a snapshot's bytes, as a load menu needs it.
// It checks the header alone: the variables after it may be damaged or absent.
func ReadHeader(data []byte) (Header, error) {
	header, _, err := cutHeader(data)
	if err != nil {
		return Header{}, err
	}
	return decodeHeader(header)
}

// UnmarshalBinary replaces s with the snapshot in data, and keeps no reference
// to data. On an error, such as [ErrDamaged] or [ErrNewerFormat], s is unchanged.
func (s *Snapshot) UnmarshalBinary(data []byte) error {
	header, body, err := unseal(data)
	if err != nil {
		return err
	}
	h, err := decodeHeader(header)
	if err != nil {
		return err
	}
	r := newReader(body)
	vars := readVariables(r)
	if r.err == nil && r.at < len(body)/8 {
		// Names are cut from the reader's copy of the body, so through them a
		// store would keep large attachments alive.
		vars = readVariables(newReader(body[:r.at]))
	}
	r.key("attachments")
	attachments := readMap(r, r.mapLen(), r.bytes)
	for name := range attachments {
		r.check(limit.CheckName(name))
	}
	if err := r.end(); err != nil {
		return err
	}
	*s = Snapshot{game: h.Game, version: h.Version, vars: newTable(vars), labels: h.Labels, attachments: attachments}
	return nil
}

func decodeHeader(data []byte) (h Header, err error) {
	r := newReader(data)
	r.section()
	r.key("game")
	h.Game = r.text()
	r.key("version")
	version := r.int()
	r.check(checkVersion(h.Game, version))
	h.Version = int(version)
	r.key("fingerprint")
	h.Fingerprint = r.uint64()
	r.key("labels")
	h.Labels = readMap(r, r.mapLen(), r.text)
	for name, text := range h.Labels {
		r.check(checkLabel(name, text))
	}
	if err := r.end(); err != nil {
		return Header{}, err
	}
	return h, nil
}

// count checks the length of a map or list that has one entry for each variable at most.
func (r *reader) count(n int) int {
	if err := limit.CheckCount(n); err != nil {
		r.stop(fmt.Errorf("the snapshot is %w", err))
		return 0
	}
	return n
}

// readVariables reads a body up to its attachments.
func readVariables(r *reader) []Variable {
	r.section()
	r.key("empty")
	empty := readMap(r, r.count(r.mapLen()), r.text)
	r.key("undeclared")
	undeclared := readList(r, nil, r.count(r.listLen()), r.text)
	r.key("variables")
	vars := make([]Variable, r.count(r.mapLen()))
	name := ""
	for i := 0; i < len(vars) && r.err == nil; i++ {
		name = r.keyAfter(i, name)
		r.check(limit.CheckName(name))
		v := &vars[i]
		v.Name, v.Value = name, r.value()
		if t := v.Value.Type(); (t.IsList() || t.IsMap()) && v.Value.Len() == 0 {
			v.Value = emptyValue(r, *v, empty[name])
			delete(empty, name)
		}
		if len(undeclared) > 0 && undeclared[0] == name {
			v.Undeclared, undeclared = true, undeclared[1:]
		}
	}
	if len(empty) > 0 || len(undeclared) > 0 {
		r.fail("it has notes on variables that it does not hold")
	}
	return vars
}

// emptyValue gives an empty collection the type that was noted for it.
func emptyValue(r *reader, v Variable, typeName string) coerce.Value {
	t, err := coerce.ParseType(typeName)
	if err != nil || t.IsList() != v.Value.Type().IsList() || t.IsMap() != v.Value.Type().IsMap() {
		r.fail("the empty collection %q has no type", v.Name)
	}
	return t.Zero()
}
