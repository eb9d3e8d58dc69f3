package snapshot

import (
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/pack"
)

func init() {
	history.Of = func(snap any) *history.Record { return snap.(Snapshot).history }
	history.Set = func(snap any, r *history.Record) { snap.(*Snapshot).history = r }
}

// appendHistory appends the header's last key, which a save with no history lacks.
func appendHistory(b []byte, r *history.Record) []byte {
	b = pack.AppendList(pack.AppendText(b, "history"), 3)
	b = pack.AppendInt(b, int64(r.Since))
	b = pack.AppendBool(b, r.Began)
	b = pack.AppendMap(b, len(r.Digests))
	for _, d := range r.Digests {
		b = pack.AppendWord(pack.AppendInt(b, int64(d.Version)), d.Sum)
	}
	return b
}

func (r *reader) history(version int) *history.Record {
	r.Key("history")
	if r.Len(pack.List) != 3 {
		r.Missing("an array of 3")
	}
	record := &history.Record{Since: r.version(""), Began: r.Token(pack.Bool).Bits == 1}
	for n := r.Len(pack.Map); n > 0 && r.Err == nil; n-- {
		record.Digests = append(record.Digests, history.Digest{Version: r.version(""), Sum: r.word()})
	}
	r.Check(record.Check(version))
	return record
}
