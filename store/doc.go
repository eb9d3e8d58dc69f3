// Package store holds a running game's variables.
//
// A [Store] starts from declarations, gives a snapshot to save, and resumes one
// that any earlier version of the game saved. It has three doors onto the same
// variables:
//
//   - [Bind] gives a typed handle, for game code and its loop.
//   - [Store.Get] and [Store.Set] take any key, and create one that is not
//     declared. They suit scene scripts.
//   - [Store.On] gives the five console-variable functions, which know declared
//     names only and say which surface may write.
//
// A write through any door is lossless or refused, and is seen at once by the
// others and by the listeners of [Store.Register]. Everything in the package is
// safe for concurrent use.
package store
