package paths

// Parse reads a path to one place, as the names along it.
func Parse(text string) ([]string, error) {
	path, err := ParsePath(text)
	var names []string
	for _, s := range path {
		names = append(names, s.Name)
	}
	return names, err
}

// Join writes a path from its names.
func Join(names ...string) string { return Of(names...).String() }

// Extend appends a path, which starts with a name or a bracket, to another.
func Extend(path, more string) string {
	if path == "" || more == "" || more[0] == '[' {
		return path + more
	}
	return path + "." + more
}

// At returns the part of v that names lead to, which is absent if there is none.
func At[V interface{ Item(string) V }](v V, names []string) V {
	for _, name := range names {
		v = v.Item(name)
	}
	return v
}
