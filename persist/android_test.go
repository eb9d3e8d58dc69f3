//go:build integration && linux

package persist_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Android's shared storage has no flock. This runs the Android build's own tests
// under qemu, with strace giving that answer to every call. Debian's loader stands
// in for Android's.
func TestAndroidWithoutFlock(t *testing.T) {
	program, log := filepath.Join(t.TempDir(), "persist.test"), filepath.Join(t.TempDir(), "log")
	build := exec.Command("go", "test", "-c", "-o", program, "-ldflags=-I=/usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1", ".")
	build.Env = append(os.Environ(), "GOOS=android", "GOARCH=arm64", "CGO_ENABLED=0")
	run := exec.Command("strace", "-f", "--seccomp-bpf", "-o", log, "-e", "trace=flock", "-e", "inject=flock:error=ENOSYS",
		"qemu-aarch64", program, "-test.v", "-test.run", "SlotsOutlastClosing|ReadersShareTheLock|RebuildingKeeps|CompactShrinks|RecoveryReport|RacingCreators")
	run.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
	for _, cmd := range []*exec.Cmd{build, run} {
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", cmd, err, out)
		}
	}
	if !bytes.Contains(read(t, log), []byte("(INJECTED)")) {
		t.Error("nothing called flock")
	}
}
