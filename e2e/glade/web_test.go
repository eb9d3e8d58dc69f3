//go:build integration && linux

package glade

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/carryover-go/carryover/e2e/chromium"
)

func TestWeb(t *testing.T) {
	builds := map[string]string{
		"release1": chromium.Build(t, source, "build", "-tags", "release1", "."),
		"release2": chromium.Build(t, source, "build", "."),
	}
	browser := chromium.Start(t, chromium.NewProfile(t))
	for name, play := range map[string]func(*testing.T, *site){
		"NewBuild":        newBuild,
		"QuickMoves":      quickMoves,
		"Backups":         backups,
		"TwoTabs":         twoTabs,
		"DamagedSettings": damagedSettings,
		"ClearedData":     clearedData,
		"FullQuota":       fullQuota,
		"SlowPhone":       slowPhone,
	} {
		t.Run(name, func(t *testing.T) { play(t, newSite(t, browser, builds)) })
	}
}

// newBuild deploys each release over the one that the browser has cached.
func newBuild(_ *testing.T, s *site) {
	w := s.newTab()
	playAcrossTheUpdate(w)
	press(w, "n", "Settings saved.")
	press(w, "Escape", "Press 1")
	press(w, "2", "A new game.")
	press(w, "Right", "Saved: copper 10, berries 0, gems 0")
	press(w, "Down", "Saved: copper 10, berries 1, gems 0")
	press(w, "Escape", "Slot 2 has a thumbnail")
	w.Do(chromedp.EmulateViewport(2*width, 2*height))
	w.picture("glade") // for the README
}

// begin starts a game in slot 1, and picks up a coin.
func begin(w *web) {
	press(w, "1", "A new game.")
	press(w, "Right", "Saved: copper 10, berries 0, gems 0, at 2,1")
}

func quickMoves(t *testing.T, s *site) {
	w := s.open()
	begin(w)

	// While another transaction holds the database up, nothing is called saved.
	w.Eval(`new Promise(held => indexedDB.open("glade/saves.db").onsuccess = ({target: {result: db}}) => {
		const store = db.transaction("slots", "readwrite").objectStore("slots");
		const hold = () => globalThis.release ? db.close() : store.count().onsuccess = hold;
		held(void hold());
	})`)
	press(w, "Down", "Saving: ")
	press(w, "Up", "Saving: ")
	w.settle()
	if printed := w.Eval("printed"); strings.Contains(printed, "Saved") {
		t.Errorf("it said %q", printed)
	}
	w.Eval("globalThis.release = true")
	w.await("Saved: copper 10, berries 1, gems 0, at 2,1")

	for _, key := range strings.Fields("Down Right Down Right Down Right Up Right Up Right Up Right Down") {
		press(w, key, "Saving: ")
	}
	w.close()
	press(s.open(), "1", "Loaded: copper 40, berries 1, gems 1, at 8,2")
}

func backups(t *testing.T, s *site) {
	w := s.open()
	begin(w)
	press(w, "Escape", "Press 1")
	press(w, "q", "slot 1?")
	w.picture("slot")
	press(w, "b", "Keep a backup")
	w.picture("backup")
	code := w.Eval(`byId("code").value`)
	downloads := t.TempDir()
	allow := browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: downloads}
	w.Do(chromium.Command(browser.SetDownloadBehavior, allow), chromedp.Click(chromedp.ID("download")))
	file := filepath.Join(downloads, "glade-1.save")
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if _, err := os.Stat(file); err == nil {
			break
		} else if time.Since(start) > time.Minute {
			t.Fatal(err)
		}
	}
	w.Do(chromedp.Click(chromedp.ID("close")))

	// Starting again and deleting each ask first.
	press(w, "r", "Start a new game in place of this one?")
	press(w, "Escape", "slot 1?")
	press(w, "d", "Delete this save for good?")
	press(w, "Escape", "slot 1?")
	press(w, "Escape", "Press 1")
	press(w, "1", "Loaded: copper 10")
	press(w, "Escape", "Press 1")
	press(w, "q", "slot 1?")
	press(w, "r", "Start a new game")
	press(w, "y", "A new game.")
	press(w, "Escape", "Press 1")
	press(w, "1", "Loaded: copper 0")
	press(w, "Escape", "Press 1")

	press(w, "q", "slot 1?")
	press(w, "b", "Keep a backup")
	w.Do(chromedp.SetUploadFiles(chromedp.ID("upload"), []string{file}))
	w.await("Put the backup in place of this save?")
	press(w, "y", "The backup is now in slot 1.")
	press(w, "1", "Loaded: copper 10")
	press(w, "Escape", "Press 1")
	press(w, "q", "slot 1?")
	press(w, "d", "Delete this save")
	press(w, "y", "The save is deleted.")
	press(w, "1", "A new game.")
	press(w, "Escape", "Press 1")

	press(w, "w", "slot 2?")
	paste := func(text, answer string) {
		press(w, "b", "Keep a backup")
		w.Do(chromedp.Focus(chromedp.ID("paste")), chromium.Type(text), chromedp.Click(chromedp.ID("use")))
		w.await(answer)
	}
	paste("hello", "Nothing was changed. That is not a backup of Glade.")
	paste(code[:len(code)/2], "Nothing was changed. That backup is cut short or damaged")
	paste("> "+code[:40]+"\n> "+code[40:], "The backup is now in slot 2.")
	press(w, "2", "Loaded: copper 10")
}

