package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/carryover-go/carryover/cmd/savetool/cli"
)

const oddKeys = `{"a,b": 1, "x[0]": 2, "-": 3, " pad": 4, "q\"` + "`" + `": 5, "in": [{"é, è": 6, "n": 7}], "cells": {"[0, 1]": 8}}`

// readsOddKeys prints the save as encoding/json reads it, and as a takeover does.
const readsOddKeys = `package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/carryover-go/carryover"
)

func main() {
	data := []byte(os.Args[1])
	var game Game
	err := json.Unmarshal(data, &game)
	fmt.Println(game, err)

	schema := carryover.Schema[Game]{Version: 1, Legacy: func([]byte) (any, int, error) { return json.RawMessage(data), 1, nil }}
	snap, _, err := schema.Import(data)
	if err != nil {
		panic(err)
	}
	taken, report, err := schema.Decode(snap)
	fmt.Println(*taken, report.Changes, err)
}
`

func TestInferredGoCompilesAndReadsAnyKey(t *testing.T) {
	goTool, err := exec.LookPath("go")
	if err != nil {
		t.Skip("there is no Go toolchain, as under Wine")
	}
	var out, failure bytes.Buffer
	out.WriteString("package main\n")
	if status := cli.Run(nil, []string{"init", "--from", "-", "--go"}, bytes.NewBufferString(oddKeys), &out, &failure); status != 0 {
		t.Fatal(failure.String())
	}
	folder := t.TempDir()
	types, program := filepath.Join(folder, "types.go"), filepath.Join(folder, "main.go")
	for path, text := range map[string]string{types: out.String(), program: readsOddKeys} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got, err := exec.CommandContext(t.Context(), goTool, "run", types, program, oddKeys).CombinedOutput()
	const game = "{1 2 3 4 5 [{7 6}] map[[0, 1]:8]}"
	if want := game + " <nil>\n" + game + " [] <nil>\n"; err != nil || string(got) != want {
		t.Errorf("%v: got\n%s\nwant\n%s\nfrom\n%s", err, got, want, &out)
	}
}
