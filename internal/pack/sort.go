package pack

import "math"

// Entry is where one key and its value lie in a buffer.
type Entry struct {
	rank     uint64 // rises with the key, but several keys may share one
	From, To uint32
}

// AddEntry appends the entry that lies between two offsets.
//
//go:noinline
func AddEntry(entries []Entry, from, to int) []Entry {
	return append(entries, Entry{From: uint32(from), To: uint32(to)})
}

// SortMap puts the entries of a map in key order, in place. They lie one after
// another at the end of b. It returns a key that is there twice, or "".
func SortMap(b []byte, entries []Entry) (twice string) {
	if len(entries) < 2 {
		return ""
	}
	start := entries[0].From
	s := string(b[start:])
	for i := range entries {
		entries[i].From -= start
		entries[i].To -= start
	}
	rank(s, entries)
	entries = sortByRank(entries)
	byKey := keySorter{data: s}
	for i := 0; i < len(entries); {
		tied := i + 1
		for tied < len(entries) && entries[tied].rank == entries[i].rank {
			tied++
		}
		if tied-i > 1 {
			byKey.sort(entries[i:tied])
		}
		i = tied
	}
	b = b[:start]
	for _, e := range entries {
		b = append(b, s[e.From:e.To]...)
	}
	return byKey.twice
}

// keySorter is a merge sort for the entries that their ranks do not tell apart.
type keySorter struct {
	data  string
	spare []Entry
	twice string // a key that it has met twice
}

func (k *keySorter) isBefore(x, y *Entry) bool {
	order := Compare(k.data[x.From:], k.data[y.From:])
	if order == 0 {
		k.twice, _ = Cut(k.data[x.From:])
	}
	return order < 0
}

func (k *keySorter) sort(entries []Entry) {
	if len(entries) <= 6 {
		for i := range entries {
			for j := i; j > 0 && k.isBefore(&entries[j], &entries[j-1]); j-- {
				entries[j], entries[j-1] = entries[j-1], entries[j]
			}
		}
		return
	}
	half := len(entries) / 2
	k.sort(entries[:half])
	k.sort(entries[half:])
	if !k.isBefore(&entries[half], &entries[half-1]) {
		return
	}
	k.spare = append(k.spare[:0], entries[:half]...)
	left, right := k.spare, entries[half:]
	for i := 0; len(left) > 0; i++ {
		if len(right) > 0 && k.isBefore(&right[0], &left[0]) {
			entries[i], right = right[0], right[1:]
		} else {
			entries[i], left = left[0], left[1:]
		}
	}
}

// rank gives each key a number that decides most comparisons: an int's value,
// a string's first eight bytes after the prefix that all share, or the first
// two fields of a record of ints, such as a position.
func rank(s string, entries []Entry) {
	class, shared := ClassOf(s[0]), ""
	if class == String {
		shared, _ = Text(s)
	}
	for _, e := range entries {
		key := s[e.From:]
		if ClassOf(key[0]) != class || class == List && (key[0] != s[0] || !startsWithTwoInts(key)) {
			return
		}
		if class == String {
			text, _ := Text(key)
			for len(shared) > len(text) || text[:len(shared)] != shared {
				shared = shared[:len(shared)-1]
			}
		}
	}
	for i := range entries {
		switch e := &entries[i]; class {
		case Integer:
			n, _ := clampedInt(s[e.From:])
			e.rank = uint64(n) ^ 1<<63
		case Link:
			t, _ := Next(s[e.From:])
			e.rank = t.Bits
		case String:
			text, _ := Text(s[e.From:])
			var word [8]byte
			copy(word[:], text[len(shared):])
			e.rank = be64(string(word[:]))
		case List:
			x, rest := clampedInt(s[e.From+1:])
			y, _ := clampedInt(rest)
			if x != int64(int32(x)) {
				y = x // beyond 32 bits all share the lowest or the highest rank
			}
			half := func(n int64) uint64 { return uint64(min(max(n, math.MinInt32), math.MaxInt32) - math.MinInt32) }
			e.rank = half(x)<<32 | half(y)
		}
	}
}

func startsWithTwoInts(key string) bool {
	return key[0]-(FixList+2) < 14 && ClassOf(key[1]) == Integer && ClassOf(key[1+fixedSize[key[1]]]) == Integer
}

func clampedInt(s string) (int64, string) {
	bits, rest := Int(s)
	if s[0] == Uint64 {
		bits = min(bits, math.MaxInt64)
	}
	return int64(bits), rest
}

// sortByRank is a radix sort over the bytes in which the ranks differ, or for a few
// entries an insertion sort.
func sortByRank(entries []Entry) []Entry {
	if len(entries) < 64 {
		for i, e := range entries {
			for ; i > 0 && e.rank < entries[i-1].rank; i-- {
				entries[i] = entries[i-1]
			}
			entries[i] = e
		}
		return entries
	}
	var differ uint64
	for _, e := range entries {
		differ |= e.rank ^ entries[0].rank
	}
	spare := make([]Entry, len(entries))
	for shift := 0; shift < 64; shift += 8 {
		if byte(differ>>shift) == 0 {
			continue
		}
		var next [256]uint32
		for _, e := range entries {
			next[byte(e.rank>>shift)]++
		}
		var at uint32
		for i, n := range next {
			next[i], at = at, at+n
		}
		for _, e := range entries {
			digit := byte(e.rank >> shift)
			spare[next[digit]] = e
			next[digit]++
		}
		entries, spare = spare, entries
	}
	return entries
}
