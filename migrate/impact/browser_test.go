//go:build integration && unix

package impact_test

import (
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/carryover-go/carryover/internal/chromium"
)

var shots = flag.String("shots", "", "a folder for screenshots")

func TestInABrowser(t *testing.T) {
	html := page(t, 500)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, html) }))
	defer server.Close()
	tab := chromium.Start(t, chromium.NewProfile(t)).Open(server.URL)
	want := func(expression, want string) {
		t.Helper()
		if got := tab.Eval(expression); got != want {
			t.Errorf("%s is %q, want %q", expression, got, want)
		}
	}
	want(`document.images.length + " " + document.querySelector("td").textContent`, "0 "+markup)
	tab.Eval(`document.querySelector("details").open = true`)
	for scheme, paper := range map[string]string{"light": "rgb(246, 247, 248)", "dark": "rgb(21, 24, 27)"} {
		tab.Call("Emulation.setEmulatedMedia", chromium.Params{"features": []chromium.Params{{"name": "prefers-color-scheme", "value": scheme}}})
		want("getComputedStyle(document.body).backgroundColor", paper)
		if *shots != "" && os.WriteFile(filepath.Join(*shots, scheme+".png"), tab.Screenshot(), 0o666) != nil {
			t.Error("the screenshot cannot be written")
		}
	}
	tab.Eval("filter.focus()")
	tab.Call("Input.insertText", chromium.Params{"text": "RELIC"})
	want(`[...document.querySelectorAll("h3")].filter(h => h.checkVisibility()).map(h => h.textContent).join()`, "50 of 500 saves: Bag[] lost an item")
}
