// Package migrate brings a saved snapshot up to today's declarations, and says
// before a release what an update could lose.
//
// [Reconcile] is the one migrator: a store's Resume and savetool both call it.
// [Check] compares declarations with those already released, and needs no save.
// Both are pure, and safe for concurrent use.
package migrate
