package savetest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/carryover-go/carryover"
)

func accept[T any](t *testing.T, schema carryover.Schema[T], dir string) {
	t.Helper()
	*accepting = true
	defer func() { *accepting = false }()
	run(t, schema, dir).want()
}

func putSave(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAReleaseThatWasNotRecorded(t *testing.T) {
	dir := shipFirst(t)
	run(t, carryover.Schema[game]{Version: 3}, dir).want("version 2 is not recorded")
	accept(t, carryover.Schema[game]{Version: 3}, dir)
	ship(t, carryover.Schema[game]{Version: 3}, dir)
	run(t, carryover.Schema[game]{Version: 4}, dir).want()
	run(t, carryover.Schema[game]{Version: 6}, dir).want("versions 4 to 5 are not recorded")
}

func TestAcceptingDoesNotExcuseALoss(t *testing.T) {
	dir := shipFirst(t)
	*accepting = true
	defer func() { *accepting = false }()
	run(t, second[struct{ Gold int }](), dir).want("[removed]")
}

func TestAMisspelledStepForLegacySaves(t *testing.T) {
	dir := t.TempDir()
	putSave(t, dir, "v1/player.json", `{"Gold": 5, "Party": [{"HitPoints": 3, "Level": 1, "Bag": []}]}`)
	with := func(step carryover.Step) carryover.Schema[game] {
		schema := second[game](step)
		schema.Legacy = func(data []byte) (any, int, error) { return json.RawMessage(data), 1, nil }
		return schema
	}
	for says, step := range map[string]carryover.Step{
		"sets Gold to $Glod * 100":           {Set: names{"Gold": "$Glod * 100"}},
		"renames Glod":                       {Rename: names{"Glod": "Gold"}},
		"moves Purse.Gold":                   {Move: names{"Purse.Gold": "Gold"}},
		"drops Levle in Party[]":             {In: "Party[]", Drop: []string{"Levle"}},
		"sets Level to $Level + 1 in Prty[]": {In: "Prty[]", Set: names{"Level": "$Level + 1"}},
		"keeps $Levle > 0 in Party[]":        {In: "Party[]", Keep: "$Levle > 0"},
	} {
		run(t, with(step), dir).want("step 2 " + says + ", and that matches nothing")
	}
	ship(t, with(carryover.Step{In: "Party[]", Set: names{"Level": "$Level + 1"}, Keep: "$Level > 0"}), dir)
}

func TestAMisspelledDrop(t *testing.T) {
	run(t, second[game](carryover.Step{In: "Party[]", Drop: []string{"Levle"}}), shipFirst(t)).want("did you mean Level?")
}

func TestAFolderWithoutGoTypesGainsThem(t *testing.T) {
	dir := shipFirst(t)
	path := filepath.Join(dir, "v1", typesFile)
	if err := os.Remove(path); os.IsNotExist(err) && !hasGo() {
		return // as under Wine, where nothing can read the source
	} else if err != nil {
		t.Fatal(err)
	}
	run(t, second[game](), dir).want()
	ship(t, carryover.Schema[game]{Version: 1}, dir)
	if _, err := os.Stat(path); err != nil {
		t.Error(err)
	}
}

func hasGo() bool {
	_, err := exec.LookPath("go")
	return err == nil
}

func TestSamplesAreRecordedAndChecked(t *testing.T) {
	played := &game{Gold: 777_777, Party: []hero{{Level: 2}}}
	dir := ship(t, carryover.Schema[game]{Version: 1}, t.TempDir(), Sample(played))
	run(t, second[game](carryover.Step{Set: names{"Gold": "div(1, $Gold - 777777)"}}), dir, Between("Gold", 0, 9)).want("sample-1.json: it loses a value")
	run(t, second[game](), dir, Sample(&hero{})).want("needs games of the schema's type")
}
