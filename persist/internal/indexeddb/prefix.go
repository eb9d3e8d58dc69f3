//go:build js

package indexeddb

import (
	"context"
	"strings"

	"github.com/carryover-go/carryover/persist/backend"
)

// ListPrefix visits the slots whose names begin with prefix, as one page.
func (d *DB) ListPrefix(ctx context.Context, prefix, after string, part backend.Part, visit backend.Visit) (more bool, err error) {
	for more = true; more && err == nil; {
		more, err = d.List(ctx, after, part, func(r backend.Record, newest []byte) error {
			after = r.Slot
			if !strings.HasPrefix(r.Slot, prefix) {
				return nil
			}
			return visit(r, newest)
		})
	}
	return false, err
}