func twoTabs(_ *testing.T, s *site) {
	a, b := s.open(), s.open()
	press(a, "n", "Settings saved.")
	press(b, "n", "Settings saved.")
	press(b, "n", "Settings saved.")

	begin(a)
	press(b, "1", "Loaded: copper 10")
	press(b, "Down", "Saved: copper 10, berries 1")
	press(a, "Right", "This game has copper 10, berries 0, gems 0, at 3,1. The other has copper 10, berries 1, gems 0, at 2,2.")
	a.picture("conflict")
	press(a, "1", `at 3,1. The other game is kept as "1 (other 1)".`)

	press(b, "Right", "Which game will you go on with?")
	press(b, "2", `Loaded: copper 10, berries 0, gems 0, at 3,1. The other game is kept as "1 (other 2)".`)
	b.close()

	a.visit()
	a.await("Slot 1 (other 2) has a thumbnail")
	a.await("Night mode is off.")
	press(a, "m", "Press 1")
	a.picture("others")
	press(a, "1", "Loaded: copper 10, berries 1, gems 0, at 2,2")
	press(a, "Escape", "Press 1")
	press(a, "m", "Press 1")
	press(a, "2", "Loaded: copper 20, berries 1, gems 0, at 3,2")
}

func damagedSettings(_ *testing.T, s *site) {
	w := s.open()
	press(w, "n", "Settings saved.")
	w.Damage("glade/settings.db", "revisions")
	w.visit()
	w.await("Your settings could not be loaded, so the usual ones are in use. What was stored is damaged. Press 1")
	press(w, "n", "Settings saved.")

	w.Damage("glade/settings.db", "slots")
	w.visit()
	w.await("Your settings were damaged, so earlier ones are in use. Press 1, 2 or 3. Night mode is on.")
	begin(w)
}

func clearedData(_ *testing.T, s *site) {
	w := s.open()
	begin(w)
	w.Do(chromium.ClearSiteData(s.url))
	press(w, "Down", "The browser's data was cleared")
	w.picture("cleared")
	w.visit()
	w.await("Press 1")
	press(w, "1", "Loaded: copper 10, berries 1")
}

func fullQuota(_ *testing.T, s *site) {
	w := s.open()
	press(w, "1", "A new game.")
	// Chromium remembers for a while that a site has room, so the refusal is staged.
	w.Eval(`globalThis.put = IDBObjectStore.prototype.put;
		IDBObjectStore.prototype.put = () => { throw new DOMException("full", "QuotaExceededError") }; 0`)
	press(w, "Right", "Your last move is not saved. There is no room left, so delete a save or free some space.")
	w.picture("full")
	press(w, "Escape", "Your last moves are not saved. Leave anyway?")
	press(w, "Escape", "Your next move will try to save again.")
	w.Eval("IDBObjectStore.prototype.put = put; 0")
	press(w, "Down", "Saved: copper 10, berries 1")
}

func slowPhone(t *testing.T, s *site) {
	w := s.newTab()
	w.Do(chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile, chromedp.EmulateTouch))
	const notice = `byId("notice").checkVisibility() && byId("notice").textContent`

	s.release.Store("none")
	w.visit()
	w.Await(notice + `.includes("could not be loaded. Check your connection")`)

	s.line.Lock()
	w.start("release2")
	got := w.Eval(notice)
	s.line.Unlock()
	w.await("This browser may erase saves")
	if after := w.Eval(notice); got != "Loading Glade…" || after != "false" {
		t.Errorf("the notice is %q, and then %q", got, after)
	}

	w.touch(305, 36, "A new game.")
	w.touch(224, 294, "Saved: copper 10")
	w.touch(160, 294, "Saved: copper 10, berries 1")
	w.picture("phone")
	w.touch(352, 294, "Press 1")
	w.touch(357, 36, "slot 1?")
	w.touch(240, 294, "Delete this save for good?")
	w.touch(96, 294, "The save is deleted.")
}
