package value

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/carryover-go/carryover/internal/pack"
)

// AppendTime appends a time: its Unix seconds, its nanoseconds, and its
// offset in seconds east of UTC.
func AppendTime(b []byte, t time.Time) []byte {
	_, offset := t.Zone()
	b = pack.AppendInt(pack.AppendList(b, 3), t.Unix())
	return pack.AppendInt(pack.AppendInt(b, int64(t.Nanosecond())), int64(int32(offset)))
}

// ReadTime reads what AppendTime wrote.
func ReadTime(data string) (t time.Time, rest string) {
	seconds, rest := pack.Int(data[1:])
	nanoseconds, rest := pack.Int(rest)
	offset, rest := pack.Int(rest)
	return inZone(time.Unix(int64(seconds), int64(nanoseconds)), int(int32(offset))), rest
}

// inZone prefers UTC and then the local zone, as encoding/json does.
func inZone(t time.Time, offset int) time.Time {
	if offset == 0 {
		return t.UTC()
	}
	if _, local := t.Zone(); local == offset {
		return t
	}
	return t.In(time.FixedZone("", offset))
}

// rawTime is the text of a time that RFC 3339 cannot write.
const rawTime = "unix %d %d %d"

func timeText(t time.Time) string {
	_, offset := t.Zone()
	if text, err := t.MarshalText(); err == nil && offset%60 == 0 {
		return string(text)
	}
	return fmt.Sprintf(rawTime, t.Unix(), t.Nanosecond(), offset)
}

// timeLayouts are RFC 3339 and the other ways in which programs write a date, a time
// and an offset from UTC. The last is that of Go's Time.String.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	"2006-01-02T15:04:05 Z07:00", "2006-01-02T15:04:05 Z0700", "2006-01-02T15:04:05 UTC",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04Z0700", "2006-01-02T15:04:05 -0700 MST",
}

// LacksOffset reports whether text is a date, or a date and a time, with no offset
// from UTC. It could be any of a day's worth of instants.
func LacksOffset(text string) bool {
	_, isTime := ParseTime(text + "Z")
	_, isDate := ParseTime(text + "T00:00Z")
	return isTime || isDate
}

// ParseTime reads a time's text, which must have an offset from UTC.
func ParseTime(text string) (Value, bool) {
	standard := strings.ToUpper(text)
	if date := len(time.DateOnly); len(standard) > date && standard[date] == ' ' {
		standard = standard[:date] + "T" + standard[date+1:]
	}
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, standard, time.UTC); err == nil {
			return Time(t), true
		}
	}
	var numbers [3]int64 // of rawTime; text that is not of that form fails to match below
	_, rest, _ := strings.Cut(text, " ")
	for i := range numbers {
		var field string
		field, rest, _ = strings.Cut(rest, " ")
		numbers[i], _ = strconv.ParseInt(field, 10, 64)
	}
	t := inZone(time.Unix(numbers[0], numbers[1]), int(int32(numbers[2])))
	return Time(t), timeText(t) == text
}
