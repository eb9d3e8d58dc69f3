package jsonfile

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns the transformer that turns every input's bytes into UTF-8. It
// follows a byte-order mark, and leaves bytes that have none as they are.
func Text() transform.Transformer { return unicode.BOMOverride(transform.Nop) }
