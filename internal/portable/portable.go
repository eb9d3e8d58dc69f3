// Package portable reads and writes the forms in which one save travels outside a
// save file: an export or a bare snapshot, as bytes or as text.
// docs/export.md describes an export to the byte.
package portable

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pasted"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// ErrNotExport means that the data is in none of the forms.
var ErrNotExport = errors.New("not an exported save")

// Save is one travelling save.
type Save struct {
	Snapshot snapshot.Snapshot
	// Schema is the name of the schema that wrote it, or "" if that is not known.
	Schema string
}

// Form is one way to write a [Save]. The zero Form is none.
type Form uint8

// The forms.
const (
	Export       Form = iota + 1 // compressed, with the schema's name
	ExportText                   // the same in base64
	Snapshot                     // as Snapshot.MarshalBinary writes it
	SnapshotText                 // as Snapshot.MarshalText writes it
)

// Peek is how much of its data [FormOf] looks at.
const Peek = pasted.Peek

// How the forms begin. The texts are the magic numbers in base64, as far as the
// magic alone decides the digits.
const (
	exportStart       = "\x89CARRYE"
	exportTextStart   = "iUNBUlJZRQ"
	snapshotStart     = "\x89CARRYS"
	snapshotTextStart = "iUNBUlJZUw"
)

// FormOf tells the form of data from its start, whether or not the rest is sound.
func FormOf(data []byte) Form {
	switch {
	case len(data) == 0:
		return 0
	case beginsLike(data, exportStart):
		return Export
	case beginsLike(data, snapshotStart):
		return Snapshot
	case pasted.Holds(data, exportTextStart):
		return ExportText
	case pasted.Holds(data, snapshotTextStart):
		return SnapshotText
	}
	return 0
}

// beginsLike is bytes.HasPrefix that also accepts data which ends inside start.
func beginsLike(data []byte, start string) bool {
	n := min(len(data), len(start))
	return string(data[:n]) == start[:n]
}

// Encode writes a save in the given form. keys seal an export, and never a bare snapshot.
func Encode(save Save, form Form, keys pieces.Keys) ([]byte, error) {
	if form == SnapshotText {
		return save.Snapshot.MarshalText()
	}
	data, err := save.Snapshot.MarshalBinary()
	if err != nil || form == Snapshot {
		return data, err
	}
	data, err = pack(save.Schema, data, keys)
	if err != nil {
		return nil, err
	}
	if form == ExportText {
		data = base64.RawStdEncoding.AppendEncode(nil, data)
	}
	if err := limit.CheckSize(int64(len(data))); err != nil {
		return nil, fmt.Errorf("the export is %w, and could not be imported again", err)
	}
	return data, nil
}

// Decode reads a save in any form, if keys accept it.
func Decode(data []byte, keys pieces.Keys) (save Save, err error) {
	if err := limit.CheckSize(int64(len(data))); err != nil {
		return Save{}, fmt.Errorf("the export is %w", err)
	}
	switch FormOf(data) {
	case Export:
		save.Schema, data, err = unpack(data, keys)
	case ExportText:
		save.Schema, data, err = unpackText(pasted.Digits(data, exportTextStart), keys)
	case SnapshotText:
		data = fromBase64(pasted.Digits(data, snapshotTextStart))
		err = keys.Accept(0)
	case Snapshot:
		err = keys.Accept(0)
	default:
		err = notExport(data)
	}
	if err == nil {
		err = save.Snapshot.UnmarshalBinary(data)
	}
	if err != nil {
		return Save{}, err
	}
	return save, nil
}

// unpackText is unpack for base64 digits, which may run on into the words of the
// message that they were in.
func unpackText(digits []byte, keys pieces.Keys) (schema string, snap []byte, err error) {
	data := fromBase64(digits)
	h, err := readHeader(data)
	if err != nil {
		return "", nil, err
	}
	if int64(len(data)) > h.total() {
		data = data[:h.total()]
	}
	after := digits[min(len(digits), base64.RawStdEncoding.EncodedLen(len(data))):]
	if bytes.Contains(after, []byte(exportTextStart)) {
		return "", nil, errors.New("the text holds more than one exported save; give only one")
	}
	return unpack(data, keys)
}

// fromBase64 decodes digits, which are all of the alphabet.
func fromBase64(digits []byte) []byte {
	if len(digits)%4 == 1 {
		digits = digits[:len(digits)-1] // One digit is less than a byte.
	}
	data, _ := base64.RawStdEncoding.AppendDecode(nil, digits)
	return data
}

// notExport says what is wrong with data that is in no form.
func notExport(data []byte) error {
	trimmed := bytes.TrimSpace(data)
	switch {
	case len(trimmed) == 0:
		return fmt.Errorf("%w: it is empty", ErrNotExport)
	case beginsLike(trimmed, exportTextStart):
		return cutShort(0)
	case bytes.Contains(data[:min(len(data), 2*len(exportStart))], []byte(exportStart[1:])):
		return damaged(handledAsText)
	}
	return fmt.Errorf("%w, or its beginning is missing; a code begins with %s", ErrNotExport, exportTextStart)
}
