package formula

import (
	"strconv"
	"strings"
)

// Reference returns how a formula names a variable.
func Reference(name string) string {
	if IsIdentifier(name) {
		return "$" + name
	}
	return "var(" + strconv.Quote(name) + ")"
}

// IsIdentifier reports whether a name can follow a $.
func IsIdentifier(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}
