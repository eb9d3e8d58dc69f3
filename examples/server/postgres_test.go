//go:build integration && unix

package main

import (
	"testing"

	"github.com/carryover-go/carryover/internal/pgtest"
)

func TestTwoServersOnPostgreSQL(t *testing.T) {
	server, err := pgtest.Start("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() })
	url, err := server.NewDatabase()
	if err != nil {
		t.Fatal(err)
	}
	testService(t, newClient(t, url), newClient(t, url))
}
