// Package foreign moves saves in and out as JSON.
//
// [Import] reads plain JSON, an ink or Yarn Spinner save, or the output of
// [Export]. [Infer] and [InferNested] work out declarations from such saves, for a game that is
// moving in. Numbers stay exact, and nothing is left out without a [Note].
// docs/import.md gives the rules for each format.
//
// Everything in the package is safe for concurrent use.
package foreign
