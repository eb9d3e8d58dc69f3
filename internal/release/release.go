// Package release gives tests and benchmarks the code of an earlier commit, so that
// they can run it beside today's. It needs git, tar and the repository's history.
package release

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Last is the commit of the last release. Change it at each release.
const Last = "84a02e5"

// Root returns the top folder of the working tree.
func Root() (string, error) {
	out, err := run("", "git", "rev-parse", "--show-toplevel")
	return strings.TrimSpace(string(out)), err
}

// Extract writes the files of a commit into dir, which must exist.
func Extract(commit, dir string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	archive := filepath.Join(dir, "commit.tar")
	defer os.Remove(archive)
	if _, err := run(root, "git", "archive", "--output", archive, commit); err != nil {
		return err
	}
	_, err = run(dir, "tar", "-xf", archive)
	return err
}

// Build compiles one of today's programs against the library as it was at a commit,
// or as it is in the working tree if commit is "". It works in the empty folder dir,
// and returns the path of the executable.
//
// folders are relative to the repository's top. The first is the program's, and the
// others are any packages that must be today's too.
func Build(commit, dir string, folders ...string) (string, error) {
	tree, err := Root()
	if err != nil {
		return "", err
	}
	if commit != "" {
		if err := Extract(commit, dir); err != nil {
			return "", err
		}
		for _, folder := range folders {
			if err := replace(filepath.Join(dir, folder), filepath.Join(tree, folder)); err != nil {
				return "", err
			}
		}
		tree = dir
	}
	program := filepath.Join(dir, "program.exe")
	_, err = run(filepath.Join(tree, folders[0]), "go", "build", "-trimpath", "-buildvcs=false", "-o", program, ".")
	return program, err
}

func replace(folder, with string) error {
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	return os.CopyFS(folder, os.DirFS(with))
}

func run(dir, program string, args ...string) ([]byte, error) {
	var problems bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &problems)
	}
	return out, nil
}
