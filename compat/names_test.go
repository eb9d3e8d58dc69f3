package compat_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var tree = flag.String("tree", "..", "the `folder` of the checkout whose exported names to count")

var (
	codeInMarkdown = regexp.MustCompile("(?ms)^```.*?^```$|`[^`\n]+`")
	commandLine    = regexp.MustCompile(`(?m)^\$ .*`)
	wordOrFlag     = regexp.MustCompile(`--[a-z][a-z-]*|\w+`)
)

// wordsInCode returns the words and flags that a page has in backticks or code blocks.
func wordsInCode(markdown string) map[string]bool {
	words := map[string]bool{}
	for _, code := range codeInMarkdown.FindAllString(markdown, -1) {
		if strings.HasPrefix(code, "```console") { // What the commands print is not code.
			code = strings.Join(commandLine.FindAllString(code, -1), "\n")
		}
		for _, word := range wordOrFlag.FindAllString(code, -1) {
			words[word] = true
		}
	}
	return words
}

// documentedWords returns the words that a checkout's user docs show as code.
func documentedWords(root string) map[string]bool {
	var text strings.Builder
	for _, pattern := range []string{"README.md", "examples/README.md", "docs/*.md"} {
		for _, page := range must(filepath.Glob(filepath.Join(root, pattern))) {
			if filepath.Base(page) != "development.md" {
				text.Write(must(os.ReadFile(page)))
			}
		}
	}
	return wordsInCode(text.String())
}

// exportedNames returns the functions, methods, types, constants and variables that
// a checkout's public packages export, each as in "persist.File.Save".
func exportedNames(root string) []string {
	var names []string
	check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		if entry.IsDir() && !isPublicFolder(path) {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		file := must(parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution))
		for _, name := range declaredNames(file) {
			isHidden := func(part string) bool { return !token.IsExported(part) }
			if file.Name.Name != "main" && !slices.ContainsFunc(strings.Split(name, "."), isHidden) {
				names = append(names, file.Name.Name+"."+name)
			}
		}
		return nil
	}))
	slices.Sort(names)
	return slices.Compact(names) // A name can be declared once for each system.
}

func isPublicFolder(path string) bool {
	_, err := os.Stat(filepath.Join(path, "go.mod"))
	isOtherModule := err == nil
	name := filepath.Base(path)
	return !isOtherModule && !strings.HasPrefix(name, ".") && !slices.Contains([]string{"internal", "testdata", "examples"}, name)
}

func declaredNames(file *ast.File) (names []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			names = append(names, receiver(node)+node.Name.Name)
		case *ast.TypeSpec:
			names = append(names, node.Name.Name)
		case *ast.ValueSpec:
			for _, name := range node.Names {
				names = append(names, name.Name)
			}
		default:
			return true
		}
		return false
	})
	return names
}

// receiver returns the name of a method's type and a dot, or "" for a function.
func receiver(function *ast.FuncDecl) string {
	if function.Recv != nil {
		for node := range ast.Preorder(function.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name + "."
			}
		}
	}
	return ""
}

// standardMethods are documented by the standard library's interfaces.
var standardMethods = []string{
	"Error", "Unwrap", "Is", "String", "GoString", "Format",
	"MarshalJSON", "UnmarshalJSON", "MarshalText", "UnmarshalText", "MarshalBinary", "UnmarshalBinary", "AppendBinary",
}

// undocumented returns the names whose last part no user doc shows as code.
func undocumented(root string, names []string) []string {
	documented := documentedWords(root)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		parts := strings.Split(name, ".")
		last, isMethod := parts[len(parts)-1], len(parts) == 3
		return documented[last] || isMethod && slices.Contains(standardMethods, last)
	})
}

func TestEveryExportedNameIsDocumented(t *testing.T) {
	names := exportedNames(*tree)
	missing := undocumented(*tree, names)
	t.Logf("%d names are exported, and %d of them are in no user doc", len(names), len(missing))
	if len(missing) > 0 {
		t.Errorf("document, hide or delete these:\n%s", strings.Join(missing, "\n"))
	}
}

// writeTree makes a folder of files, given by their paths.
func writeTree(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		check(os.WriteFile(path, []byte(text), 0o600))
	}
	return root
}

func TestAnUndocumentedNameIsFound(t *testing.T) {
	root := writeTree(t, map[string]string{
		"game.go": `package game
			const Shown, InProse = 1, 2
			type Box[T any] struct{}
			type hidden int
			func (*Box[T]) Lid() { var Local int }
			func (Box[T]) String() string
			func (hidden) Secret()`,
		"internal/a/a.go":     "package a; func Inside()",
		"README.md":           "Use `game.Shown`, and InProse.\n```go\nvar b game.Box[int]\n```\n",
		"docs/development.md": "`Lid`",
	})
	if got := undocumented(root, exportedNames(root)); !slices.Equal(got, []string{"game.Box.Lid", "game.InProse"}) {
		t.Errorf("got %q", got)
	}
}
