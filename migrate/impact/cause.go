package impact

import (
	"errors"
	"regexp"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// heading is a section of the page. They are in the page's order.
type heading int

const (
	unreadable heading = iota
	failedCheck
	lostByAccident
	takenAway
	skipped
	gained
	neutral
	headingCount
)

func (h heading) isLoss() bool { return h == lostByAccident || h == takenAway }
func (h heading) isHarm() bool { return h <= takenAway }

// causeKey is the same for all the changes that have one cause, in any save.
type causeKey struct {
	heading heading
	place   string // with [] for each index or key, as in Party[].HP
	verb    string // what happens there, in a designer's words
	reason  string // the step or rule behind it
}

// cause is one card of the page.
type cause struct {
	causeKey
	index         int
	saves, values int
	numbers       numbers
	worst         example

	// lastSave is the latest save with this cause, and lastPart is its part.
	lastSave *save
	lastPart *part
}

// example is one value in one save. The page's template reads its fields.
type example struct {
	Save string
	Row  row
	harm float64
}

func causeOfError(err error) causeKey {
	key := causeKey{heading: unreadable, verb: "cannot be read or updated"}
	switch {
	case errors.Is(err, migrate.ErrNewer), errors.Is(err, snapshot.ErrNewerFormat):
		key.verb = "saved by a newer version of the game"
	case errors.Is(err, migrate.ErrOtherGame):
		key.verb = "saved by another game"
	case errors.Is(err, snapshot.ErrDamaged), errors.Is(err, persist.ErrLost):
		key.verb = "damaged"
	case errors.Is(err, persist.ErrNotSaveFile):
		key.verb = "not a save"
	}
	return key
}

// causeOfRefusal leaves out what follows the first colon, where a check gives one save's values.
func causeOfRefusal(err error) causeKey {
	text := err.Error()
	for _, ending := range []string{" is false: ", " cannot be tested: ", ": "} {
		if check, _, found := strings.Cut(text, ending); found {
			text = check + strings.TrimSuffix(ending, ": ")
			break
		}
	}
	return causeKey{heading: failedCheck, verb: text}
}

// plainReasons has a designer's words for the reasons that a report gives in a programmer's.
var plainReasons = map[string]string{
	"not declared":    "the update no longer has it",
	"not in the save": "the update adds it",
}

// causeOfChange says whether a change helps or harms a player, and why it happens.
// read has the names that the save's formulas mention.
func causeOfChange(c migrate.Change, read map[string]bool) causeKey {
	key := causeKey{place: c.Pattern(), reason: c.Reason}
	isItem := strings.HasSuffix(key.place, "]")
	say := func(h heading, verb string) causeKey {
		key.heading, key.verb = h, verb
		return key
	}

	// The reason for a failure quotes the value, and so differs between saves.
	if c.Lossy || c.Kind == migrate.Skipped {
		key.reason, _, _ = strings.Cut(c.Reason, ": ")
		if !strings.HasPrefix(c.Reason, "step ") && strings.Contains(c.Reason, " is not ") {
			key.reason = "the saved value does not fit the new type"
		}
	}
	if plain, ok := plainReasons[key.reason]; ok {
		key.reason = plain
	}
	switch {
	case c.Lossy && c.Kind == migrate.FellBack:
		return say(lostByAccident, "goes back to its default")
	case c.Lossy:
		return say(lostByAccident, "is lost")
	case c.Kind == migrate.Skipped:
		return say(skipped, "is left as it was")
	case c.Kind == migrate.Renamed:
		return say(neutral, "has a new name")
	case c.Kind == migrate.Converted:
		return say(neutral, "has a new type")
	case c.Kind == migrate.Dropped && isItem:
		return say(takenAway, "loses an item")
	case c.Kind == migrate.Dropped && read[lastName(key.place)]:
		return say(neutral, "is replaced by what a step makes of it")
	case c.Kind == migrate.Dropped && isEmpty(c.Old):
		return say(neutral, "is removed, and held nothing")
	case c.Kind == migrate.Dropped:
		return say(takenAway, "is removed")
	case c.Old.IsZero() && isItem:
		return say(gained, "gains an item")
	case c.Old.IsZero():
		return say(neutral, "is new")
	}

	old, oldIsNumber := number(c.Old)
	now, newIsNumber := number(c.New)
	switch {
	case oldIsNumber && newIsNumber && now < old:
		return say(takenAway, "goes down")
	case oldIsNumber && newIsNumber && now > old:
		return say(gained, "goes up")
	case isEmpty(c.Old) && !isEmpty(c.New):
		return say(gained, "is filled in or turned on")
	case !isEmpty(c.Old) && isEmpty(c.New):
		return say(takenAway, "is emptied or turned off")
	case c.Kind == migrate.Reset && !isEmpty(c.Old):
		return say(takenAway, "is reset")
	}
	return say(neutral, "changes")
}

var mention = regexp.MustCompile(`\$[\pL\pN_]+`)

// readByFormulas returns the names that the formulas which ran on a save mention. A
// field that a step drops after a formula has read it lives on in that formula's result.
func readByFormulas(report migrate.Report) map[string]bool {
	read := map[string]bool{}
	for _, c := range report.Changes {
		if c.Kind != migrate.Computed {
			continue
		}
		for _, name := range mention.FindAllString(c.Reason, -1) {
			// A formula that only adjusts a field does not carry it anywhere.
			if name[1:] != lastName(c.Pattern()) {
				read[name[1:]] = true
			}
		}
	}
	return read
}

func lastName(place string) string { return place[strings.LastIndexByte(place, '.')+1:] }

// isEmpty reports whether a value holds nothing that a player could miss.
func isEmpty(v coerce.Value) bool {
	if value.Value(v).Size() > 16 {
		return false // it is not worth turning into text
	}
	switch v.String() {
	case "0", "0.0", "false", `""`, "[]", "{}", "null":
		return true
	}
	return v.IsZero()
}
