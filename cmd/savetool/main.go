// Savetool inspects, edits, migrates, checks and repairs Carryover saves.
//
// Run "savetool help" for its commands; docs/savetool.md is its manual.
package main

import (
	"github.com/carryover-go/carryover/cmd/savetool/cli"
)

func main() { cli.Main(nil) }
