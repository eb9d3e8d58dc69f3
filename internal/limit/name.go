package limit

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CheckName refuses text that cannot name a variable, a game, a label or an
// attachment.
func CheckName(name string) error {
	switch trimmed := strings.TrimSpace(name); {
	case trimmed == "":
		return errors.New("a name cannot be blank")
	case len(name) > Name:
		return fmt.Errorf("the name %.20q… is over the limit of 1,024 bytes", name)
	case len(trimmed) != len(name):
		return fmt.Errorf("the name %q has space around it", name)
	case printableASCII(name):
		return nil
	case !utf8.ValidString(name):
		return fmt.Errorf("the name %q is not valid UTF-8", name)
	case strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the name %q has a control character in it", name)
	}
	return nil
}

// printableASCII spares nearly every name the rune-by-rune checks: a load
// checks every name in the save.
func printableASCII(s string) bool {
	for i := range len(s) {
		if s[i]-' ' > '~'-' ' {
			return false
		}
	}
	return true
}

// CheckSlot refuses text that cannot name a slot. Players type these, so the
// rule is looser than for other names.
func CheckSlot(slot string) error {
	switch {
	case slot == "":
		return errors.New("a slot needs a name")
	case len(slot) > Name:
		return fmt.Errorf("the slot name %.20q… is over the limit of 1,024 bytes", slot)
	case !utf8.ValidString(slot):
		return fmt.Errorf("the slot name %q is not valid UTF-8", slot)
	}
	return nil
}
