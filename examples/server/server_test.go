package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

type client struct {
	t       *testing.T
	handler http.Handler
}

func newClient(t *testing.T, place string) client {
	saves, err := openSaves(t.Context(), place)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = saves.Close() })
	return client{t, newHandler(saves)}
}

// do sends a request such as "GET /path", checks the reply's status and that its
// body has some text, and returns the header that a later PUT needs.
func (c client) do(request, header, body string, status int, text string) (ifMatch string) {
	c.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, w := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	if name, value, ok := strings.Cut(header, ": "); ok {
		r.Header.Set(name, value)
	}
	c.handler.ServeHTTP(w, r)
	if w.Code != status || !strings.Contains(w.Body.String(), text) {
		c.t.Errorf("%s %s: got %d %s, want %d %s", request, body, w.Code, w.Body, status, text)
	}
	return "If-Match: " + w.Header().Get("ETag")
}

const isNew = "If-None-Match: *"

func trade(id, from, to string, gold int) string {
	return fmt.Sprintf(`{"ID": %q, "From": %q, "To": %q, "Gold": %d}`, id, from, to, gold)
}

// testService takes two clients of one store, which may reach different servers.
func testService(t *testing.T, a, b client) {
	t.Run("ETags", func(t *testing.T) { testETags(client{t, a.handler}, client{t, b.handler}) })
	t.Run("Trades", func(t *testing.T) { testTrades(client{t, a.handler}, client{t, b.handler}) })
	t.Run("Erasing", func(t *testing.T) { testErasing(client{t, a.handler}, client{t, b.handler}) })
}

func testETags(a, b client) {
	a.do("GET /accounts/ivy/mage", "", "", 404, "no such hero")
	first := a.do("PUT /accounts/ivy/mage", isNew, `{"Place": "mill"}`, 200, `"Gold":1000`)
	b.do("PUT /accounts/ivy/mage", isNew, `{"Place": "cave"}`, 412, "has changed")
	b.do("PUT /accounts/ivy/mage", first, `{"Place": "marsh"}`, 200, "marsh")
	a.do("PUT /accounts/ivy/mage", first, `{"Place": "cave"}`, 412, "has changed")
	a.do("PUT /accounts/ivy/mage", "", `{"Place": "cave"}`, 428, "If-Match")
	newest := a.do("GET /accounts/ivy/mage", "", "", 200, "marsh")
	a.do("PUT /accounts/ivy/mage", newest, `{"Gold": 9999}`, 400, "Gold")
	a.do("PUT /accounts/ivy/mage", newest, `{"Place": "cave"}`, 200, "cave")
	a.do("PUT /accounts/ivy%2Fx/mage", isNew, `{}`, 400, "a name")
}

func testTrades(a, b client) {
	before := a.do("PUT /accounts/wren/mage", isNew, `{"Place": "mill"}`, 200, "")
	a.do("PUT /accounts/ash/knight", isNew, `{}`, 200, "")
	var trading sync.WaitGroup
	for i := range 20 {
		for _, c := range []client{a, b} { // Each trade is sent twice.
			trading.Go(func() { c.do("POST /trades", "", trade(fmt.Sprint("t", i), "wren/mage", "ash/knight", 5), 204, "") })
			trading.Go(func() { c.do("POST /trades", "", trade(fmt.Sprint("u", i), "ash/knight", "wren/mage", 2), 204, "") })
		}
	}
	trading.Wait()
	a.do("POST /trades", "", trade("big", "wren/mage", "ash/knight", 941), 409, "too little")
	a.do("POST /trades", "", trade("lost", "wren/mage", "no/body", 1), 404, "")
	a.do("POST /trades", "", trade("self", "wren/mage", "wren/mage", 1), 400, "")
	a.do("POST /trades", "", trade("theft", "wren/mage", "ash/knight", -1), 400, "")
	a.do("PUT /accounts/wren/mage", before, `{}`, 412, "")
	a.do("GET /accounts/wren/mage", "", "", 200, `"Gold":940`)
	b.do("GET /accounts/ash/knight", "", "", 200, `"Gold":1060`)
	b.do("GET /accounts/wren", "", "", 200, `{"wren/mage":"mill"}`)
}

func testErasing(a, b client) {
	old := a.do("PUT /accounts/bo/one", isNew, `{"Place": "mill"}`, 200, "")
	a.do("PUT /accounts/bo/two", isNew, `{"Place": "cave"}`, 200, "")
	a.do("PUT /accounts/bob/one", isNew, `{"Place": "marsh"}`, 200, "")
	b.do("GET /accounts/bo", "", "", 200, `{"bo/one":"mill","bo/two":"cave"}`)
	b.do("DELETE /accounts/bo", "", "", 204, "")
	a.do("GET /accounts/bo", "", "", 200, `{}`)
	a.do("GET /accounts/bob/one", "", "", 200, "marsh")

	// An ETag from before does not match a new hero of the same name.
	a.do("PUT /accounts/bo/one", isNew, `{}`, 200, "")
	a.do("PUT /accounts/bo/one", old, `{"Place": "mill"}`, 412, "")
}

func TestOnAFile(t *testing.T) {
	c := newClient(t, filepath.Join(t.TempDir(), "heroes.db"))
	testService(t, c, c)
}
