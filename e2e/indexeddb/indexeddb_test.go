//go:build integration && linux

// Package indexeddb tests the browser's back end in Chromium.
package indexeddb

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/carryover-go/carryover/e2e/chromium"
)

// pageSource is a program that lets a test call a slot from JavaScript.
const pageSource = "../../persist/testdata/page"

func wantEqual(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func number(t *testing.T, text string) int {
	t.Helper()
	n, err := strconv.Atoi(text)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func ready(tab chromium.Tab) chromium.Tab {
	tab.Await("globalThis.save")
	return tab
}

// passInChromium runs a package's tests in the browser, and checks that the named one ran.
func passInChromium(t *testing.T, dir, test, query string) {
	url := chromium.Serve(t, chromium.Build(t, dir, "test", "-c"))
	tab := chromium.Start(t, chromium.NewProfile(t)).Open(url + "/?arg=-test.v" + query)
	tab.Await("globalThis.exited")
	if printed := tab.Eval("printed"); tab.Eval("exited") != "0" || !strings.Contains(printed, "--- PASS: "+test) {
		t.Error(printed)
	}
}

func TestBrowserPassesTheSuite(t *testing.T) {
	passInChromium(t, "../../persist/backendtest", "TestBuiltIn/Model", "&arg=-rapid.checks=30")
}

func TestTheBackEndsOwnTests(t *testing.T) {
	passInChromium(t, "../../persist/internal/indexeddb", "TestPiecesGoThroughTheJournal", "")
}

func TestBrowser(t *testing.T) {
	url := chromium.Serve(t, chromium.Build(t, pageSource, "build"))
	t.Run("reload", func(t *testing.T) {
		tab := ready(chromium.Start(t, chromium.NewProfile(t)).Open(url))
		wantEqual(t, tab.Eval("save(7, 0)"), "saved")
		spy := page.AddScriptToEvaluateOnNewDocumentParams{Source: "navigator.storage.persist = async () => globalThis.asked = true"}
		tab.Do(chromium.Command(page.AddScriptToEvaluateOnNewDocument, spy), chromedp.Reload())
		wantEqual(t, ready(tab).Eval("load()"), "7")
		wantEqual(t, tab.Eval("globalThis.asked"), "true")
	})
	t.Run("killed while saving", func(t *testing.T) {
		profile, acknowledged := chromium.NewProfile(t), 0
		for range 4 {
			browser := chromium.Start(t, profile)
			tab := ready(browser.Open(url))
			gold := number(t, tab.Eval("load()"))
			if gold < acknowledged {
				t.Fatalf("it loads save %d, and %d was acknowledged", gold, acknowledged)
			}
			tab.Eval(fmt.Sprintf(`void (async () => { for (let n = %d; await save(n, 100000) == "saved"; n++) globalThis.done = n })()`, gold+1))
			tab.Await(fmt.Sprint("globalThis.done > ", gold+5))
			acknowledged = number(t, tab.Eval("done"))
			browser.Kill()
		}
	})
	t.Run("two tabs", func(t *testing.T) {
		browser := chromium.Start(t, chromium.NewProfile(t))
		a, b := ready(browser.Open(url)), ready(browser.Open(url))
		wantEqual(t, fmt.Sprintln(a.Eval("load()"), b.Eval("load()"), a.Eval("save(1, 0)"), b.Eval("save(2, 0)"), b.Eval("load()"), b.Eval("save(2, 0)")),
			"0 0 saved conflict 1 saved\n")
	})
	t.Run("full quota", func(t *testing.T) {
		tab := chromium.Start(t, chromium.NewProfile(t)).Open("about:blank")
		tab.Do(chromium.SetQuota(url, 1<<20), chromedp.Navigate(url))
		wantEqual(t, ready(tab).Eval("save(1, 1000)"), "saved")
		if got := tab.Eval("save(2, 4000000)"); !strings.Contains(got, "quota for this site is full") {
			t.Errorf("got %q", got)
		}
		wantEqual(t, tab.Eval("load()")+" "+tab.Eval("save(3, 1000)"), "1 saved")
	})
	t.Run("blocked storage", func(t *testing.T) {
		tab := ready(chromium.Start(t, chromium.NewProfile(t)).Open(url))
		got := tab.Eval(`new Promise(told => {
			onmessage = event => event.source != window && told(event.data);
			document.body.insertAdjacentHTML("beforeend", '<iframe sandbox="allow-scripts" src="/"></iframe>');
		})`)
		if !strings.Contains(got, "the browser blocks storage") {
			t.Errorf("got %q", got)
		}
	})
}

func TestWasmSize(t *testing.T) {
	dir := t.TempDir()
	err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(`package main
import ("encoding/json"; "fmt"; "syscall/js")
func main() {
	var game struct{ Gold int }
	data, _ := json.Marshal(game)
	fmt.Println(json.Unmarshal(data, &game), js.Global())
}`), 0o666)
	if err != nil {
		t.Fatal(err)
	}
	size := func(dir, target string) int64 {
		info, err := os.Stat(chromium.Build(t, dir, "build", "-ldflags=-s -w", target))
		if err != nil {
			t.Fatal(err)
		}
		return info.Size()
	}
	added := size(pageSource, ".") - size(dir, "main.go")
	if t.Logf("Carryover adds %.2f MB", float64(added)/1e6); added > 4.5e6 {
		t.Error("that has grown past 4.5 MB; docs/performance.md gives the figure")
	}
}
