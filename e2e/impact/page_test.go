//go:build integration && linux

// Package impact tests the page that sums up an update, in Chromium.
package impact

import (
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/carryover-go/carryover/e2e/chromium"
	"github.com/carryover-go/carryover/internal/impacttest"
)

var shots = flag.String("shots", "", "a folder for screenshots")

func TestInABrowser(t *testing.T) {
	html := impacttest.Page(t, 500)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, html) }))
	defer server.Close()
	tab := chromium.Start(t, chromium.NewProfile(t)).Open(server.URL)
	want := func(expression, want string) {
		t.Helper()
		if got := tab.Eval(expression); got != want {
			t.Errorf("%s is %q, want %q", expression, got, want)
		}
	}
	want(`document.images.length + " " + document.querySelector("td").textContent`, "0 "+impacttest.Markup)
	tab.Eval(`document.querySelector("details").open = true`)
	for scheme, paper := range map[string]string{"light": "rgb(246, 247, 248)", "dark": "rgb(21, 24, 27)"} {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
		tab.Do(chromium.Command(emulation.SetEmulatedMedia, media))
		want("getComputedStyle(document.body).backgroundColor", paper)
		if *shots != "" {
			tab.Screenshot(filepath.Join(*shots, scheme+".png"))
		}
	}
	tab.Do(chromedp.SendKeys(chromedp.ID("filter"), "RELIC"))
	want(`[...document.querySelectorAll("h3")].filter(h => h.checkVisibility()).map(h => h.textContent).join()`, "50 of 500 saves: Bag[] lost an item")
}
