// Package markup shows and changes a store's variables from inside dialogue.
//
//	{$name}               prints a variable
//	{set($name, formula)} writes one
//	{print(a, b, …)}      prints formulas in order
//	{{ and }}             are braces
//
// [Parse] checks the text once. [Text.Dialogue] runs it on a store and may
// write; [Text.Passage] runs it on the passage surface and may not. Either
// gives a [Reveal], which renders the text whole or a character at a time.
// Each tag is evaluated when it is reached, so a write made mid-reveal shows.
// A value is never read as markup.
//
// A [Text] is immutable and safe for concurrent use. A [Reveal] belongs to one
// goroutine at a time.
package markup
