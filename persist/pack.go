package persist

import (
	"bytes"
	"slices"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/parts"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// addition is a revision that an edit adds. It is either a new save, which has yet
// to be packed, or a copy of a stored one.
type addition struct {
	// A new save is a snapshot's bytes, and drafts if it has variables in parts.
	plain  []byte
	drafts engine.Drafts
	// A copy has a function that brings its pieces from their source.
	copyPieces func(p *packer, links []pieces.Link) error

	// stored is its stored form. Packing sets the rest, and for a new save this too.
	stored []byte
	roots  map[string]pieces.Root
	links  []pieces.Link
}

// header returns that of the revision, whose bytes were made or checked here.
func (a *addition) header() snapshot.Header {
	data := a.plain
	if data == nil {
		data = a.stored
	}
	header, _ := pieces.ReadHeader(data)
	return header.Header
}

// mostPerCommit is about how many bytes of pieces one commit holds. It bounds the
// memory of a save that writes a whole world.
const mostPerCommit = 4 << 20

// packer turns one edit into the write that stores it. It works out which pieces the
// slot gains and loses by comparing the trees of its revisions, so nothing is counted
// and no count can be wrong.
type packer struct {
	f          *File
	e          *edit
	generation uint64
	write      *backend.Write

	// has leads to every piece that the slot has, or gets from the additions so far.
	has []pieces.Link
	// fresh has the links of the nodes that were made here.
	fresh map[pieces.ID][]pieces.Link
	// made has all the pieces that were made here.
	made    map[pieces.ID]bool
	waiting int // bytes in write.AddPieces
}

// pack fills in the write for an edit that was read from the given generation of the file.
func (f *File) pack(write *backend.Write, e *edit, generation uint64) (err error) {
	p := &packer{f: f, e: e, generation: generation, write: write}
	sound := true
	if len(e.Entries) > 0 { // A deletion needs no links.
		p.has, sound, err = f.linksOf(e.Slot, e.stored)
		if err != nil && !inBrowser {
			return err
		}
	}
	added := e.Entries[len(e.Entries)-len(e.added):]
	write.Add = make([][]byte, len(e.added))
	for i, a := range e.added {
		if err := p.add(a); err != nil {
			return fault.InSlot(e.Slot, err)
		}
		added[i].HeaderSize = record.HeaderSize(a.stored)
		added[i].Linked = len(a.links) > 0
		write.Add[i] = a.stored
	}
	err = p.drop(sound)
	if err != nil && inBrowser && len(e.Entries) > 0 {
		// A page that is closing gets no answer to a read, and its save matters more
		// than the space. The mark has the next save remove what is unused.
		write.DropPieces, e.Staged, err = nil, true, nil
	}
	// Commit numbers the entries in place, and the edit has the same slice.
	write.Expect, write.Record, write.Erase = e.Stamp, e.Record, e.erase
	return err
}

// inSlot returns the forest of some of the slot's links.
//
//go:noinline
func (p *packer) inSlot(links []pieces.Link) pieces.Forest {
	return pieces.Forest{Links: links, Index: p.f.known.index(p.fresh, p.f.source(p.e.Slot))}
}

// add sees to it that the slot gets every piece of a.
func (p *packer) add(a *addition) (err error) {
	if a.plain != nil {
		err = p.packNew(a)
	}
	if err != nil || !pieces.IsManifest(a.stored) {
		return err
	}
	header, err := pieces.ReadHeader(a.stored)
	a.links = header.Links
	if err == nil && a.plain == nil {
		err = a.copyPieces(p, a.links)
	}
	pieces.AddLinks(&p.has, a.links...)
	return err
}

func (p *packer) packNew(a *addition) (err error) {
	if a.drafts != nil {
		a.roots, err = a.drafts.Store(p, p.f.keys, &p.f.known.nodes)
		if err != nil {
			return err
		}
	}
	reusable, err := p.reusableChunks(a)
	if err != nil {
		return err
	}
	a.stored, err = p.f.keys.Pack(a.plain, a.roots, reusable, func(id pieces.ID, data []byte) error {
		p.f.known.notePiece(id, nil)
		return p.Put(id, nil, data)
	})
	return err
}

// CopyShared copies from base the pieces of a new tree that the slot lacks.
func (p *packer) CopyShared(root pieces.Root, base *parts.Tree) error {
	if containsAll(p.has, base.Root.Links) {
		return nil
	}
	return p.copyLacking(root.Links, base.Read)
}

func containsAll(links, wanted []pieces.Link) bool {
	missing := make(map[pieces.ID]bool, len(wanted))
	for _, l := range wanted {
		missing[l.ID] = true
	}
	for i := len(links) - 1; i >= 0 && len(missing) > 0; i-- { // The newest revision's come last.
		delete(missing, links[i].ID)
	}
	return len(missing) == 0
}

// reusableChunks returns the chunks of the newest revision that the current key sealed
// and that are intact. A new save that linked to a damaged one would be lost with it.
func (p *packer) reusableChunks(a *addition) ([]pieces.Chunk, error) {
	newest := p.e.packed
	if newest == nil || newest.key != p.f.keys.Current() || !pieces.IsLarge(a.plain) {
		return nil, nil
	}
	ids := make([]pieces.ID, len(newest.Chunks))
	for i, c := range newest.Chunks {
		ids[i] = c.ID
	}
	intact, err := p.inSlot(nil).Index(ids)
	var reusable []pieces.Chunk
	for _, c := range newest.Chunks {
		if _, ok := intact[c.ID]; ok {
			reusable = append(reusable, c)
		}
	}
	return reusable, err
}

// copyLacking copies from source the pieces that links lead to and the slot lacks.
func (p *packer) copyLacking(links []pieces.Link, source pieces.Source) error {
	lacking, err := pieces.Forest{Links: links, Index: p.f.known.index(p.fresh, source)}.Minus(p.inSlot(p.has))
	if err != nil {
		return err
	}
	ids := slices.DeleteFunc(lacking.All(), func(id pieces.ID) bool { return p.made[id] })
	// In this order each commit's pieces lie beside those of the one before.
	sorts.Func(ids, func(a, b pieces.ID) int { return bytes.Compare(a[:], b[:]) })
	const batch = 32 // Even of the largest chunks, that is no more than one commit holds.
	for ids := range slices.Chunk(ids, batch) {
		err := source.All(ids, func(i int, data []byte) error {
			links, err := pieces.Check(ids[i], data)
			p.keep(ids[i], links, slices.Clone(data))
			return err
		})
		if err == nil {
			err = p.stageIfFull()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Put adds a new piece to the write.
func (p *packer) Put(id pieces.ID, links []pieces.Link, data []byte) error {
	p.keep(id, links, data)
	return p.stageIfFull()
}

func (p *packer) keep(id pieces.ID, links []pieces.Link, data []byte) {
	if p.made == nil {
		p.made = map[pieces.ID]bool{}
		p.fresh = map[pieces.ID][]pieces.Link{}
	}
	p.made[id] = true
	if len(links) > 0 {
		p.fresh[id] = links
		p.f.known.notePiece(id, links)
	}
	p.write.AddPieces = append(p.write.AddPieces, backend.Piece{ID: id, Data: data})
	p.waiting += len(data)
}

// stageIfFull commits the pieces so far, and nothing else. No revision links to them
// yet, so the save is still all or nothing. The record's mark has the next write
// remove them if this one never finishes.
func (p *packer) stageIfFull() error {
	if p.waiting < mostPerCommit {
		return nil
	}
	r, err := p.f.record(p.e.Slot)
	if err != nil {
		return err
	}
	r.Staged = true
	writes := []backend.Write{{Expect: p.e.Stamp, Record: r, AddPieces: p.write.AddPieces}}
	if err := p.f.commitWrites(writes, p.generation); err != nil {
		return err
	}
	p.e.Stamp = writes[0].Record.Stamp
	p.write.AddPieces, p.waiting = nil, 0
	return nil
}

// drop finds the revisions and pieces that the slot no longer needs. sound says whether
// the links of all its stored revisions are known.
func (p *packer) drop(sound bool) error {
	e := p.e
	dropped := e.dropped()
	p.write.Drop = make([]uint64, len(dropped))
	for i := range dropped {
		p.write.Drop[i] = dropped[i].Number
	}
	source := p.f.source(e.Slot)
	if len(e.Entries) == 0 {
		e.Staged = false
		p.write.DropAllPieces = true
		return p.f.rescue(e.Slot, source, pieces.Forest{})
	}
	leaving, _, err := p.f.linksOf(e.Slot, dropped)
	if err != nil || len(leaving) == 0 && !e.Staged && sound {
		return err
	}
	staying, _, err := p.f.linksOf(e.Slot, e.Entries)
	if err != nil {
		return err
	}
	for _, a := range e.added {
		pieces.AddLinks(&staying, a.links...)
	}
	remaining := p.inSlot(staying)
	unused, err := p.inSlot(leaving).Minus(remaining)
	p.write.DropPieces = unused.Certain
	// After damage or an unfinished save, only a look at every piece finds the unused ones.
	if err == nil && (e.Staged || !sound || len(unused.Doubtful)+len(unused.Unreadable) > 0) {
		p.write.DropPieces, err = p.f.unlinked(e.Slot, remaining)
		e.Staged = false
	}
	if err != nil {
		return err
	}
	return p.f.rescue(e.Slot, source, remaining)
}

// unlinked returns the pieces of a slot that the forest does not lead to.
func (f *File) unlinked(slot string, forest pieces.Forest) (ids []pieces.ID, err error) {
	all, err := forest.Minus(pieces.Forest{})
	if err != nil {
		return nil, err
	}
	linked := make(map[pieces.ID]bool, len(all.Certain))
	for _, id := range all.Certain {
		linked[id] = true
	}
	err = f.use(func() error {
		ids = nil
		return f.backend.ListPieces(f.ctx, slot, func(id pieces.ID, _ int) error {
			if !linked[id] {
				pieces.AddID(&ids, id)
			}
			return nil
		})
	})
	return ids, err
}

// committed notes what a successful commit has made of an edit.
func (f *File) committed(e *edit, generation uint64) {
	added := e.Entries[len(e.Entries)-len(e.added):]
	for i, a := range e.added {
		if added[i].Linked {
			f.known.noteRevision(e.Slot, &added[i], generation, a.links)
		}
	}
}

// handOver gives each draft the tree that the slot's newest revision has for it, from
// which the game reads its parts from now on.
func (f *File) handOver(e *edit, drafts engine.Drafts) {
	var roots map[string]pieces.Root
	if n := len(e.added); n > 0 {
		roots = e.added[n-1].roots
	} else if e.packed != nil {
		roots = e.packed.Trees
	}
	drafts.HandOver(f.liveTrees(e.Slot, f.keys.Current(), roots))
}
