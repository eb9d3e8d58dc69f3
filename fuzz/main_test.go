// Package fuzz_test holds the properties and fuzz targets. They use the public
// API, and the binder for Go types that are made as the test runs.
package fuzz_test

import (
	"flag"
	"log"
	"os"
	"testing"
)

// TestMain makes the properties repeatable. -rapid.seed=0 picks a new seed, and
// -rapid.checks sets how many cases each one tries.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	os.Exit(m.Run())
}

// must is for calls that fail only if the test itself is wrong.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
