package persist

import (
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/apart"
)

func (in *inner) Claim(owner engine.Owner) {
	in.f.owner = owner.Name
	if owner.Apart {
		in.f.backend = apart.New(in.f.backend, owner.Name, in.f.keys, owner.Recognises)
	}
}

// owns reports whether the slot is for f to load, list and save.
func (f *File) owns(r *backend.Record) bool {
	return f.owner == "" || r.Schema == "" || r.Schema == f.owner
}

func (f *File) checkOwner(r *backend.Record) error {
	if f.owns(r) {
		return nil
	}
	return errs.Errorf("%w: %q belongs to the schema named %q, not %q; give each schema its own Options.Path",
		ErrProtected, r.Slot, r.Schema, f.owner)
}
