package limit

import (
	"encoding/binary"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/errs"
)

// CheckName refuses text that cannot name a variable, a game, a label or an
// attachment.
func CheckName(name string) error {
	if plainASCII(name) {
		return nil
	}
	switch trimmed := strings.TrimSpace(name); {
	case trimmed == "":
		return errors.New("a name cannot be blank")
	case len(name) > Name:
		return errs.Errorf("the name %.20q… is over the limit of 1,024 bytes", name)
	case len(trimmed) != len(name):
		return errs.Errorf("the name %q has space around it", name)
	case !utf8.ValidString(name):
		return errs.Errorf("the name %q is not valid UTF-8", name)
	case strings.ContainsFunc(name, unicode.IsControl):
		return errs.Errorf("the name %q has a control character in it", name)
	}
	return nil
}

// plainASCII accepts nearly every real name, eight bytes at a time: a load
// checks every name in the save.
func plainASCII(name string) bool {
	if name == "" || len(name) > Name {
		return false
	}
	// A byte outside '!' to '~' sets its top bit in one of the two sums.
	const each = 0x0101_0101_0101_0101
	var outside uint64
	if len(name) < 8 {
		for i := range len(name) {
			outside |= uint64((name[i] - '!') | (name[i] + 1))
		}
		return outside&0x80 == 0
	}
	for i := 0; i < len(name); i += 8 {
		// The last word overlaps the one before it, which spares a loop over the odd bytes.
		at := min(i, len(name)-8)
		word := binary.LittleEndian.Uint64([]byte(name[at : at+8]))
		outside |= (word - '!'*each) | (word + each)
	}
	return outside&(0x80*each) == 0
}

// CheckSlot refuses text that cannot name a slot. Players type these, so the
// rule is looser than for other names.
func CheckSlot(slot string) error {
	switch {
	case slot == "":
		return errors.New("a slot needs a name")
	case len(slot) > Name:
		return errs.Errorf("the slot name %.20q… is over the limit of 1,024 bytes", slot)
	case !utf8.ValidString(slot):
		return errs.Errorf("the slot name %q is not valid UTF-8", slot)
	}
	return nil
}
