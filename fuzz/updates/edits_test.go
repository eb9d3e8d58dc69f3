//go:build unix

package updates_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// editor makes one edit that a developer might. It does not know whether the edit is
// harmful: the oracle finds that out by loading saves.
type editor struct {
	*source
	*rand.Rand
	careful bool // the developer writes the step that the edit calls for
}

// Each edit returns what it did, or "" if it does not suit what it picked.
var edits = []struct {
	kind string
	make func(editor) string
}{
	{"rename", editor.renameField}, {"rename", editor.renameField}, {"rename", editor.renameType}, {"rename", editor.renameConstant},
	{"retype", editor.retype}, {"retype", editor.retype},
	{"reorder", editor.reorderFields}, {"reorder", editor.reorderConstants},
	{"insert", editor.insertField}, {"insert", editor.insertConstant},
	{"remove", editor.removeField}, {"remove", editor.removeConstant},
	{"move into a struct", editor.moveIntoStruct}, {"change a tag", editor.changeTag}, {"edit or delete a step", editor.editStep},
}

func pick[T any](e editor, from ...T) T { return from[e.IntN(len(from))] }

// freeField picks a field that no function mentions, so that any edit to it compiles.
func (e editor) freeField() field {
	code := strings.Join(e.lines, "\n")
	return pick(e, slices.DeleteFunc(e.fields(), func(f field) bool { return regexp.MustCompile(`\.` + f.name + `\b`).MatchString(code) })...)
}

// step adds one for a struct, if the developer is careful and it can be written.
func (e editor) step(owner, parts string, args ...any) string {
	routes, ok := e.in(owner)
	if !ok || !e.careful {
		return ""
	}
	e.steps = append(e.steps, fmt.Sprintf("{Version: 3, In: %q, %s},", strings.Join(routes, " | "), fmt.Sprintf(parts, args...)))
	return ", with a step"
}

func (e editor) renameField() string {
	f := pick(e, e.fields()...)
	name, how := pick(e, f.name+"Now", f.name[:1]+"q", f.name[:1]+"uantity"), ""
	if f.saved() == f.name && f.name[0] <= 'Z' {
		how = e.step(f.owner, "Rename: map[string]string{%q: %q}", f.name, name)
	}
	e.rename(f.name, name)
	return fmt.Sprintf("rename %s.%s to %s%s", f.owner, f.name, name, how)
}

func (e editor) renameType() string {
	name := pick(e, pick(e, e.fields()...).owner, pick(e, e.blocks()...).name)
	if name == "Game" {
		return ""
	}
	e.rename(name, name+"State")
	return "rename the type " + name
}

func (e editor) renameConstant() string {
	name := strings.Fields(e.lines[pick(e, pick(e, e.blocks()...).lines...)])[0]
	now := pick(e, "The"+name, "Renamed")
	e.rename(name, now)
	return fmt.Sprintf("rename the constant %s to %s", name, now)
}

func (e editor) retype() string {
	f, how := e.freeField(), ""
	old := f.typ
	switch array := regexp.MustCompile(`^\[(\d)\](.*)`).FindStringSubmatch(old); {
	case strings.Contains(f.tag, `unit:"s"`):
		f.typ, how = "time.Duration", e.step(f.owner, `Set: map[string]string{%q: "$%[1]s * 1000000000"}`, f.saved())
	case old == "int":
		f.typ = pick(e, "int64", "int32", "uint8", "int16", "float64", "string", "*int")
	case old == "float64":
		f.typ = pick(e, "int", "float32", "*float64")
	case old == "string":
		f.typ = pick(e, "int", "*string")
	case old == "time.Duration":
		f.typ = "int64"
	case array != nil:
		f.typ = pick(e, "[2]", "[9]", "[]") + array[2]
	case strings.HasPrefix(old, "[]") && !strings.HasSuffix(old, f.owner):
		f.typ = "[2]" + old[2:]
	case old[0] == '*':
		f.typ = old[1:]
	default:
		return ""
	}
	e.lines[f.line] = f.String()
	return fmt.Sprintf("retype %s.%s from %s to %s%s", f.owner, f.name, old, f.typ, how)
}

func (e editor) reorderFields() string {
	a, b := pick(e, e.fields()...), pick(e, e.fields()...)
	if a.owner != b.owner || a == b {
		return ""
	}
	e.lines[a.line], e.lines[b.line] = e.lines[b.line], e.lines[a.line]
	return fmt.Sprintf("swap the fields %s and %s", a.name, b.name)
}

