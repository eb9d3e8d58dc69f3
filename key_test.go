package carryover_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist"
)

var (
	firstKey  = bytes.Repeat([]byte{1}, 32)
	secondKey = bytes.Repeat([]byte{2}, 32)
)

const secret = "the butler did it"

// saveSecrets puts the secret in a label, a part, and an attachment that takes chunks.
func saveSecrets(t *testing.T, options carryover.Options) {
	saves := open(t, lands, options)
	slot := saves.Slot("s")
	game, _ := load(t, slot)
	game.Gold++
	if nameAt(game, 1) == "none" {
		game.Plots.Put(spot{1, 0}, &plot{Name: secret})
		slot.SetLabel("clue", secret)
		slot.SetAttachment("map", append(make([]byte, 2<<20), secret...))
	}
	check(slot.Save(game))
	check(saves.Close())
}

func wantSecrets(t *testing.T, options carryover.Options) {
	t.Helper()
	saves := open(t, lands, options)
	game, report := load(t, saves.Slot("s"))
	wantEqual(t, []any{nameAt(game, 1), must(saves.List())[0].Labels["clue"], report.Repaired}, []any{secret, secret, false})
	wantEqual(t, bytes.HasSuffix(must(saves.Attachment("s", "map")), []byte(secret)), true)
	check(saves.Close())
}

func TestAKeySealsEverythingButNames(t *testing.T) {
	options := carryover.Options{Path: newPath(t), Key: firstKey}
	saveSecrets(t, options)
	wantSecrets(t, options)
	wantEqual(t, bytes.Contains(must(os.ReadFile(options.Path)), []byte("butler")), false)
	wantEqual(t, must(persist.Verify(options.Path)).Damage, nil)
}

func TestAWrongKeyChangesNothing(t *testing.T) {
	for name, keys := range map[string][2][]byte{"another": {firstKey, secondKey}, "none": {firstKey, nil}, "unsealed": {nil, firstKey}} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			saveSecrets(t, carryover.Options{Path: path, Key: keys[0]})
			before := must(os.ReadFile(path))
			saves := open(t, lands, carryover.Options{Path: path, Key: keys[1]})
			wantErr(t, saves.Slot("s").Save(&land{}), carryover.ErrWrongKey)
			slot := saves.Slot("s")
			_, _, loadErr := slot.LoadOrNew()
			_, exportErr := slot.Export()
			info := must(saves.List())[0]
			for _, err := range []error{loadErr, exportErr, info.Err, slot.Save(&land{}), slot.Overwrite(&land{}), slot.Restore(info.Revision)} {
				wantErr(t, err, carryover.ErrWrongKey)
			}
			check(saves.Close())
			wantEqual(t, bytes.Equal(must(os.ReadFile(path)), before), true)
		})
	}
}

func TestASaveIsSealedAgainWithTheCurrentKey(t *testing.T) {
	path := newPath(t)
	saveSecrets(t, carryover.Options{Path: path})
	for _, keys := range [][2][]byte{{nil, firstKey}, {firstKey, secondKey}} {
		saveSecrets(t, carryover.Options{Path: path, Key: keys[1], OldKeys: keys[:1]})
		wantSecrets(t, carryover.Options{Path: path, Key: keys[1]})
	}
}

func TestAKeyOfAnotherLengthIsRefused(t *testing.T) {
	for _, options := range []carryover.Options{{Key: []byte("short")}, {Key: []byte{}}, {OldKeys: [][]byte{{1}}}} {
		options.Path = newPath(t)
		_, err := carryover.Open(lands, &options)
		wantText(t, err, "a key is 32 bytes")
	}
}
