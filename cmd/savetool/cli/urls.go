package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/internal/pgurl"
)

// hideURLs puts a name with no password in the place of each postgres:// URL
// among the arguments, so that no result, error or usage line can print one.
func (a *app) hideURLs(args []string) []string {
	args, a.urls = slices.Clone(args), map[string]string{}
	for i, arg := range args {
		flag := ""
		if strings.HasPrefix(arg, "-") {
			flag = arg[:strings.IndexByte(arg, '=')+1]
		}
		url := strings.TrimSpace(arg[len(flag):])
		if !pgurl.Is(url) {
			continue
		}
		name, _ := pgurl.Name(url) // opening it reports the error
		if other, taken := a.urls[name]; taken && other != arg[len(flag):] {
			name = fmt.Sprintf("%s (argument %d)", name, i+1)
		}
		args[i], a.urls[name] = flag+name, arg[len(flag):]
	}
	return args
}

// asTyped undoes hideURLs for one argument.
func (a *app) asTyped(arg string) string {
	if url, ok := a.urls[arg]; ok {
		return url
	}
	return arg
}
