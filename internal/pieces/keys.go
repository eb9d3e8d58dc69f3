package pieces

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/frame"
)

// ErrWrongKey is exported and documented by package persist.
var ErrWrongKey = errors.New("the save was sealed with another key")

// KeySize is the length of a key.
const KeySize = 32

// KeyID names a key without giving it away. It is 0 for no key.
type KeyID uint64

// Keys is the key that seals, and those that open. The zero Keys seals nothing, and
// opens only what is not sealed.
type Keys struct {
	current KeyID
	// ciphers has a nil entry for the ID 0 if unsealed saves are accepted.
	ciphers map[KeyID]cipher.AEAD
}

// NewKeys checks the keys. A nil key stands for no sealing.
func NewKeys(key []byte, old [][]byte) (k Keys, err error) {
	k.ciphers = map[KeyID]cipher.AEAD{}
	k.current, err = k.add(key)
	for i := 0; i < len(old) && err == nil; i++ {
		_, err = k.add(old[i])
	}
	if err != nil {
		return Keys{}, err
	}
	return k, nil
}

//go:noinline
func (k Keys) add(secret []byte) (KeyID, error) {
	id, sealer, err := derive(secret)
	k.ciphers[id] = sealer
	return id, err
}

// derive makes a key's ID and its cipher from separate outputs of the one-step key
// derivation of NIST SP 800-56C, so that the ID says nothing about the cipher's key.
func derive(secret []byte) (KeyID, cipher.AEAD, error) {
	if secret == nil {
		return 0, nil, nil
	}
	if len(secret) != KeySize {
		return 0, nil, errs.Errorf("a key is %d bytes, and this one is %d", KeySize, len(secret))
	}
	const info = "carryover 3"
	var input [4 + KeySize + len(info)]byte // a counter, the secret and info
	copy(input[4:], secret)
	copy(input[4+KeySize:], info)
	input[3] = 1
	key := sha256.Sum256(input[:])
	input[3] = 2
	id := sha256.Sum256(input[:])
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return 0, nil, err
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return KeyID(max(binary.BigEndian.Uint64(id[:]), 1)), sealer, err
}

// Current returns the ID of the key that seals.
func (k Keys) Current() KeyID { return k.current }

// Accept returns [ErrWrongKey] unless what the given key sealed may be opened.
func (k Keys) Accept(id KeyID) error {
	_, known := k.ciphers[id]
	switch {
	case known || id == k.current:
		return nil
	case id == 0:
		return errs.Errorf("%w: it has none; put a nil entry in OldKeys to accept saves from before the key", ErrWrongKey)
	case k.current == 0 && len(k.ciphers) <= 1:
		return errs.Errorf("%w (id %016x), and none was given; pass the game's key", ErrWrongKey, uint64(id))
	}
	return errs.Errorf("%w (id %016x); pass that key too, in OldKeys", ErrWrongKey, uint64(id))
}

// Seal appends plain to b, sealed by the current key if there is one. Opening it takes
// the same context, which is not stored.
func (k Keys) Seal(b, plain, context []byte) []byte {
	if k.current == 0 {
		return append(b, plain...)
	}
	return k.ciphers[k.current].Seal(b, nil, plain, context)
}

// Open is the inverse of Seal, for bytes whose checksum holds. It may return sealed itself.
func (k Keys) Open(id KeyID, sealed, context []byte) ([]byte, error) {
	if err := k.Accept(id); err != nil || id == 0 {
		return sealed, err
	}
	plain, err := k.ciphers[id].Open(nil, nil, sealed, context)
	if err != nil {
		return nil, frame.Damaged("it was altered after it was sealed")
	}
	return plain, nil
}

// A box is content, perhaps compressed, with a byte after it that says how. All of
// that is sealed.
const (
	uncompressed = 0
	s2Block      = 1
)

// appendBox appends content to b as a box.
func (k Keys) appendBox(b, content, context []byte, compress bool) []byte {
	start := len(b)
	b = appendCompressed(b, content, compress)
	if k.current == 0 {
		return b
	}
	return k.ciphers[k.current].Seal(b[:start], nil, b[start:], context) // It may work in place.
}

func appendCompressed(b, content []byte, compress bool) []byte {
	const sealing = 28 // bytes that the nonce and the tag add
	most := len(content)
	if compress {
		most = s2.MaxEncodedLen(len(content))
	}
	b = grow(b, most+1+sealing)
	free := b[len(b):cap(b)]
	size, codec := len(content), byte(s2Block)
	if compress {
		size = len(s2.Encode(free, content)) //nolint:staticcheck // S2 is the stored format, whatever follows it.
	}
	if size >= len(content) {
		size, codec = copy(free, content), uncompressed
	}
	free[size] = codec
	return b[:len(b)+size+1]
}

//go:noinline
func grow(b []byte, n int) []byte { return slices.Grow(b, n) }

// appendUnboxed appends a box's content to b. Content of more than most bytes is
// refused before it is expanded.
func (k Keys) appendUnboxed(b []byte, id KeyID, box, context []byte, most int) ([]byte, error) {
	plain, err := k.Open(id, box, context)
	if err != nil {
		return nil, err
	}
	if len(plain) == 0 || plain[len(plain)-1] > s2Block {
		return nil, frame.Damaged("a piece of it is malformed")
	}
	content, codec := plain[:len(plain)-1], plain[len(plain)-1]
	size := len(content)
	if codec == s2Block {
		size, err = s2.DecodedLen(content)
	}
	if err != nil || size > most {
		return nil, frame.Damaged("a piece of it claims more bytes than it may have")
	}
	if codec == uncompressed && b == nil && id != 0 {
		return content, nil // Opening it has made a copy already.
	}
	if codec == uncompressed {
		return append(b, content...), nil
	}
	b = grow(b, size)
	if _, err := s2.Decode(b[len(b):len(b)+size], content); err != nil {
		return nil, frame.Damaged("a piece of it cannot be expanded")
	}
	return b[:len(b)+size], nil
}
