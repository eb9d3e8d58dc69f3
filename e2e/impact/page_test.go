//go:build integration && linux

// Package impact has savetool write the page that sums up an update, and reads it in Chromium.
package impact

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/carryover-go/carryover/e2e/chromium"
)

var shots = flag.String("shots", "", "a folder for screenshots")

// isListed is true once the page's script has unpacked the saves.
const isListed = `document.querySelector("#found:not([aria-busy]) .save")`

// reader has a page open.
type reader struct {
	chromium.Tab
	t *testing.T
}

func open(t *testing.T, dir string) reader {
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	r := reader{chromium.Start(t, chromium.NewProfile(t)).Open(server.URL + "/" + report), t}
	r.Await(isListed)
	return r
}

func (r reader) want(expression, want string) {
	r.t.Helper()
	if got := r.Eval(expression); got != want {
		r.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// texts is an expression for the text of each element that a selector matches, one to a line.
func texts(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent).join("\n")`, selector)
}

// find types a name, and returns what the page shows of the first save that has it.
func (r reader) find(name string) string {
	r.t.Helper()
	r.Eval(`document.getElementById("find").select()`)
	r.Do(chromium.Type(name))
	r.Await(`document.querySelector("#found .save[open] > :not(summary)")`)
	return r.Eval(`document.querySelector("#found .save").textContent`)
}

func TestThePage(t *testing.T) {
	dir := makeSaves(t, 400)
	dryRun(t, dir) // this leaves a page in the folder of saves, for the next run to meet
	saves := dryRun(t, dir)
	r := open(t, dir)

	t.Run("its figures are those of the JSON output", func(t *testing.T) {
		r := reader{r.In(t), t}
		want := recount(saves)
		if len(saves) != 403 || want.fates["unreadable"] != 3 || want.refused == 0 || len(want.fates) != 4 {
			t.Fatalf("the JSON output has %d saves, which come to %+v", len(saves), want)
		}
		for fate, n := range want.fates {
			r.want(texts("#"+fate+" b"), fmt.Sprint(n))
		}
		r.want(texts("#total > b"), fmt.Sprint(len(saves)))
		r.want(texts("#refused b"), fmt.Sprint(want.refused))

		cards := r.Eval(`[...document.querySelectorAll(".lost article, .taken article")].map(card =>
			[...card.querySelectorAll("h3 code, h3 b, .values")].map(e => e.textContent.split(" ")[0]).join(" ")).sort().join("\n")`)
		var counted []string
		for _, c := range want.losses {
			counted = append(counted, fmt.Sprint(len(c.saves), " ", c.name, " ", c.values))
		}
		slices.Sort(counted)
		if len(counted) != 4 || strings.ReplaceAll(cards, "[]", "") != strings.Join(counted, "\n") {
			t.Errorf("the cards say\n%s\nand the JSON output says %q", cards, counted)
		}
	})

	t.Run("saves are ranked by loss", func(t *testing.T) {
		r := reader{r.In(t), t}
		r.want(texts("#found .save:first-child .name"), "saves/players.db "+hoarder)
		r.Eval(`[...document.querySelectorAll(".taken article")].find(card => card.textContent.includes("Gold")).querySelector("summary").click()`)
		r.Await(`document.querySelector(".taken .save")`)
		r.want(`document.querySelector(".taken .save").textContent.trim()`, "saves/players.db player-399Gold 3990 → 3000")
	})

	t.Run("failures are named with their causes", func(t *testing.T) {
		r := reader{r.In(t), t}
		r.want(texts(".unreadable h3 bdi")+`.split("\n").sort().join()`, "damaged,not a save,saved by a newer version of the game")
		r.want(texts(".unreadable .name")+`.split("\n").sort().join()`, "saves/cut.snap,saves/notes.txt,saves/players.db from-the-beta")
		r.want(texts(".refused h3 bdi"), assertion+" is false")
		if got := r.Eval(texts(".refused .save:first-child")); !strings.Contains(got, "player-") || !strings.Contains(got, "Gold is 3000, Gold was") {
			t.Errorf("a failed check shows %q", got)
		}
	})

	t.Run("any save can be found", func(t *testing.T) {
		r := reader{r.In(t), t}
		for name, wants := range map[string][]string{
			"PLAYER-30": {"db player-30", `Bag[1] {"ID": "relic"}`, `Bag[2] {"ID": "relic"}`, `{"ID": "key"}`, "Level 3 → 5"},
			"player-7":  {"db player-7untouched", "No value changes"},
			"tail":      {longName},
			"onerror":   {markup},
		} {
			got := r.find(name)
			for _, want := range wants {
				if !strings.Contains(got, want) {
					t.Errorf("%s shows %q, which lacks %q", name, got, want)
				}
			}
		}
		r.want(`document.images.length + " " + performance.getEntriesByType("resource").filter(e => !e.name.endsWith(".ico")).length`, "0 0")

		r.Do(chromedp.SendKeys(chromedp.ID("filter"), "RELIC"))
		r.want(`[...document.querySelectorAll("article:not([hidden]) .reason")].map(e => e.textContent).join()`, "step 2 keeps only $ID != 'relic'")
	})

	t.Run("on a phone", func(t *testing.T) {
		r := reader{r.In(t), t}
		r.Do(chromedp.EmulateViewport(360, 740), chromedp.Reload())
		r.Await(isListed)
		r.Eval(`for (const card of document.querySelectorAll("article")) card.style.contentVisibility = "visible"`)
		r.find(hoarder)
		r.want(`(() => {
			const [name, note] = document.querySelector("#found summary").children;
			return name.getBoundingClientRect().right <= note.getBoundingClientRect().left || name.getBoundingClientRect().bottom <= note.getBoundingClientRect().top + 1;
		})()`, "true")
		r.want(`[...document.querySelectorAll(".name, .value")].every(e => getComputedStyle(e).unicodeBidi == "isolate")`, "true")
		r.want(numbersThatBreak, "")
		for scheme, paper := range map[string]string{"light": "rgb(246, 247, 248)", "dark": "rgb(21, 24, 27)"} {
			media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
			r.Do(chromium.Command(emulation.SetEmulatedMedia, media))
			r.want("getComputedStyle(document.body).backgroundColor", paper)
			if *shots != "" {
				r.Screenshot(filepath.Join(*shots, scheme+".png"))
			}
		}
		r.find("tail")
		r.want("document.documentElement.scrollWidth <= 360", "true")
	})
}

// numbersThatBreak is an expression for the numbers that lie on more than one line.
const numbersThatBreak = `(() => {
	const broken = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
	while (walker.nextNode()) {
		for (const match of walker.currentNode.data.matchAll(/\d[\d,.]*\d/g)) {
			const range = new Range();
			range.setStart(walker.currentNode, match.index);
			range.setEnd(walker.currentNode, match.index + match[0].length);
			if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) broken.push(match[0]);
		}
	}
	return broken.join();
})()`

func TestAHundredThousandSaves(t *testing.T) {
	dir := makeSaves(t, 100_000)
	saves := dryRun(t, dir)
	r := open(t, dir)
	t.Log(r.Eval(`(e => (e.decodedBodySize / 1e6).toFixed(1) + " MB, loaded in " + Math.round(e.loadEventEnd) + " ms")(performance.getEntriesByType("navigation")[0])`))

	r.want(texts("#losing b")+`.replace(",", "")`, fmt.Sprint(recount(saves).fates["losing"]))
	// It is quick to open because it builds little, however many saves there are.
	r.want(`document.querySelectorAll("*").length < 2000`, "true")
	if got := r.Eval(texts("#left-out")); !strings.Contains(got, "least harmed") || !strings.Contains(got, "--json") {
		t.Errorf("of what it leaves out, it says %q", got)
	}
	if got := r.find("player-99997"); !strings.Contains(got, "player-99997") {
		t.Errorf("it finds %q", got)
	}
	if got := r.find(hoarder); !strings.Contains(got, `{"ID": "relic"}`) {
		t.Errorf("of the worst save it shows %q", got)
	}
}
