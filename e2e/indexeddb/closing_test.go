//go:build integration && linux

package indexeddb

import (
	"flag"
	"fmt"
	"testing"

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
	// Each script arranges for gold to be saved as the page closes, and then calls done.
	for name, script := range map[string]string{
		"pagehide":         `addEventListener("pagehide", () => saveAsync(gold, 1000).then(done))`,
		"visibilitychange": `document.addEventListener("visibilitychange", () => saveAsync(gold, 1000).then(done))`,
		"a large save":     `addEventListener("pagehide", () => save(gold, 300000).then(done))`,
		"a new handle":     `addEventListener("pagehide", () => saveTo("slot1", gold, 1000).then(done))`,
		"at each move":     `for (let n = 12; n >= 0; n--) void saveAsync(gold - n, 100000).then(() => n == 0 && done())`,
		"amid autosaves": `let n = 0; const timer = setInterval(() => saveAsync(--n, 1000), 5);
			addEventListener("pagehide", () => { clearInterval(timer); saveAsync(gold, 1000).then(done) })`,
	} {
		for way, exit := range exits {
			t.Run(name+"/"+way, func(t *testing.T) {
				// A browser ends a closing page that a busy machine has kept from running. No save
				// was reported then, so such a try proves nothing and is made again.
				for completed, cut := 0, 0; completed < *rounds; {
					gold += 100
					tab := ready(browser.Open(url).In(t))
					wantEqual(t, tab.Eval("load().then(() => saveAsync(0, 0))"), "saved")
					tab.Eval(fmt.Sprintf("const gold = %d, done = () => localStorage.done = gold; %s", gold, script))
					exit(tab)
					if soon(watcher.In(t), "localStorage.done", fmt.Sprint(gold)) == fmt.Sprint(gold) {
						completed++
						wantSoon(t, watcher.In(t), "list()", fmt.Sprintf("[slot1=%d]", gold))
					} else {
						cut++
						t.Log("the save did not return before the page ended")
					}
					if way != "close" {
						tab.Close()
					}
					if cut == 5 {
						t.Fatal("it never does")
					}
				}
			})
		}
	}
}

func TestALoopOfSavesLetsThePageClose(t *testing.T) {
	url := chromium.Serve(t, chromium.Build(t, pageSource, "build"))
	tab := ready(chromium.Start(t, chromium.NewProfile(t)).Open(url))
	tab.Eval(`void (async () => { for (globalThis.n = 1; await save(n, 0) == "saved"; ) n++ })()`)
	tab.Await("n > 2")
	tab.Eval(`dispatchEvent(new Event("pagehide"))`)
	stopped := tab.Eval("n")
	wantEqual(t, tab.Eval("new Promise(later => setTimeout(() => later(n), 200))"), stopped)
	tab.Eval(`dispatchEvent(new Event("pageshow"))`)
	tab.Await("n > 2 + " + stopped)
}

func TestASaveInPiecesWhileThePageCloses(t *testing.T) {
	url := chromium.Serve(t, chromium.Build(t, pageSource, "build"))
	browser := chromium.Start(t, chromium.NewProfile(t))
	tab := ready(browser.Open(url))
	for gold := range 7 { // enough that the next save prunes a revision, with its pieces
		wantEqual(t, tab.Eval(fmt.Sprintf("save(%d, 1500000)", gold)), "saved")
	}
	// The event is staged, so that a slow machine cannot run out of the browser's patience.
	// The result is there when the handler returns, so the save has waited for nothing.
	wantEqual(t, tab.Eval(`let result;
		addEventListener("pagehide", () => saveAsync(100, 1500000).then(text => result = text));
		dispatchEvent(new Event("pagehide"));
		Promise.resolve().then(() => result)`), "saved")
	tab.Close()
	wantSoon(t, ready(browser.Open(url)), "list()", "[slot1=100]")
}

// soon returns an expression's value once it is the one wanted, or after five seconds.
// That allows for a closed tab whose process has yet to run its last handlers.
func soon(tab chromium.Tab, expression, want string) string {
	return tab.Eval(fmt.Sprintf(`(async () => {
		for (const end = Date.now() + 5000; Date.now() < end && await %[1]s != %[2]q; ) await new Promise(go => setTimeout(go, 100));
		return %[1]s;
	})()`, expression, want))
}

func wantSoon(t *testing.T, tab chromium.Tab, expression, want string) {
	t.Helper()
	wantEqual(t, soon(tab, expression, want), want)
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

// Whether a browser keeps a page for the back button is its own choice, so the events are staged.
func TestComingBackToAPage(t *testing.T) {
	url := chromium.Serve(t, chromium.Build(t, pageSource, "build"))
	browser := chromium.Start(t, chromium.NewProfile(t))
	tab, other := ready(browser.Open(url)), ready(browser.Open(url))
	const leave, comeBack = `dispatchEvent(new Event("pagehide")); `, `dispatchEvent(new Event("pageshow")); `
	tab.Eval("load()")
	wantEqual(t, tab.Eval(leave+"saveAsync(1, 0)"), "saved")
	wantSoon(t, other, "list()", "[slot1=1]")
	wantEqual(t, tab.Eval(comeBack+"save(2, 0)")+" "+other.Eval("load()"), "saved 2")

	// The page comes back believing in a save that lost to the other tab's.
	wantEqual(t, other.Eval("save(3, 0)")+" "+tab.Eval(leave+"saveAsync(4, 0)"), "saved saved")
	wantEqual(t, tab.Eval(comeBack+"save(5, 0)")+" "+other.Eval("list()"), "conflict [slot1=3 slot1 (conflicted copy)=4]")
}
