// Savetool inspects, edits, migrates, checks and repairs Carryover saves.
//
// Run "savetool help" for its commands; docs/savetool.md is its manual.
package main

import (
	"os"

	"github.com/carryover-go/carryover/cmd/savetool/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
