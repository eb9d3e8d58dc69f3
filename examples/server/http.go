package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist"
)

// No part of a slot's name has a slash, so one account's prefix is never another's.
var (
	accountName = regexp.MustCompile(`^[\w-]{1,64}$`)
	slotName    = regexp.MustCompile(`^[\w-]{1,64}/[\w-]{1,64}$`)
)

type service struct{ saves *carryover.Saves[Hero] }

func newHandler(saves *carryover.Saves[Hero]) http.Handler {
	s, mux := service{saves}, http.NewServeMux()
	mux.Handle("GET /accounts/{account}/{hero}", handler(s.get))
	mux.Handle("PUT /accounts/{account}/{hero}", handler(s.put))
	mux.Handle("GET /accounts/{account}", handler(s.list))
	mux.Handle("DELETE /accounts/{account}", handler(s.erase))
	mux.Handle("POST /trades", handler(s.trade))
	return http.MaxBytesHandler(mux, 4096)
}

func (s service) get(w http.ResponseWriter, r *http.Request) error {
	slot := s.slot(r)
	hero, _, err := slot.Load()
	if err != nil {
		return err
	}
	return writeHero(w, slot, hero)
}

// put creates a hero or moves one. The ETag is the revision, so a client that has
// not seen the newest save cannot replace it, whichever server it reaches.
func (s service) put(w http.ResponseWriter, r *http.Request) error {
	revision, err := expectedRevision(r)
	if err != nil {
		return err
	}
	var move struct{ Place string }
	if err := readJSON(r, &move); err != nil {
		return err
	}
	slot := s.slot(r)
	hero, _, err := slot.LoadOrNew()
	if err != nil {
		return err
	}
	hero.Place = move.Place
	slot.SetLabel("place", hero.Place)
	slot.Expect(revision)
	if err := slot.Save(hero); err != nil {
		return err
	}
	return writeHero(w, slot, hero)
}

// list gives each hero's place from its label, without decoding a save.
func (s service) list(w http.ResponseWriter, r *http.Request) error {
	heroes, err := s.saves.ListPrefix(r.PathValue("account") + "/")
	if err != nil {
		return err
	}
	places := map[string]string{}
	for _, hero := range heroes {
		places[hero.Slot] = hero.Labels["place"]
	}
	return writeJSON(w, places)
}

func (s service) erase(w http.ResponseWriter, r *http.Request) error {
	if err := eraseAccount(r.Context(), s.saves, r.PathValue("account")); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s service) trade(w http.ResponseWriter, r *http.Request) error {
	var t Trade
	if err := readJSON(r, &t); err != nil {
		return err
	}
	if !accountName.MatchString(t.ID) || !slotName.MatchString(t.From) || !slotName.MatchString(t.To) || t.From == t.To || t.Gold <= 0 {
		return refusal{http.StatusBadRequest, "a trade needs an ID, two different heroes as account/hero, and some gold"}
	}
	if err := t.apply(r.Context(), s.saves); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s service) slot(r *http.Request) *carryover.Slot[Hero] {
	return s.saves.Slot(r.PathValue("account") + "/" + r.PathValue("hero")).WithContext(r.Context())
}

// expectedRevision returns 0 for a request that must find the slot empty.
func expectedRevision(r *http.Request) (uint64, error) {
	if r.Header.Get("If-None-Match") == "*" {
		return 0, nil
	}
	revision, err := strconv.ParseUint(strings.Trim(r.Header.Get("If-Match"), `"`), 10, 64)
	if err != nil {
		return 0, refusal{http.StatusPreconditionRequired, "send If-Match with the hero's ETag, or If-None-Match: * for a new hero"}
	}
	return revision, nil
}

func readJSON(r *http.Request, into any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return refusal{http.StatusBadRequest, "the body is not valid: " + err.Error()}
	}
	return nil
}

func writeHero(w http.ResponseWriter, slot *carryover.Slot[Hero], hero *Hero) error {
	w.Header().Set("ETag", fmt.Sprintf(`"%d"`, slot.Revision()))
	return writeJSON(w, map[string]any{"Place": hero.Place, "Gold": hero.Gold})
}

func writeJSON(w http.ResponseWriter, body any) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(body)
}

// handler checks a request's names, gives it a deadline, and turns its error into a reply.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for _, name := range []string{r.PathValue("account"), r.PathValue("hero")} {
		if name != "" && !accountName.MatchString(name) {
			http.Error(w, "a name is 1 to 64 letters, digits, - or _", http.StatusBadRequest)
			return
		}
	}
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
	defer cancel()
	if err := h(w, r.WithContext(ctx)); err != nil {
		reply := refusalFor(err)
		if reply.status >= http.StatusInternalServerError {
			log.Printf("%s %q: %v", r.Method, r.URL.Path, err)
		}
		http.Error(w, reply.message, reply.status)
	}
}

// refusal is an error that is fit to show to a client.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func refusalFor(err error) refusal {
	var own refusal
	switch {
	case errors.As(err, &own):
		return own
	case errors.Is(err, carryover.ErrUncertain):
		return refusal{http.StatusServiceUnavailable, "this may or may not have been saved; send the same request again"}
	case errors.Is(err, errTooPoor):
		return refusal{http.StatusConflict, err.Error()}
	case errors.Is(err, carryover.ErrNoSlot):
		return refusal{http.StatusNotFound, "there is no such hero"}
	case errors.Is(err, carryover.ErrConflict):
		return refusal{http.StatusPreconditionFailed, "the hero has changed; get it again"}
	case errors.Is(err, carryover.ErrNewer), errors.Is(err, persist.ErrNewerFormat):
		return refusal{http.StatusServiceUnavailable, "a newer server has saved this hero; try again"}
	case errors.Is(err, context.DeadlineExceeded):
		return refusal{http.StatusServiceUnavailable, "that took too long; try again"}
	}
	return refusal{http.StatusInternalServerError, "something went wrong on the server"}
}
