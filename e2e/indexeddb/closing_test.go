//go:build integration && linux

package indexeddb

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/carryover-go/carryover/e2e/chromium"
)

var rounds = flag.Int("rounds", 2, "how often to try each way of closing a page")

// exits are the ways in which a player leaves a page.
var exits = map[string]func(chromium.Tab){
	"close":  chromium.Tab.Close,
	"reload": func(tab chromium.Tab) { tab.Do(chromedp.Reload()) },
	"leave":  func(tab chromium.Tab) { tab.Do(chromedp.Navigate("about:blank")) },
}

func TestASaveWhileThePageCloses(t *testing.T) {
	url := chromium.Serve(t, chromium.Build(t, pageSource, "build"))
	browser := chromium.Start(t, chromium.NewProfile(t))
	watcher := ready(browser.Open(url))
	gold := 0
	// Each script arranges for gold to be saved as the page closes.
	for name, script := range map[string]string{
		"pagehide":         `addEventListener("pagehide", () => saveAsync(gold, 1000))`,
		"visibilitychange": `document.addEventListener("visibilitychange", () => saveAsync(gold, 1000))`,
		"a large save":     `addEventListener("pagehide", () => save(gold, 300000))`,
		"a new handle":     `addEventListener("pagehide", () => saveTo("slot1", gold, 1000))`,
		"at each move":     `for (let n = 12; n >= 0; n--) void saveAsync(gold - n, 100000)`,
		"amid autosaves": `let more = true; void (async () => { for (let n = 1; more; n++) await saveAsync(-n, 1000) })();
			addEventListener("pagehide", () => { more = false; saveAsync(gold, 1000) }, true)`,
		"behind others": `addEventListener("pagehide", () => { for (let n = 12; n >= 0; n--) saveAsync(gold - n, 1000) }, true)`,
	} {
		for way, exit := range exits {
			t.Log(name, way)
			for range *rounds {
				gold += 100
				tab := ready(browser.Open(url))
				// Chromium compiles WebAssembly at its first use. On a busy machine that alone
				// can outlast the time that it gives a closing page.
				wantEqual(t, tab.Eval("load().then(() => saveAsync(0, 0))"), "saved")
				tab.Eval(fmt.Sprintf("const gold = %d; %s", gold, script))
				exit(tab)
				wantSoon(t, watcher, "list()", fmt.Sprintf("[slot1=%d]", gold))
				if way != "close" {
					tab.Close()
				}
			}
		}
	}
}

// wantSoon allows for a closed tab whose process has yet to run its last handlers.
func wantSoon(t *testing.T, tab chromium.Tab, expression, want string) {
	t.Helper()
	wantEqual(t, tab.Eval(fmt.Sprintf(`(async () => {
		for (const end = Date.now() + 5000; Date.now() < end && await %[1]s != %[2]q; ) await new Promise(go => setTimeout(go, 100));
		return %[1]s;
	})()`, expression, want)), want)
}

func TestAClosingTabBuriesNothing(t *testing.T) {
	url := chromium.Serve(t, chromium.Build(t, pageSource, "build"))
	browser := chromium.Start(t, chromium.NewProfile(t))
	stale, other := ready(browser.Open(url)), ready(browser.Open(url))
	wantEqual(t, stale.Eval("save(1, 0)"), "saved")
	wantEqual(t, other.Eval("load()")+" "+other.Eval("save(2, 0)"), "1 saved")
	// The second of these builds on the first, which has the same number as the other tab's.
	stale.Eval(`addEventListener("pagehide", () => { save(3, 0); save(4, 0) })`)
	stale.Close()
	wantSoon(t, other, "list()", "[slot1=2 slot1 (conflicted copy)=4]")
	wantEqual(t, other.Eval("save(5, 0)"), "saved")
}

// A phone may freeze a hidden page and then kill it, with no pagehide.
func TestAHiddenPageCommitsWithinTheHandler(t *testing.T) {
	url := chromium.Serve(t, chromium.Build(t, pageSource, "build"))
	browser := chromium.Start(t, chromium.NewProfile(t))
	tab, other := ready(browser.Open(url)), ready(browser.Open(url))
	tab.Eval("load()")
	tab.Eval(`Object.defineProperty(document, "hidden", {value: true});
		let commits = 0;
		const commit = IDBTransaction.prototype.commit;
		IDBTransaction.prototype.commit = function () { commits++; commit.call(this) }; 0`)
	wantEqual(t, tab.Eval("const saving = saveAsync(1, 0); Promise.resolve().then(() => commits)"), "1")
	wantEqual(t, tab.Eval("saving"), "saved")

	// While the page lives it hears of a conflict, and so no copy is made.
	wantEqual(t, other.Eval("load()")+" "+other.Eval("save(2, 0)"), "1 saved")
	wantEqual(t, tab.Eval("saveAsync(3, 0)"), "conflict")
	wantEqual(t, other.Eval("list()"), "[slot1=2]")
}

func TestComingBackToAPage(t *testing.T) {
	url := chromium.Serve(t, chromium.Build(t, pageSource, "build"))
	tab := ready(chromium.Start(t, chromium.NewProfile(t)).Open(url))
	tab.Eval("load()")
	tab.Eval(`addEventListener("pagehide", () => saveAsync(1, 0));
		addEventListener("pageshow", event => globalThis.restored = event.persisted)`)
	tab.Do(chromedp.Navigate(url + "/?elsewhere"))
	wantSoon(t, ready(tab), "list()", "[slot1=1]")
	tab.Eval("history.back()") // a page that is restored sends no load event, which chromedp would wait for
	tab.Do(chromedp.Sleep(time.Second))
	tab.Await("globalThis.restored")
	wantEqual(t, tab.Eval("save(2, 0)")+" "+tab.Eval("list()"), "saved [slot1=2]")
}
