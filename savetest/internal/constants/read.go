package constants

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/packages"
)

// ErrNoGo means that the test runs where there is no go command to find its source.
var ErrNoGo = errors.New("there is no go command here")

const library = "github.com/carryover-go/carryover"

// A test starts in the folder of its package, and may leave it later.
var testDir, _ = os.Getwd()

// testPackages lists the packages that the running test was built from.
var testPackages = sync.OnceValues(func() ([]*packages.Package, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, ErrNoGo
	}
	roots, err := packages.Load(&packages.Config{
		Mode: packages.NeedName | packages.NeedCompiledGoFiles | packages.NeedImports | packages.NeedDeps | packages.NeedExportFile | packages.NeedModule,
		Dir:  testDir, Tests: true, BuildFlags: buildFlags(),
	}, ".")
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(roots, func(p *packages.Package) bool { return strings.HasSuffix(p.ID, ".test") })
	if i < 0 {
		return nil, fmt.Errorf("%s has no Go tests; run the test in the folder of its package", testDir)
	}
	all := slices.Collect(packages.Postorder(roots[i : i+1]))
	return all[:len(all)-1], nil // the last is the test's generated main
})

// buildFlags are those of the running test that choose files, or that let the go
// command use what it has just compiled.
func buildFlags() (flags []string) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return nil
	}
	for _, s := range info.Settings {
		if s.Key == "-tags" || s.Key == "-race" || s.Key == "-trimpath" {
			flags = append(flags, s.Key+"="+s.Value)
		}
	}
	return flags
}

var (
	mu      sync.Mutex
	sources = map[string]*Source{} // by the packages that were read
)

// Read reads the game's own packages among those that the running test was built
// from, and any other that declares a saved int. The standard library is left out,
// since its constants never change.
func Read(saved []reflect.Type) (*Source, error) {
	all, err := testPackages()
	if err != nil {
		return nil, err
	}
	others := map[string]bool{}
	for _, t := range saved {
		// Carryover's own examples and tests are games too.
		if reflect.Int <= t.Kind() && t.Kind() <= reflect.Uint64 || strings.HasPrefix(t.PkgPath(), library+"/") {
			others[t.PkgPath()] = true
		}
	}
	var chosen []*packages.Package
	exports := map[string]string{}
	for _, p := range all {
		exports[p.PkgPath] = p.ExportFile
		if p.Module != nil && (others[p.PkgPath] || p.Module.Main && p.Module.Path != library) {
			chosen = append(chosen, p)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	key := fmt.Sprint(chosen)
	if sources[key] == nil {
		sources[key], err = read(chosen, exports)
	}
	return sources[key], err
}

// read takes packages after those that they import. It checks their types against
// what the compiler has exported, so no other source is parsed.
func read(chosen []*packages.Package, exports map[string]string) (*Source, error) {
	r := &reader{Source: &Source{types: map[string]*List{}, uses: map[Use]*List{}, own: map[string]bool{}}, lists: map[string]*List{}}
	fset := token.NewFileSet()
	config := types.Config{
		Importer: importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }),
	}
	for _, p := range chosen {
		var files []*ast.File
		for _, name := range p.CompiledGoFiles {
			file, err := parser.ParseFile(fset, name, nil, parser.SkipObjectResolution)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
		r.info = &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
			Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		}
		if _, err := config.Check(p.PkgPath, fset, files, r.info); err != nil {
			return nil, err
		}
		r.own[p.PkgPath] = p.Module.Main
		for _, file := range files {
			r.declarations(file)
		}
		for _, file := range files {
			ast.Inspect(file, r.visit)
		}
	}
	return r.Source, nil
}

type reader struct {
	*Source
	info  *types.Info      // of the package that is being read
	lists map[string]*List // by the qualified name of each constant, even one that is no member
}

func qualified(o types.Object) string {
	if o.Pkg() == nil {
		return o.Name()
	}
	return o.Pkg().Path() + "." + o.Name()
}
