package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
)

// savetool runs the command in dir, and returns all that it printed.
func savetool(t *testing.T, dir string, status int, args ...string) string {
	t.Helper()
	cmd := exec.Command("savetool", args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if exitStatus(err) != status {
		t.Fatalf("savetool %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestStoredTextStaysText(t *testing.T) {
	const text = "\x1b[2J\u009b\u202e\x7f\r\n::error::x ##[error]y"
	dir, quoted := t.TempDir(), string(must(json.Marshal(text)))
	const name = `"::error::100%,\u202e"`
	writeFile(t, filepath.Join(dir, "v1.json"), `{"variables": [{"name": `+name+`, "type": "string"}]}`)
	writeFile(t, filepath.Join(dir, "v2.json"), `{"version": 2, "variables": [{"name": `+name+`, "type": "int"}]}`)
	writeFile(t, filepath.Join(dir, "in.json"),
		`{"carryover_export": 1, "version": 1, "labels": {"l": `+quoted+`}, "variables": {`+name+`: `+quoted+`}}`)

	for _, c := range []struct {
		status int
		args   []string
	}{
		{0, []string{"import", "s.db", text, "in.json", "--decl", "v1.json"}},
		{0, []string{"list", "s.db"}},
		{0, []string{"show", "s.db", text}},
		{0, []string{"history", "s.db", text}},
		{0, []string{"export", "s.db", text}},
		{0, []string{"set", "s.db", text, "::error::100%,\u202e", text, "--decl", "v1.json"}},
		{0, []string{"migrate", "s.db", "--dry-run", "--decl", "v2.json"}},
		{1, []string{"check", "--decl", "v2.json", "--against", "v1.json"}},
		{2, []string{"list", text}},
	} {
		for _, args := range [][]string{c.args, append(c.args, "--json")} {
			for line := range strings.SplitSeq(savetool(t, dir, c.status, args...), "\n") {
				if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) ||
					strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
					t.Errorf("savetool %q printed %q", args, line)
				}
			}
		}
	}

	var shown struct{ Labels map[string]string }
	if err := json.Unmarshal([]byte(savetool(t, dir, 0, "show", "s.db", text, "--json")), &shown); err != nil || shown.Labels["l"] != text {
		t.Errorf("escaping changed the JSON's meaning: %q, %v", shown.Labels, err)
	}
	out := savetool(t, dir, 1, "check", "--decl", "v2.json", "--against", "v1.json", "--format", "github")
	if strings.Count("\n"+out, "\n::") != 1 || !strings.Contains(out, "100%25,") {
		t.Errorf("want one escaped annotation, got\n%s", out)
	}
}
