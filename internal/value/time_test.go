package value_test

import (
	"testing"
	"time"

	"github.com/carryover-go/carryover/internal/value"
)

func TestATimeIsTheSameInstantHoweverItIsWritten(t *testing.T) {
	for offset, texts := range map[int][]string{
		3600: {
			"2026-03-01T09:30:00+01:00", "2026-03-01 09:30:00+01:00", "2026-03-01T09:30:00+0100", "2026-03-01 09:30:00.000+01",
			"2026-03-01 09:30:00 +0100", "2026-03-01 09:30:00 +01:00", "2026-03-01T09:30+01:00", "2026-03-01 09:30:00 +0100 CET",
		},
		0:     {"2026-03-01t08:30:00z", "2026-03-01 08:30:00Z", "2026-03-01 08:30:00 UTC", "2026-03-01 08:30:00 +0000 UTC"},
		-9000: {"2026-03-01 06:00:00-0230"},
	} {
		want := value.Time(time.Date(2026, 3, 1, 8, 30, 0, 0, time.UTC).In(time.FixedZone("", offset)))
		for _, text := range texts {
			if got, ok := value.ParseTime(text); !ok || got != want {
				t.Errorf("%s: got %v, %v", text, got, ok)
			}
		}
	}
	for _, text := range []string{"2026-03-01 09:30:00", "2026-03-01T09:30", "2026-03-01"} {
		if _, ok := value.ParseTime(text); ok || !value.LacksOffset(text) {
			t.Errorf("%s was given an offset, or its lack of one was missed", text)
		}
	}
}
