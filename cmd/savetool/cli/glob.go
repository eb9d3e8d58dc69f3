package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"
)

// expand does for * and ? what a Unix shell would have done, since cmd and
// PowerShell pass them on as typed. A name that exists is never a pattern.
func expand(arg string) ([]string, error) {
	wild := strings.ContainsAny(arg[len(filepath.VolumeName(arg)):], "*?") && !strings.Contains(arg, "://")
	if _, err := os.Lstat(arg); err == nil || !wild {
		return []string{arg}, nil
	}
	paths, err := filepath.Glob(globPattern(arg))
	if !isHidden(arg) {
		paths = slices.DeleteFunc(paths, isHidden)
	}
	if err != nil || len(paths) == 0 {
		return nil, fmt.Errorf("%s: no such file matches it", quotePath(arg))
	}
	return paths, nil
}

func expandAll(args []string) (paths []string, err error) {
	for _, arg := range args {
		more, err := expand(arg)
		if err != nil {
			return nil, err
		}
		paths = append(paths, more...)
	}
	return paths, nil
}

func isHidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

// globPattern makes a bracket stand for itself, as in "saves [old]", and on
// Windows lets a name with a wildcard match in either case.
func globPattern(arg string) string {
	volume := filepath.VolumeName(arg)
	names := strings.Split(filepath.ToSlash(arg[len(volume):]), "/")
	for i, name := range names {
		anyCase := runtime.GOOS == "windows" && strings.ContainsAny(name, "*?")
		names[i] = ""
		for _, r := range name {
			switch lower, upper := unicode.ToLower(r), unicode.ToUpper(r); {
			case r == '[':
				names[i] += "[[]"
			case anyCase && lower != upper:
				names[i] += "[" + string(lower) + string(upper) + "]"
			default:
				names[i] += string(r)
			}
		}
	}
	return volume + filepath.FromSlash(strings.Join(names, "/"))
}
