//go:build unix

package updates_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// source is a sample game, which an edit changes as text. Each field and constant is
// on a line of its own, and is marked with its first name as its meaning.
type source struct {
	name         string
	lines        []string
	types, steps []string
	variants     string
	dropped      []string
	version      int
	was          [2]string // a line of version 2, and that line in version 1
}

var (
	fieldLine    = regexp.MustCompile("^\t(\\w+) (\\S+)(?: `(.*)`)?$")
	structLine   = regexp.MustCompile(`^type (\w+) struct \{$`)
	constantLine = regexp.MustCompile(`^\t(\w+)(.*) // means (\w+)$`)
)

func readSource(t *testing.T, name string) source {
	data, err := os.ReadFile("testdata/games/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	header, code, _ := strings.Cut(string(data), "\n--\n")
	s := source{name: name, version: 2, lines: strings.Split(code, "\n")}
	for _, line := range strings.Split(header, "\n") {
		switch word, rest, _ := strings.Cut(line, ": "); word {
		case "was":
			s.was[0], s.was[1], _ = strings.Cut(rest, " => ")
		case "step":
			s.steps = append(s.steps, rest+",")
		case "types":
			s.types = append(s.types, rest+",")
		case "variants":
			s.variants = rest
		}
	}
	return s
}

// first returns the game as its version 1 had it.
func (s source) first() source {
	s.lines = slices.Clone(s.lines)
	s.lines[slices.Index(s.lines, "\t"+s.was[0])] = "\t" + s.was[1]
	s.version, s.steps = 1, nil
	return s
}

// marked returns a copy in which each field and constant says what it means.
func (s source) marked() source {
	s.lines, s.types, s.steps = slices.Clone(s.lines), slices.Clone(s.types), slices.Clone(s.steps)
	for _, f := range s.fields() {
		f.tag += fmt.Sprintf(` means:"%s"`, f.name)
		s.lines[f.line] = f.String()
	}
	for _, b := range s.blocks() {
		for _, i := range b.lines {
			s.lines[i] += " // means " + strings.Fields(s.lines[i])[0]
		}
	}
	return s
}

type field struct {
	line                  int
	owner, name, typ, tag string
}

func (f field) String() string { return fmt.Sprintf("\t%s %s `%s`", f.name, f.typ, f.tag) }

// saved is the name that the field has in a save.
func (f field) saved() string {
	if match := regexp.MustCompile(`json:"(\w+)`).FindStringSubmatch(f.tag); match != nil {
		return match[1]
	}
	return f.name
}

func (s source) fields() (all []field) {
	owner := ""
	for i, line := range s.lines {
		if match := structLine.FindStringSubmatch(line); match != nil {
			owner = match[1]
		} else if match := fieldLine.FindStringSubmatch(line); match != nil && owner != "" {
			all = append(all, field{i, owner, match[1], match[2], match[3]})
		} else {
			owner = ""
		}
	}
	return all
}

// block is a list of constants, without the count at its end.
type block struct {
	name  string
	lines []int
}

func (s source) blocks() (all []block) {
	for i, line := range s.lines {
		name, ok := strings.CutPrefix(line, "const ( // ")
		if !ok {
			continue
		}
		b := block{name: name}
		for j := i + 1; s.lines[j] != ")" && !regexp.MustCompile(`^\tNum|Count$`).MatchString(s.lines[j]); j++ {
			b.lines = append(b.lines, j)
		}
		all = append(all, b)
	}
	return all
}

// in returns what a step's In must be to pick every value of a struct. It is false
// for one that no step can reach, or that a map has as its key.
func (s source) in(owner string) (routes []string, ok bool) {
	if owner == "Game" {
		return []string{""}, true
	}
	isRecursive := false
	for _, f := range s.fields() {
		holders, held, _ := strings.Cut(regexp.MustCompile(`^(.*[\]*])?(\w+)$`).ReplaceAllString(f.typ, "$1 $2"), " ")
		suffix := strings.Repeat("[]", strings.Count(holders, "]"))
		switch {
		case strings.Contains(holders, "["+owner+"]"):
			return nil, false
		case held == "Effect" && strings.Contains(s.variants, owner+"{}"):
			suffix += "." + strings.ToLower(owner)
		case held != owner:
			continue
		case f.owner == owner:
			isRecursive = true
			continue
		}
		outer, _ := s.in(f.owner)
		for _, route := range outer {
			routes = append(routes, strings.TrimPrefix(route+"."+f.saved()+suffix, "."))
		}
	}
	for i := 0; i < len(routes) && isRecursive; i++ {
		routes[i] += ".**"
	}
	return routes, routes != nil
}

// rename changes a Go name throughout the code, as an editor would. What it means stays.
func (s *source) rename(old, now string) {
	word := regexp.MustCompile(`(means[: ]"?)?\b` + old + `\b`)
	replace := func(text string) string {
		return word.ReplaceAllStringFunc(text, func(match string) string { return map[bool]string{true: now, false: match}[match == old] })
	}
	for _, texts := range [][]string{s.lines, s.types} {
		for i := range texts {
			texts[i] = replace(texts[i])
		}
	}
	s.variants = replace(s.variants)
}

func (s source) build() build {
	facts := "Constants: map[string]map[int64]string{"
	for _, b := range s.blocks() {
		facts += fmt.Sprintf("%q: {", b.name)
		for _, i := range b.lines {
			if match := constantLine.FindStringSubmatch(s.lines[i]); match != nil {
				facts += fmt.Sprintf("int64(%s): %q, ", match[1], match[3])
			}
		}
		facts += "}, "
	}
	facts += fmt.Sprintf("}, Variants: []any{%s}, Dropped: %#v", s.variants, s.dropped)
	return build{code: strings.Join(s.lines, "\n"), version: s.version, types: s.types, steps: s.steps, facts: facts}
}
