//go:build integration

package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const nextRelease = `{"game": "clicker", "version": 2,
  "variables": [{"name": "gold", "type": "int"}, {"name": "depth", "type": "float"}],
  "migrations": [{"version": 2, "set": {"gold": "$gold * 100"}}]}`

// driver loads the example in a frame again and again, and posts what it shows.
const driver = `<iframe></iframe><script type="module">
const frame = document.querySelector("iframe"), seen = [];
async function visit(release, digs) {
  await new Promise(loaded => { frame.onload = loaded; frame.src = release + "/?" + seen.length; });
  const get = id => frame.contentDocument.getElementById(id);
  while (get("dig").disabled && !get("log").textContent) await new Promise(later => setTimeout(later, 20));
  for (let i = 0; i < digs; i++) get("dig").click();
  seen.push(get("gold").value + "|" + get("log").textContent);
}
await visit("v1", 3);
await visit("v1", 0);
await visit("v2", 1);
await visit("v1", 1);
await visit("v2", 0);
localStorage.save = localStorage.save.slice(0, 80);
await visit("v2", 1);
fetch("seen", {method: "POST", body: JSON.stringify(seen)});
</script>`

func goTool(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS=js", "GOARCH=wasm"), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %v: %v", args, err)
	}
	return strings.TrimSpace(string(out))
}

func site(t *testing.T) *http.ServeMux {
	dir := t.TempDir()
	cvars, overlay := filepath.Join(dir, "cvars.json"), filepath.Join(dir, "overlay.json")
	replace, _ := json.Marshal(map[string]map[string]string{"Replace": {"cvars.json": cvars}})
	for path, data := range map[string][]byte{cvars: []byte(nextRelease), overlay: replace} {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	goTool(t, "build", "-o", filepath.Join(dir, "v1"), ".")
	goTool(t, "build", "-o", filepath.Join(dir, "v2"), "-overlay", overlay, ".")
	runtime := filepath.Join(goTool(t, "env", "GOROOT"), "lib", "wasm", "wasm_exec.js")

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, driver) })
	mux.HandleFunc("GET /{release}/{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "index.html") })
	mux.HandleFunc("GET /{release}/wasm_exec.js", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, runtime) })
	mux.HandleFunc("GET /{release}/main.wasm", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(dir, r.PathValue("release")))
	})
	return mux
}

func TestSaveSurvivesReloadAndUpdate(t *testing.T) {
	mux, results := site(t), make(chan []string, 1)
	mux.HandleFunc("POST /seen", func(_ http.ResponseWriter, r *http.Request) {
		var seen []string
		_ = json.NewDecoder(r.Body).Decode(&seen) // a failure leaves it empty, which fails below
		results <- seen
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	// Chromium's children may write here a moment after it ends, which would fail t.TempDir.
	profile, err := os.MkdirTemp("", "chromium")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(profile)
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + profile, server.URL}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	chromium := exec.Command("chromium", args...)
	if err := chromium.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = chromium.Process.Signal(os.Interrupt), chromium.Wait() }()

	want := []string{
		"3|",
		"3|",
		"301|computed gold: 3 -> 300 (step 2: $gold * 100)\nadded depth: nothing -> 0.0 (not in the save)\n",
		"|the save is from a newer version of the game",
		"301|",
		"|the save is damaged",
	}
	select {
	case seen := <-results:
		// An error's advice follows its colon.
		if !slices.EqualFunc(seen, want, func(got, want string) bool { return got == want || strings.HasPrefix(got, want+":") }) {
			t.Errorf("\n got %q\nwant %q", seen, want)
		}
	case <-time.After(2 * time.Minute):
		t.Fatal("the page never reported")
	}
}
