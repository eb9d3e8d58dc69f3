package persist

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAndroidFolder(t *testing.T) {
	const (
		internal = "7a00-7b00 r-xp 0 fd:05 12 /data/app/~~x/com.example.game-y/lib/arm64/libgojni.so\n"
		onCard   = "7a00-7b00 r-xp 0 fd:05 12 /mnt/expand/57f8f4bc/app/com.example.game-y/base.apk\n"
	)
	for _, c := range []struct {
		name, tmpdir, process, maps string
		uid                         int
		want                        string
	}{
		{"gomobile build", "/data/user/0/org.app/cache", "org.app", internal, 10123, "/data/user/0/org.app/files"},
		{"ebitenmobile bind", "", "com.example.game", internal, 10123, "/data/user/0/com.example.game/files"},
		{"a shell's TMPDIR", "/data/local/tmp", "com.example.game", internal, 10123, "/data/user/0/com.example.game/files"},
		{"a second process", "", "com.example.game:play", internal, 10123, "/data/user/0/com.example.game/files"},
		{"a second user", "", "com.example.game", internal, 1010123, "/data/user/10/com.example.game/files"},
		{"an SD card", "", "com.example.game", onCard, 10123, "/mnt/expand/57f8f4bc/user/0/com.example.game/files"},
		{"no app", "", "./game", internal, 2000, ""},
		{"no name", "", "", internal, 10123, ""},
	} {
		t.Setenv("TMPDIR", c.tmpdir)
		folder := &fstest.MapFile{Mode: fs.ModeDir}
		root := fstest.MapFS{
			"proc/self/cmdline": {Data: []byte(c.process + "\x00\x00\x00")},
			"proc/self/maps":    {Data: []byte(c.maps)},

			"data/user/0/com.example.game":                folder,
			"data/user/10/com.example.game":               folder,
			"mnt/expand/57f8f4bc/user/0/com.example.game": folder,
		}
		got, err := androidFolder(root, c.uid)
		if got != c.want || (err != nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), "getFilesDir") {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, err, c.want)
		}
	}
}
