//go:build integration && unix

package postgres_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/internal/pgtest"
	"github.com/carryover-go/carryover/migrate/bulk"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/backendtest"
	"github.com/carryover-go/carryover/persist/postgres"
)

// newDatabaseWith makes a database that has a default for one setting.
func newDatabaseWith(s *pgtest.Server, setting string) string {
	url := must(s.NewDatabase())
	check(s.RunSQL(url, `ALTER DATABASE :"DBNAME" SET `+setting))
	return url
}

// playAndMigrate has several servers raise the gold of shared slots at once while a
// migration runs, and checks that no grant is lost.
func playAndMigrate(t *testing.T, open func() *postgres.DB) {
	const servers, grants, slots = 6, 30, 3
	var playing sync.WaitGroup
	for range servers {
		playing.Go(func() {
			saves := must(carryover.Open(schema, &carryover.Options{Backend: open()}))
			defer saves.Close()
			for done := 0; done < grants; {
				switch err := grant(saves.Slot(fmt.Sprint(done%slots)), 1, ""); {
				case err == nil:
					done++
				case !errors.Is(err, carryover.ErrConflict):
					t.Error(err)
					return
				}
			}
		})
	}
	playing.Wait()

	later := carryover.Schema[game]{Version: 2}
	file := must(persist.New(open(), nil))
	defer file.Close()
	if summary, err := bulk.Migrate(t.Context(), file, must(later.Declarations()), nil); err != nil || summary.Written != slots {
		t.Errorf("the migration gave %+v and %v", summary, err)
	}
	saves := must(carryover.Open(later, &carryover.Options{Backend: open()}))
	defer saves.Close()
	for i := range slots {
		wantGold(t, saves, fmt.Sprint(i), servers*grants/slots)
	}
}

func TestAnyDefaultIsolationWorks(t *testing.T) {
	for _, level := range []string{"serializable", "repeatable read"} {
		url := newDatabaseWith(server, "default_transaction_isolation = '"+level+"'")
		playAndMigrate(t, func() *postgres.DB { return must(postgres.Open(t.Context(), url)) })
	}
}

func TestAnyQueryModeWorks(t *testing.T) {
	for _, mode := range []string{"cache_describe", "describe_exec", "exec", "simple_protocol"} {
		url := must(server.NewDatabase()) + "&default_query_exec_mode=" + mode
		playAndMigrate(t, func() *postgres.DB { return must(postgres.Open(t.Context(), url)) })
	}
}

func TestPgBouncerInTransactionMode(t *testing.T) {
	bouncer := must(server.StartBouncer())
	defer bouncer.Stop()
	newURL := func() string { return strings.Replace(must(server.NewDatabase()), server.Addr, bouncer.Addr, 1) }

	url := newURL()
	playAndMigrate(t, func() *postgres.DB { return must(postgres.Open(t.Context(), url)) })
	pool := newPool(t, newURL())
	playAndMigrate(t, func() *postgres.DB { return must(postgres.New(t.Context(), pool)) })
	backendtest.Run(t, func(t *testing.T) backendtest.Opener {
		url := newURL()
		return func() (backend.Backend, error) { return postgres.Open(t.Context(), url) }
	})
}

func TestSavesSurviveACrashWithSynchronousCommitOff(t *testing.T) {
	own := must(pgtest.Start(""))
	defer func() { check(own.Stop()) }()
	url := newDatabaseWith(own, "synchronous_commit = off")
	// The longer PostgreSQL puts off writing its log, the surer the crash is to lose it.
	check(own.RunSQL(url, `ALTER SYSTEM SET wal_writer_delay = '10s'; SELECT pg_reload_conf(), pg_sleep(0.3)`))
	saves := openSaves(t, url)
	for range 5 {
		check(grant(saves.Slot("a"), 1, ""))
	}
	check(own.Crash())
	wantGold(t, saves, "a", 5)
}

func TestTheGamesOwnPoolKeepsItsSettings(t *testing.T) {
	pool := newPool(t, newDatabaseWith(server, "synchronous_commit = off")+"&pool_max_conns=1")
	settings := func() (all string) {
		check(pool.QueryRow(t.Context(), `SELECT string_agg(name || '=' || setting, ' ' ORDER BY name) FROM pg_settings`).Scan(&all))
		return all
	}
	before := settings()
	saves := must(carryover.Open(schema, &carryover.Options{Backend: must(postgres.New(t.Context(), pool))}))
	check(grant(saves.Slot("a"), 1, ""))
	if settings() != before {
		t.Error("a setting has outlasted its transaction")
	}
}

