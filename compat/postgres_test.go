//go:build integration && unix

package compat_test

import (
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/internal/pgtest"
	"github.com/carryover-go/carryover/persist/postgres"
)

func newDatabase(t *testing.T) (server *pgtest.Server, url string) {
	server = must(pgtest.Start(""))
	t.Cleanup(func() { check(server.Stop()) })
	return server, must(server.NewDatabase())
}

func databaseAt(t *testing.T, url string) opener {
	return func() *carryover.Options {
		return &carryover.Options{Backend: must(postgres.Open(t.Context(), url))}
	}
}

func TestReleasedDatabaseOpensWholeAndCanBeSavedOver(t *testing.T) {
	server, url := newDatabase(t)
	check(server.RunSQL(url, string(fixture("quest.sql"))))
	wantRevisions(t, databaseAt(t, url).revisions(t), expected("quest.sql"))
	checkSavingOver(t, databaseAt(t, url), expected("quest.sql"))
}
