// Package coerce defines the immutable [Value] that a variable holds, its
// [Shape], and the rule that decides every write: a conversion is lossless or it
// is refused. The twelve simplest shapes, which are all that scripts and console
// variables use, each have a [Type].
//
// [To] converts to a declared type, [Of] infers a type where none is declared,
// and [As] reads a Value back as a Go type. A refusal is an [*Error].
//
// Everything in the package is safe for concurrent use.
package coerce
