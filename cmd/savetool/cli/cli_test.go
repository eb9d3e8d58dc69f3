package cli

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, cmd := range new(app).root().Commands() {
		if !strings.Contains(cmd.Example, "savetool "+cmd.Name()) {
			t.Errorf("%s has none", cmd.Name())
		}
	}
}

func TestRunsUseOnlyTheirOwnStreams(t *testing.T) {
	var runs sync.WaitGroup
	for _, word := range []string{"one", "two", "three"} {
		decls := filepath.Join(t.TempDir(), "cvars.json")
		runs.Go(func() {
			var out, errs strings.Builder
			for _, args := range [][]string{{"init"}, {"console"}, {"help", "show"}} {
				if status := Run(nil, append(args, "--decl", decls), strings.NewReader("upper('"+word+"')\n$"+word), &out, &errs); status != 0 {
					t.Errorf("%v: exit status %d: %s", args, status, &errs)
				}
			}
			if !strings.Contains(out.String(), strings.ToUpper(word)) || !strings.Contains(out.String(), "show FILE SLOT") ||
				strings.Count(errs.String(), "\n") != 1 || !strings.Contains(errs.String(), word) {
				t.Errorf("%s printed\n%s\nand\n%s", word, &out, &errs)
			}
		})
	}
	runs.Wait()
}
