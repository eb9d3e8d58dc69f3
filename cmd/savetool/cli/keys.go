package cli

import (
	"encoding/hex"
	"fmt"
	"strings"

	"golang.org/x/text/transform"

	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pieces"
)

// keyring is the keys that the flags name.
type keyring struct {
	files    []string
	unsealed bool

	// load sets these.
	current []byte
	old     [][]byte
	keys    pieces.Keys
}

// keyHint follows an error that speaks of the library's options.
const keyHint = "in savetool, give each key with --key-file, and --unsealed to accept saves that have none"

func (k *keyring) load() (err error) {
	for i, path := range k.files {
		key, err := readKey(path)
		if err != nil {
			return err
		}
		if i == 0 {
			k.current = key
		} else {
			k.old = append(k.old, key)
		}
	}
	if k.unsealed {
		k.old = append(k.old, nil)
	}
	k.keys, err = pieces.NewKeys(k.current, k.old)
	return err
}

// readKey reads a key as its bytes, or in hexadecimal. No error shows what the file holds.
func readKey(path string) ([]byte, error) {
	data, err := limit.ReadFile(path)
	if err != nil || len(data) == pieces.KeySize {
		return data, err
	}
	text, _, _ := transform.String(jsonfile.Text(), string(data)) // Bad text is replaced, not refused.
	key, err := hex.DecodeString(strings.Join(strings.Fields(text), ""))
	if err == nil && len(key) == pieces.KeySize {
		return key, nil
	}
	if typed := strings.TrimRight(text, "\r\n"); len(typed) == pieces.KeySize {
		return []byte(typed), nil // An editor has ended the line.
	}
	return nil, fmt.Errorf("%s is not a key: it has %s, and a key is 32 bytes or 64 hexadecimal digits", quotePath(path), plural(len(data), "byte"))
}
