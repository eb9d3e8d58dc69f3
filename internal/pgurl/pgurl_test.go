package pgurl

import "testing"

func TestNameHasNoPassword(t *testing.T) {
	const unsure = "postgres://..."
	for text, want := range map[string]string{
		"postgres://ann:hunter2@db:5432/game?sslmode=disable": "postgres://ann@db:5432/game",
		"postgresql://db/game?password=hunter2":               "postgresql://db/game",
		"postgres://ann:hun@ter2@db/game":                     "postgres://ann@db/game",
		"postgres://ann:hun%2Fter2@a:1,b:2/game":              "postgres://ann@a:1,b:2/game",
		"postgres:///game?host=/run/postgresql":               "postgres:///game",
		"postgres://":                                         "postgres://",
		"postgres://ann:12/hunter2@db/game":                   unsure,
		"postgres://ann:12?hunter2@db/game":                   unsure,
		"postgres://ann:12#hunter2@db/game":                   unsure,
		"postgres://ann:hunter%2@db/game":                     unsure,
		"postgres://ann:hunter2":                              unsure,
	} {
		if got, err := Name(text); got != want || (err != nil) != (want == unsure) || !Is(text) {
			t.Errorf("%s: got %q and %v, want %q", text, got, err, want)
		}
	}
}