func TestTheTablesAreInTheFirstSchema(t *testing.T) {
	url := must(server.NewDatabase())
	public := openSaves(t, url)
	check(grant(public.Slot("a"), 1, ""))
	check(server.RunSQL(url, `CREATE SCHEMA "My carryover_game"; ALTER DATABASE :"DBNAME" SET search_path = "My carryover_game", public`))

	first := openSaves(t, url)
	wantGold(t, first, "a", 0)
	check(grant(first.Slot("a"), 10, ""))
	wantGold(t, first, "a", 10)
	wantGold(t, public, "a", 1)

	if _, err := postgres.Open(t.Context(), url+"&search_path=nowhere"); err == nil || !strings.Contains(err.Error(), "search_path") {
		t.Errorf("got %v", err)
	}
}

func TestOpenReadOnlyWritesNothing(t *testing.T) {
	url := must(server.NewDatabase())
	reader := must(carryover.Open(schema, &carryover.Options{Backend: must(postgres.OpenReadOnly(t.Context(), url))}))
	defer reader.Close()
	if slots, err := reader.List(); err != nil || len(slots) > 0 {
		t.Errorf("got %v and %v", slots, err)
	}
	if err := grant(reader.Slot("a"), 1, ""); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
	var tables int
	check(newPool(t, url).QueryRow(t.Context(), `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`).Scan(&tables))
	if tables > 0 {
		t.Errorf("it has made %d tables", tables)
	}
	check(grant(openSaves(t, url).Slot("a"), 5, ""))
	wantGold(t, reader, "a", 5)
}

// sqlInTheManual returns the sql blocks of docs/postgres.md: the tables, then the rights.
func sqlInTheManual() (blocks []string) {
	for _, rest := range strings.Split(string(must(os.ReadFile("../../docs/postgres.md"))), "```sql\n")[1:] {
		block, _, _ := strings.Cut(rest, "```")
		blocks = append(blocks, block)
	}
	return blocks
}

func TestTheTablesOfTheLastReleaseGainWhatTheyLack(t *testing.T) {
	owner := must(server.NewDatabase())
	tables := sqlInTheManual()[0]
	split := strings.Index(tables, "CREATE TABLE carryover_pieces")
	check(server.RunSQL(owner, tables[:split]+`REVOKE CREATE ON SCHEMA public FROM PUBLIC;
		CREATE ROLE writer LOGIN PASSWORD '`+pgtest.Password+`'; GRANT ALL ON ALL TABLES IN SCHEMA public TO writer;
		CREATE ROLE reader LOGIN PASSWORD '`+pgtest.Password+`'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader`))
	as := func(role string) string { return strings.Replace(owner, "//game:", "//"+role+":", 1) }

	wantGold(t, openSaves(t, as("reader")), "a", 0)
	_, err := postgres.Open(t.Context(), as("writer"))
	if err == nil || !strings.HasSuffix(strings.ReplaceAll(err.Error(), `"public".`, ""), ":\n"+tables[split:]) {
		t.Errorf("before the table exists: %v", err)
	}
	openSaves(t, owner)
	_, err = postgres.Open(t.Context(), as("writer"))
	if err == nil || !strings.Contains(err.Error(), "grant it") {
		t.Errorf("before the grant: %v", err)
	}
	check(server.RunSQL(owner, `GRANT ALL ON carryover_pieces TO writer`))
	check(grant(openSaves(t, as("writer")).Slot("a"), 1, ""))
}

func TestTheManualsTablesAndRightsAreEnough(t *testing.T) {
	owner := must(server.NewDatabase())
	check(server.RunSQL(owner, `CREATE ROLE game_server LOGIN PASSWORD '`+pgtest.Password+`'; REVOKE CREATE ON SCHEMA public FROM PUBLIC`))
	url := strings.Replace(owner, "//game:", "//game_server:", 1)
	manual := sqlInTheManual()

	_, err := postgres.Open(t.Context(), url)
	if err == nil || !strings.HasSuffix(strings.ReplaceAll(err.Error(), `"public".`, ""), manual[0]) {
		t.Fatalf("the error should end with the manual's SQL, and is %v", err)
	}
	check(server.RunSQL(owner, manual[0]+manual[1]))
	playAndMigrate(t, func() *postgres.DB { return must(postgres.Open(t.Context(), url)) })
}
