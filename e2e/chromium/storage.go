//go:build linux

package chromium

import (
	"fmt"

	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"
)

// SetQuota limits how many bytes an origin may store.
func SetQuota(origin string, bytes float64) chromedp.Action[chromedp.Void] {
	return Command(storage.OverrideQuotaForOrigin, storage.OverrideQuotaForOriginParams{Origin: origin, QuotaSize: &bytes})
}

// ClearSiteData does what a player does in the browser's settings.
func ClearSiteData(origin string) chromedp.Action[chromedp.Void] {
	return Command(storage.ClearDataForOrigin, storage.ClearDataForOriginParams{Origin: origin, StorageTypes: "all"})
}

// Damage flips a bit in each record of a database's slots store, or in each snapshot
// of its revisions store.
func (tab Tab) Damage(database, store string) {
	tab.t.Helper()
	tab.Eval(fmt.Sprintf(`new Promise(done => indexedDB.open(%q).onsuccess = ({target: {result: db}}) => {
		const tx = db.transaction(%[2]q, "readwrite");
		tx.objectStore(%[2]q).openCursor().onsuccess = ({target: {result: cursor}}) => {
			if (!cursor) return;
			const bytes = cursor.value.record ?? cursor.value;
			bytes[bytes.length - 1] ^= 1;
			cursor.update(cursor.value);
			cursor.continue();
		};
		tx.oncomplete = () => done(db.close());
	})`, database, store))
}
