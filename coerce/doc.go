// Package coerce defines the twelve types that a variable can have, the
// immutable [Value] that holds one, and the rule that decides every write:
// a conversion is lossless or it is refused.
//
// [To] converts to a declared type, [Of] infers a type where none is declared,
// and [As] reads a Value back as a Go type. A refusal is an [*Error].
//
// Everything in the package is safe for concurrent use.
package coerce
