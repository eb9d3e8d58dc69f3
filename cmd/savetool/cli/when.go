package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	agoPattern   = regexp.MustCompile(`^(\d{1,6}|an?) ?(m|min|minute|h|hr|hour|d|day|w|week)s? ago$`)
	clockPattern = regexp.MustCompile(`^(.*?)(?:^|[ t])(?:at )?(\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?|\d\d? ?[ap]m|noon)( utc|z)?$`)
	ordinal      = regexp.MustCompile(`(\d)(st|nd|rd|th)\b`)
)

// parseWhen reads a time as people type it, in now's zone. It returns the last
// moment of what was typed: of the day, if that has no time, or of the minute.
func parseWhen(text string, now time.Time) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, strings.TrimSpace(text)); err == nil {
		return t.Truncate(time.Second).Add(time.Second - 1), nil
	}
	words := strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(text, ",", " "))), " ")
	if m := agoPattern.FindStringSubmatch(words); m != nil {
		n, err := strconv.Atoi(m[1])
		if err != nil {
			n = 1 // "a" or "an"
		}
		minutes := map[byte]int64{'m': 1, 'h': 60, 'd': 24 * 60, 'w': 7 * 24 * 60}[m[2][0]]
		return time.Unix(now.Unix()-int64(n)*minutes*60, 0), nil
	}
	clock := ""
	if m := clockPattern.FindStringSubmatch(words); m != nil {
		words, clock = strings.TrimSuffix(m[1], " at"), strings.NewReplacer(" ", "", "noon", "12pm").Replace(m[2])
		if words == "" {
			words = "today"
		}
		if m[3] != "" {
			now = now.UTC()
		}
	}
	if day, ok := parseDay(ordinal.ReplaceAllString(words, "$1"), now); ok {
		y, m, d := day.Date()
		if clock == "" {
			return time.Date(y, m, d+1, 0, 0, 0, -1, now.Location()), nil
		}
		for layout, span := range map[string]time.Duration{"15:04:05": time.Second, "3:04:05pm": time.Second, "15:04": time.Minute, "3:04pm": time.Minute, "3pm": time.Minute} {
			if t, err := time.Parse(layout, clock); err == nil {
				return time.Date(y, m, d, t.Hour(), t.Minute(), t.Second(), 0, now.Location()).Add(span - 1), nil
			}
		}
	}
	return time.Time{}, fmt.Errorf(`%q is not a time that has one meaning; try "last tuesday", "yesterday 6pm", "3 hours ago", "22 Dec" or "2026-12-22 18:30"`, text)
}

// parseDay takes a weekday, or a date with no year, as the latest such day before now.
func parseDay(words string, now time.Time) (time.Time, bool) {
	for back := range 8 {
		day := now.AddDate(0, 0, -back)
		name, typed := strings.ToLower(day.Weekday().String()), strings.TrimPrefix(words, "last ")
		if back == 0 && words == "today" || back == 1 && words == "yesterday" || back > 0 && len(typed) >= 3 && strings.HasPrefix(name, typed) {
			return day, true
		}
	}
	for _, layout := range []string{"2006-1-2", "2006/1/2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"} {
		if day, err := time.Parse(layout, words); err == nil {
			return day, true
		}
		for year := now.Year(); year > now.Year()-8; year-- { // far enough back for 29 February
			day, err := time.ParseInLocation(layout, fmt.Sprint(words, " ", year), now.Location())
			if err == nil && !day.After(now) {
				return day, true
			}
		}
	}
	return time.Time{}, false
}
