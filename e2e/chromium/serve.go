//go:build linux

package chromium

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// page runs a Go program with the arguments in its URL. The program's output
// gathers in printed, and its exit status goes in exited.
const page = `<!doctype html><body><script src="/wasm_exec.js"></script><script>
globalThis.printed = "";
console.log = line => printed += line + "\n";
const go = new Go();
const query = new URLSearchParams(location.search);
go.argv.push(...query.getAll("arg"));
go.exit = status => globalThis.exited = String(status);
WebAssembly.instantiateStreaming(fetch("/" + (query.get("program") ?? 0) + ".wasm"), go.importObject).then(r => go.run(r.instance));
</script>`

// Build runs a go command in dir for js/wasm, such as "build .", and returns the
// path of its program.
func Build(t testing.TB, dir, command string, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "main.wasm")
	cmd := exec.Command("go", append([]string{command, "-o", path}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, out)
	}
	return path
}

// Runtime returns the path of wasm_exec.js, the script that runs a Go program.
func Runtime(t testing.TB) string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	check(t, err)
	return filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec.js")
}

// Serve returns the URL of a page on loopback that runs the first program, or with
// ?program=1 the second. All share one origin, and so their storage.
func Serve(t testing.TB, programs ...string) string {
	files := map[string]string{"/wasm_exec.js": Runtime(t)}
	for i, program := range programs {
		files["/"+strconv.Itoa(i)+".wasm"] = program
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*") // for a sandboxed frame
		if path, ok := files[r.URL.Path]; ok {
			http.ServeFile(w, r, path)
		} else {
			_, _ = io.WriteString(w, page)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}
