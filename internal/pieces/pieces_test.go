package pieces

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// shelf is a store of pieces.
type shelf map[ID][]byte

func (s shelf) put(id ID, data []byte) error {
	s[id] = data
	return nil
}

func (s shelf) read(ids []ID, use func(int, []byte) error) error {
	for i, id := range ids {
		if data, ok := s[id]; ok {
			if err := use(i, data); err != nil {
				return err
			}
		}
	}
	return nil
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func snapshotWith(world []byte) []byte {
	return must(snapshot.Snapshot{}.WithVersion(1).WithLabel("place", "The Mill").WithAttachment("world", world).MarshalBinary())
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func open(k Keys, stored []byte, s shelf) ([]byte, error) {
	o, err := k.Unpack(stored)
	if err != nil || o.Snapshot != nil {
		return o.Snapshot, err
	}
	return k.Join(o.Summary, s.read)
}

func TestEveryFormOpensAsItWasPacked(t *testing.T) {
	key := must(NewKeys(bytes.Repeat([]byte{1}, KeySize), nil))
	for _, world := range [][]byte{nil, noise(100_000), make([]byte, 100_000), noise(3 << 20), make([]byte, 3<<20)} {
		for _, k := range []Keys{{}, key} {
			snap, s := snapshotWith(world), shelf{}
			stored := must(k.Pack(snap, nil, nil, s.put))
			if got := must(open(k, stored, s)); !bytes.Equal(got, snap) {
				t.Fatalf("a world of %d bytes came back changed", len(world))
			}
			if k.current != 0 && bytes.Contains(stored, []byte("The Mill")) {
				t.Fatal("a label is readable in a sealed save")
			}
			other := map[bool]Keys{true: key}[k.current == 0]
			if _, err := open(other, stored, s); !errors.Is(err, ErrWrongKey) || errors.Is(err, frame.ErrDamaged) {
				t.Fatalf("with the other key: %v", err)
			}
		}
	}
}

func TestAnInsertionWritesLittle(t *testing.T) {
	var k Keys
	world, s := noise(8<<20), shelf{}
	first := must(k.Unpack(must(k.Pack(snapshotWith(world), nil, nil, s.put))))
	before := len(s)
	edited := snapshotWith(slices.Insert(world, 4<<20, 1, 2, 3))
	stored := must(k.Pack(edited, nil, first.Chunks, s.put))
	if added := len(s) - before; added > 3 || !bytes.Equal(must(open(k, stored, s)), edited) {
		t.Fatalf("it added %d pieces to %d", added, before)
	}
}

func TestAPieceIsRefusedIfItIsAlteredMisplacedOrTooLarge(t *testing.T) {
	key := must(NewKeys(bytes.Repeat([]byte{1}, KeySize), nil))
	id := NewID()
	resum := func(data []byte) []byte {
		binary.BigEndian.PutUint32(data, frame.Checksum(id[:], data[formatAt:]))
		return data
	}
	sealed := key.Encode(id, nil, []byte("a chunk"))
	altered := slices.Clone(sealed)
	altered[len(altered)-1] ^= 1
	bomb := Keys{}.Encode(id, nil, nil)
	bomb = append(binary.AppendUvarint(bomb[:linksAt], 1<<31), 0, s2Block)
	for name, err := range map[string]error{
		"flipped":   decodeErr(key, id, altered),
		"forged":    decodeErr(key, id, resum(slices.Clone(altered))),
		"misplaced": decodeErr(key, NewID(), sealed),
		"a bomb":    decodeErr(Keys{}, id, resum(bomb)),
	} {
		if !errors.Is(err, frame.ErrDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func decodeErr(k Keys, id ID, data []byte) error {
	_, _, err := k.Decode(nil, id, data)
	return err
}

// The expected bytes are the SHA-256 of the input that docs/pieces.md gives.
func TestKeysAreDerivedAsDocumented(t *testing.T) {
	k := must(NewKeys(bytes.Repeat([]byte{1}, KeySize), nil))
	if k.Current() != 0xbf255d1583145779 {
		t.Errorf("the key's id is %016x", k.Current())
	}
	key := must(hex.DecodeString("90464731ed2510250fb8e1e6966f24487756c2537e4fb483120848b58c77d9d0"))
	gcm := must(cipher.NewGCM(must(aes.NewCipher(key))))
	sealed := k.Seal(nil, []byte("plain"), nil)
	if plain := must(gcm.Open(nil, sealed[:12], sealed[12:], nil)); string(plain) != "plain" {
		t.Errorf("it opens as %q", plain)
	}
}

func TestMinusAgreesWithSets(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 2)), shelf{}
	// edit returns links of which a few are new, at the given height and below.
	var edit func(links []Link, height uint8) []Link
	edit = func(links []Link, height uint8) []Link {
		links = append(slices.Clone(links), make([]Link, 4-len(links))...)
		for i, l := range links {
			if l.ID != (ID{}) && random.IntN(3) > 0 {
				continue
			}
			var below []Link
			if height > 0 {
				below, _ = Check(l.ID, s[l.ID])
				below = edit(below, height-1)
			}
			links[i] = Link{ID: NewID(), Height: height, Position: uint8(i)}
			s[links[i].ID] = Keys{}.Encode(links[i].ID, below, nil)
		}
		return links
	}
	var all func(links []Link) []ID
	all = func(links []Link) (ids []ID) {
		for _, l := range links {
			ids = append(append(ids, l.ID), all(must(Check(l.ID, s[l.ID])))...)
		}
		return ids
	}
	trees := [][]Link{edit(nil, MostHeight)}
	for range 200 {
		ours := edit(trees[random.IntN(len(trees))], MostHeight)
		theirs := slices.Concat(trees[random.IntN(len(trees))], trees[len(trees)-1])
		trees = append(trees, ours)
		index := Source(s.read).Index
		got := must(Forest{ours, index}.Minus(Forest{theirs, index}))
		others := all(theirs)
		want := slices.DeleteFunc(all(ours), func(id ID) bool { return slices.Contains(others, id) })
		if len(got.Certain) != len(want) || len(got.Doubtful) > 0 || slices.ContainsFunc(want, func(id ID) bool { return !slices.Contains(got.Certain, id) }) {
			t.Fatalf("got %d pieces, want %d", len(got.Certain), len(want))
		}
	}
}
