//go:build integration && linux

package glade

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/carryover-go/carryover/e2e/chromium"
)

var pictures = flag.String("pictures", "", "a folder for screenshots of the web build")

// The size of the game's screen, in its own pixels.
const width, height = 384, 320

// site hosts the game with its own page, and lets browsers cache it for a day.
// Each site is an origin of its own, and so has its own storage.
type site struct {
	t       *testing.T
	browser *chromium.Browser
	url     string
	// release is the build that is deployed.
	release atomic.Value
	// line is held to stall the download of the game.
	line sync.RWMutex
}

func newSite(t *testing.T, browser *chromium.Browser, builds map[string]string) *site {
	s := &site{t: t, browser: browser}
	s.release.Store("release2")
	files := map[string]string{"/": source + "/index.html", "/wasm_exec.js": chromium.Runtime(t)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := files[r.URL.Path]
		if r.URL.Path == "/main.wasm" {
			s.line.RLock()
			defer s.line.RUnlock()
			release := s.release.Load().(string)
			path = builds[release]
			w.Header().Set("ETag", `"`+release+`"`)
		}
		file, err := os.Open(path)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		defer file.Close()
		w.Header().Set("Cache-Control", "max-age=86400")
		http.ServeContent(w, r, path, time.Time{}, file)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// web is a player with a tab.
type web struct {
	chromium.Tab
	site    *site
	lastKey string
	closed  bool
}

// newTab returns a blank tab, in which all that the game prints will gather in printed.
func (s *site) newTab() *web {
	w := &web{Tab: s.browser.Open("about:blank").In(s.t), site: s}
	s.t.Cleanup(w.close)
	listen := page.AddScriptToEvaluateOnNewDocumentParams{Source: `globalThis.printed = ""; console.log = line => printed += line + "\n"`}
	w.Do(chromium.Command(page.AddScriptToEvaluateOnNewDocument, listen), chromedp.EmulateViewport(width, height))
	return w
}

// open returns a tab that shows the menu.
func (s *site) open() *web {
	w := s.newTab()
	w.visit()
	w.await("Press 1")
	return w
}

func (w *web) close() {
	if !w.closed {
		w.closed = true
		w.Close()
	}
}

// visit follows a link to the game. Unlike a reload, that uses what the browser has cached.
func (w *web) visit() { w.Do(chromedp.Navigate("about:blank"), chromedp.Navigate(w.site.url)) }

func (w *web) start(release string) {
	w.site.release.Store(release)
	w.visit()
}

// settle waits until the game has run a tick and drawn it.
func (w *web) settle() {
	w.Eval(`(async () => { for (let i = 0; i < 4; i++) await new Promise(requestAnimationFrame) })()`)
}

func (w *web) key(name string, down bool) {
	if down && name == w.lastKey {
		w.settle() // the game must see the key come up first
	}
	w.lastKey = name
	event := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyUp, Code: name}
	switch {
	case name == "Escape" || name == "Enter":
	case len(name) > 1:
		event.Code = "Arrow" + name
	case "0" <= name && name <= "9":
		event.Code = "Digit" + name
	default:
		event.Code = "Key" + strings.ToUpper(name)
	}
	if down {
		event.Type = input.DispatchKeyEventTypeKeyDown
	}
	w.Do(chromium.Command(input.DispatchKeyEvent, event))
}

func (w *web) await(line string) {
	w.site.t.Helper()
	w.Await(fmt.Sprintf("printed.includes(%q)", line))
	w.Eval(fmt.Sprintf("printed = printed.slice(printed.indexOf(%q) + 1)", line))
}

// touch holds a finger on a point of the game's screen until the game has answered.
func (w *web) touch(x, y float64, answer string) {
	var pageWidth, pageHeight float64
	if _, err := fmt.Sscan(w.Eval(`innerWidth + " " + innerHeight`), &pageWidth, &pageHeight); err != nil {
		w.site.t.Fatal(err)
	}
	scale := pageWidth / width // the screen fills an upright phone's width, and is centred
	finger := []*input.TouchPoint{{X: x * scale, Y: (pageHeight-height*scale)/2 + y*scale}}
	w.Do(chromium.Command(input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: input.DispatchTouchEventTypeTouchStart, TouchPoints: finger}))
	w.await(answer)
	w.Do(chromium.Command(input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: input.DispatchTouchEventTypeTouchEnd, TouchPoints: []*input.TouchPoint{}}))
	w.settle()
}

func (w *web) picture(name string) {
	if *pictures != "" {
		w.settle()
		w.Screenshot(filepath.Join(*pictures, name+".png"))
	}
}
