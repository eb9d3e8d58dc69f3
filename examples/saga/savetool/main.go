// Savetool is this game's own, which can run its Go steps and read its JSON saves.
package main

import (
	"github.com/carryover-go/carryover/cmd/savetool/cli"
	"github.com/carryover-go/carryover/examples/saga"
)

func main() { cli.Main(saga.Schema) }
