package snapshot

import (
	"errors"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/carryover-go/carryover/internal/history"
)

func init() {
	history.Of = func(snap any) *history.Record { return snap.(Snapshot).history }
	history.Set = func(snap any, r *history.Record) { snap.(*Snapshot).history = r }
}

// encodeHistory writes the header's last key, which a save with no history lacks.
func encodeHistory(e *msgpack.Encoder, r *history.Record) error {
	if r == nil {
		return nil
	}
	err := errors.Join(e.EncodeString("history"), e.EncodeArrayLen(3), e.EncodeInt(int64(r.Since)), e.EncodeBool(r.Began), e.EncodeMapLen(len(r.Digests)))
	for _, d := range r.Digests {
		err = errors.Join(err, e.EncodeInt(int64(d.Version)), e.EncodeUint64(d.Sum))
	}
	return err
}

func (r *headerReader) history(version int) *history.Record {
	// A version is checked before it is narrowed, since an int may have 32 bits.
	readVersion := func() int {
		n := next(r, r.DecodeInt64)
		r.check(checkVersion("", n))
		return int(n)
	}
	r.key("history")
	r.expect(next(r, r.DecodeArrayLen) == 3, "an array of 3")
	record := &history.Record{Since: readVersion(), Began: next(r, r.DecodeBool)}
	for n := next(r, r.DecodeMapLen); n > 0 && r.err == nil; n-- {
		d := history.Digest{Version: readVersion()}
		r.expect(r.peek() == msgpcode.Uint64, "a uint 64")
		d.Sum = next(r, r.DecodeUint64)
		record.Digests = append(record.Digests, d)
	}
	r.check(record.Check(version))
	return record
}