// relist rewrites a block with other constants, each a name and a meaning.
func (e editor) relist(b block, change func([][2]string) [][2]string) {
	var constants [][2]string
	for _, i := range b.lines {
		match := constantLine.FindStringSubmatch(e.lines[i])
		constants = append(constants, [2]string{match[1], match[3]})
	}
	start := constantLine.FindStringSubmatch(e.lines[b.lines[0]])[2]
	var lines []string
	for _, c := range change(constants) {
		lines, start = append(lines, fmt.Sprintf("\t%s%s // means %s", c[0], start, c[1])), ""
	}
	e.lines = slices.Replace(e.lines, b.lines[0], b.lines[0]+len(b.lines), lines...)
}

func (e editor) reorderConstants() string {
	b := pick(e, e.blocks()...)
	i := 1 + e.IntN(len(b.lines)-1)
	j := e.IntN(i)
	e.relist(b, func(all [][2]string) [][2]string {
		all[i], all[j] = all[j], all[i]
		return all
	})
	return fmt.Sprintf("swap the constants %d and %d of %s", j, i, b.name)
}

func (e editor) insertConstant() string {
	b := pick(e, e.blocks()...)
	at := e.IntN(len(b.lines))
	if e.careful {
		at = len(b.lines)
	}
	e.relist(b, func(all [][2]string) [][2]string { return slices.Insert(all, at, [2]string{"Novel", "Novel"}) })
	for i := range e.types {
		e.types[i] = strings.Replace(e.types[i], "]"+b.name+"{", "]"+b.name+`{"novel": Novel, `, 1)
	}
	return fmt.Sprintf("insert a constant at %d of the %d in %s", at, len(b.lines), b.name)
}

func (e editor) removeConstant() string {
	b := pick(e, e.blocks()...)
	at := e.IntN(len(b.lines))
	name := strings.Fields(e.lines[b.lines[at]])[0]
	if strings.Contains(strings.Join(e.lines, "\n"), "== "+name) {
		return ""
	}
	e.relist(b, func(all [][2]string) [][2]string { return slices.Delete(all, at, at+1) })
	for i := range e.types {
		e.types[i] = regexp.MustCompile(`"\w+": `+name+`\b,?`).ReplaceAllString(e.types[i], "")
	}
	return "remove the constant " + name
}

func (e editor) insertField() string {
	f := pick(e, e.fields()...)
	added := field{name: "Extra", typ: pick(e, "int", "string", "bool", "float64", "[2]int"), tag: `means:"Extra"`}
	e.lines = slices.Insert(e.lines, f.line, added.String())
	return fmt.Sprintf("add a field of %s to %s", added.typ, f.owner)
}

func (e editor) removeField() string {
	f := e.freeField()
	how := e.step(f.owner, "Drop: []string{%q}", f.saved())
	if how != "" {
		e.dropped = []string{f.name}
	}
	e.lines = slices.Delete(e.lines, f.line, f.line+1)
	return fmt.Sprintf("remove %s.%s%s", f.owner, f.name, how)
}

func (e editor) moveIntoStruct() string {
	f := e.freeField()
	how := e.step(f.owner, `Move: map[string]string{%q: "Group.%[1]s"}`, f.saved())
	e.lines[f.line] = "\tGroup struct {\n" + f.String() + "\n}"
	return fmt.Sprintf("move %s.%s into a struct%s", f.owner, f.name, how)
}

func (e editor) changeTag() string {
	f, how := pick(e, e.fields()...), ""
	tag := pick(e, "-", f.saved()+",omitempty", "the_"+f.saved(), "the_"+f.saved())
	if strings.HasPrefix(tag, "the_") && f.name[0] <= 'Z' {
		how = e.step(f.owner, "Rename: map[string]string{%q: %q}", f.saved(), tag)
	}
	f.tag = fmt.Sprintf("json:%q ", tag) + regexp.MustCompile(`json:"\w+"`).ReplaceAllString(f.tag, "")
	e.lines[f.line] = f.String()
	return fmt.Sprintf("tag %s.%s as %q%s", f.owner, f.name, tag, how)
}

func (e editor) editStep() string {
	step := e.steps[0]
	if e.careful {
		e.steps[0] = strings.Replace(step, " * 10", pick(e, "*10", " *  (10)"), 1)
	} else {
		e.steps[0] = pick(e, "", strings.Replace(step, "* 10", "* 100", 1), strings.Replace(step, "Version: 2", "Version: 3", 1),
			`{Version: 2, Amended: "tidied up"},`, regexp.MustCompile(`Set: .*"}, `).ReplaceAllString(step, `Amended: "tidied up", `))
	}
	return fmt.Sprintf("make the shipped step %q", e.steps[0])
}
