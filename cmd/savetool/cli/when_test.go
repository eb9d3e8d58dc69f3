package cli

import (
	"testing"
	"time"
)

func TestParseWhen(t *testing.T) {
	zone := time.FixedZone("", 2*60*60)
	now := time.Date(2026, 12, 26, 10, 30, 0, 0, zone) // a Saturday
	for want, texts := range map[string][]string{
		"2026-12-22 23:59:59": {"last Tuesday", " tuesday ", "Tue", "tues", "2026-12-22", "2026/12/22", "22 Dec", "December 22nd, 2026", "dec 22"},
		"2026-12-19 23:59:59": {"last saturday"},
		"2025-12-27 23:59:59": {"27 December"},
		"2024-02-29 23:59:59": {"29 feb"},
		"2026-12-25 18:00:59": {"yesterday 6pm", "Yesterday at 6 PM", "friday 18:00", "2026-12-25T18:00", "2026-12-25 16:00 UTC"},
		"2026-12-25 18:00:07": {"2026-12-25 18:00:07", "2026-12-25T16:00:07Z", "2026-12-25T17:00:07+01:00"},
		"2026-12-26 09:15:59": {"9:15", "today 9:15am"},
		"2026-12-26 12:00:59": {"noon"},
		"2026-12-26 07:30:00": {"3 hours ago", "3h ago", "180 min ago"},
		"2026-12-19 10:30:00": {"a week ago"},
		"":                    {"", "01/02/2026", "soon", "2026-02-30", "25:00", "t", "next tuesday", "4"},
	} {
		for _, text := range texts {
			got, err := parseWhen(text, now)
			if (err != nil) != (want == "") || err == nil && got.In(zone).Format(time.DateTime) != want {
				t.Errorf("%q: got %v and %v, want %q", text, got, err, want)
			}
		}
	}
}
