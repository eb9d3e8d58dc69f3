// Package containers has tests that save other projects' containers. It is a module
// of its own, so that no game downloads them.
package containers
