//go:build integration && linux

package indexeddb

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/carryover-go/carryover/e2e/chromium"
)

func TestDeleteAtAFullQuota(t *testing.T) {
	url := chromium.Serve(t, chromium.Build(t, pageSource, "build"))
	// Deleting slot1 brings the site under the first quota, and leaves it over the second.
	for _, quota := range []float64{2e6, 1} {
		t.Run(fmt.Sprint(quota), func(t *testing.T) {
			profile := chromium.NewProfile(t)
			// Chromium remembers for a while that a site has room, so a new quota takes a restart.
			restart := func(quota float64) (*chromium.Browser, chromium.Tab) {
				browser := chromium.Start(t, profile)
				tab := browser.Open("about:blank")
				tab.Do(chromium.SetQuota(url, quota), chromedp.Navigate(url))
				return browser, ready(tab)
			}
			browser, tab := restart(1e9)
			wantEqual(t, tab.Eval("save(1, 4000000)")+" "+tab.Eval("saveTo('other', 2, 1000)"), "saved saved")
			browser.Kill()

			browser, tab = restart(quota)
			if got := tab.Eval("saveTo('other', 3, 1000)"); !strings.Contains(got, "quota for this site is full") {
				t.Fatalf("got %q", got)
			}
			wantEqual(t, tab.Eval("remove()")+" "+tab.Eval("list()"), "deleted [other=2]")
			if quota > 1 {
				wantSoon(t, tab, "saveTo('other', 2, 2000)", "saved")
			}
			browser.Kill()

			_, tab = restart(1e9)
			wantEqual(t, fmt.Sprintln(tab.Eval("load()"), tab.Eval("save(4, 0)"), tab.Eval("list()")), "0 saved [other=2 slot1=4]\n")
		})
	}
}

func TestSiteDataClearedWhileOpen(t *testing.T) {
	url := chromium.Serve(t, chromium.Build(t, pageSource, "build"))
	for name, clearData := range map[string]chromedp.Action[chromedp.Void]{
		"by the player": chromium.ClearSiteData(url),
		"by a script": chromedp.Evaluate[chromedp.Void](
			`new Promise(done => indexedDB.deleteDatabase("page/saves.db").onsuccess = () => done())`, chromedp.EvalAwaitPromise),
	} {
		t.Run(name, func(t *testing.T) {
			browser := chromium.Start(t, chromium.NewProfile(t))
			tab, other := ready(browser.Open(url)), ready(browser.Open(url))
			wantEqual(t, tab.Eval("save(1, 0)"), "saved")
			other.Do(clearData)
			wantEqual(t, tab.Eval("save(2, 0)")+" "+other.Eval("list()"), "saved [slot1=2]")

			// Another tab begins the slot again, and reaches the same revision number.
			other.Do(clearData)
			wantEqual(t, other.Eval("save(3, 0)")+" "+tab.Eval("save(4, 0)")+" "+tab.Eval("load()"), "saved conflict 3")

			tab.Eval(`void (async () => { for (let n = 10; (globalThis.last = await save(n, 200000)) == "saved"; n++) globalThis.done = n })()`)
			for range 3 {
				tab.Eval("globalThis.until = (globalThis.done ?? 10) + 3")
				tab.Await("globalThis.done > until || globalThis.last && last != 'saved'")
				other.Do(clearData)
			}
			tab.Eval("until = done + 3")
			tab.Await("done > until || last != 'saved'")
			wantEqual(t, tab.Eval("last"), "saved")
		})
	}
}

func TestADamagedRecord(t *testing.T) {
	url := chromium.Serve(t, chromium.Build(t, pageSource, "build"))
	tab := ready(chromium.Start(t, chromium.NewProfile(t)).Open(url))
	wantEqual(t, tab.Eval("save(1, 0)")+" "+tab.Eval("save(2, 0)"), "saved saved")
	tab.Damage("page/saves.db", "slots")
	wantEqual(t, fmt.Sprintln(tab.Eval("list()"), tab.Eval("load()"), tab.Eval("save(3, 0)"), tab.Eval("list()")), "[slot1=2] 2 saved [slot1=3]\n")
	tab.Damage("page/saves.db", "slots")
	wantEqual(t, tab.Eval("remove()")+" "+tab.Eval("list()"), "deleted []")
}

