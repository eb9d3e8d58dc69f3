// Server is a small HTTP service that keeps players' heroes, in a file or in
// PostgreSQL. It has no logins, which a real game would put in front of it.
//
//	PUT    /accounts/wren/mage  {"Place": "The Mill"}, with If-Match or If-None-Match: *
//	GET    /accounts/wren/mage  the hero, with an ETag
//	GET    /accounts/wren       the account's heroes
//	DELETE /accounts/wren       erases the account
//	POST   /trades              {"ID": "t1", "From": "wren/mage", "To": "ash/knight", "Gold": 25}
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist/postgres"
)

func main() {
	listen := flag.String("listen", "localhost:8080", "the `address` to serve on")
	place := flag.String("saves", "heroes.db", "a save `file`, or a postgres:// URL")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, *listen, *place); err != nil {
		log.Fatal(err)
	}
}

// run serves until ctx ends, and then lets the requests in hand finish.
func run(ctx context.Context, listen, place string) error {
	saves, err := openSaves(ctx, place)
	if err != nil {
		return err
	}
	server := &http.Server{Addr: listen, Handler: newHandler(saves), ReadTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	log.Print("listening on ", listen)
	select {
	case err = <-failed:
	case <-ctx.Done():
		err = server.Shutdown(context.Background())
	}
	return errors.Join(err, saves.Close())
}

func openSaves(ctx context.Context, place string) (*carryover.Saves[Hero], error) {
	if !strings.Contains(place, "://") {
		return carryover.Open(schema, &carryover.Options{Path: place})
	}
	db, err := postgres.Open(ctx, place)
	if err != nil {
		return nil, err
	}
	return carryover.Open(schema, &carryover.Options{Backend: db})
}
