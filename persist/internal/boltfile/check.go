package boltfile

import (
	"errors"
	"fmt"

	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// decodes checks a stored revision as far as that is possible without a key.
func decodes(data []byte) error {
	if pieces.IsManifest(data) {
		return pieces.Verify(data)
	}
	return new(snapshot.Snapshot).UnmarshalBinary(data)
}

// check returns ErrDamaged unless every pack is intact and every revision would load.
// intact judges a revision's own bytes.
func (t *tx) check(intact func([]byte) error) error {
	slots, err := t.damagedPieces()
	if err != nil {
		return err
	}
	if len(slots) > 0 {
		return damaged(fmt.Sprintf("some pieces of slot %q fail their checksums", slots[0]))
	}
	return t.eachSlot("", "", func(s record.Slot) error {
		for _, e := range s.Entries {
			data, err := t.read(s.Slot, e)
			if err != nil {
				return err
			}
			err = intact(data)
			if err == nil && pieces.IsManifest(data) {
				err = t.checkChunks(s.Slot, data)
			}
			if errors.Is(err, snapshot.ErrNewerFormat) {
				return fmt.Errorf("slot %q, revision %d: %w", s.Slot, e.Number, err)
			} else if err != nil {
				return damaged(fmt.Sprintf("slot %q, revision %d cannot be read", s.Slot, e.Number))
			}
		}
		return nil
	})
}

// checkChunks sees that the slot has the pieces without which a manifest does not load.
// It leaves out parts, since Recover keeps a revision that lacks some if no other is whole.
func (t *tx) checkChunks(slot string, manifest []byte) error {
	header, err := pieces.ReadHeader(manifest)
	if err != nil {
		return err
	}
	var chunks []backend.PieceID
	for _, link := range header.Links {
		if link.Height == 0 {
			chunks = append(chunks, link.ID)
		}
	}
	source := pieces.Source(func(ids []pieces.ID, use func(int, []byte) error) error { return t.readPieces(slot, ids, use) })
	return source.All(chunks, func(int, []byte) error { return nil })
}