// buildReleased builds the page against the last release that kept records in format 2.
func buildReleased(t *testing.T) string {
	dir := t.TempDir()
	unpack := exec.Command("sh", "-ec", `git -C ../.. archive 84a02e5 | tar -xf - -C "$0"`, dir)
	if out, err := unpack.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if err := os.CopyFS(filepath.Join(dir, "page"), os.DirFS(pageSource)); err != nil {
		t.Fatal(err)
	}
	return chromium.Build(t, dir, "build", "./page")
}

func TestBesideACachedOlderBuild(t *testing.T) {
	url := chromium.Serve(t, chromium.Build(t, pageSource, "build"), buildReleased(t))
	// start has the old build save 1, and the new build load that.
	start := func(t *testing.T) (browser *chromium.Browser, old, current chromium.Tab) {
		browser = chromium.Start(t, chromium.NewProfile(t))
		old, current = ready(browser.Open(url+"/?program=1")), ready(browser.Open(url))
		wantEqual(t, old.Eval("save(1, 0)")+" "+current.Eval("load()"), "saved 1")
		return browser, old, current
	}
	playOn := func(t *testing.T, old chromium.Tab) {
		for gold := 2; gold <= 20; gold++ { // enough to prune every revision that the new build knows of
			wantEqual(t, old.Eval(fmt.Sprintf("save(%d, 0)", gold)), "saved")
		}
	}
	t.Run("the old one saves first", func(t *testing.T) {
		_, old, current := start(t)
		playOn(t, old)
		wantEqual(t, current.Eval("save(100, 0)")+" "+current.Eval("list()"), "conflict [slot1=20]")
	})
	t.Run("the old one saves first and the new one closes", func(t *testing.T) {
		browser, old, current := start(t)
		playOn(t, old)
		current.Eval(`addEventListener("pagehide", () => saveAsync(100, 0))`)
		current.Close()
		wantEqual(t, old.Eval("list()"), "[slot1=20]")
		wantSoon(t, ready(browser.Open(url)), "list()", "[slot1=20 slot1 (conflicted copy)=100]")
	})
	t.Run("the new one closes and the old one plays on", func(t *testing.T) {
		browser, old, current := start(t)
		current.Eval(`addEventListener("pagehide", () => saveAsync(100, 0))`)
		current.Close()
		playOn(t, old)
		wantSoon(t, ready(browser.Open(url)), "list()", "[slot1=20 slot1 (conflicted copy)=100]")
	})
	t.Run("the new one saves first", func(t *testing.T) {
		_, old, current := start(t)
		wantEqual(t, current.Eval("save(100, 0)"), "saved")
		for _, call := range []string{"save(2, 0)", "load()", "overwrite(2, 0)", "saveTo('slot1', 2, 0)", "remove()"} {
			if got := old.Eval(call); !strings.Contains(got, "update the game") {
				t.Errorf("%s gives %q", call, got)
			}
		}
		wantEqual(t, old.Eval("saveTo('other', 2, 0)")+" "+current.Eval("list()"), "saved [other=2 slot1=100]")
	})
}

func TestALostBlobCostsOnlyItsRevision(t *testing.T) {
	url := chromium.Serve(t, chromium.Build(t, pageSource, "build"))
	tab := ready(chromium.Start(t, chromium.NewProfile(t)).Open(url))
	wantEqual(t, tab.Eval("save(1, 100)")+" "+tab.Eval("save(2, 2000000)"), "saved saved")
	tab.Do(chromedp.Reload())
	ready(tab).Eval(`void (Blob.prototype.arrayBuffer = () => Promise.reject(new DOMException("gone", "NotFoundError")))`)
	wantEqual(t, tab.Eval("load()"), "1")
}
