package formula

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/carryover-go/carryover/internal/value"
)

// In a formula a time is its RFC 3339 text.

var perSecond = map[string]int64{"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}

func unitOf(args []any) (int64, error) {
	if len(args) == 1 {
		return 1, nil
	}
	if n := perSecond[args[1].(string)]; n > 0 {
		return n, nil
	}
	return 0, fmt.Errorf(`%s is not "s", "ms", "us" or "ns"`, describe(args[1]))
}

func timeOf(v any) (time.Time, error) {
	t, ok := value.ParseTime(v.(string))
	if !ok {
		return time.Time{}, fmt.Errorf("%s is not a time such as 2006-01-02T15:04:05Z", describe(v))
	}
	return t.Time(), nil
}

func unix(args []any) (any, error) {
	t, err := timeOf(args[0])
	if err != nil {
		return nil, err
	}
	unit, err := unitOf(args)
	if err != nil {
		return nil, err
	}
	whole, err := intArithmetic(t.Unix(), "*", unit)
	if err != nil {
		return nil, err
	}
	return intArithmetic(whole.(int64), "+", int64(t.Nanosecond())/(1e9/unit))
}

var calendarNames = []string{"year", "month", "day", "hour", "minute", "second", "nanosecond", "offset", "weekday"}

func calendarFields(t time.Time) []int {
	_, offset := t.Zone()
	return []int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), offset, int(t.Weekday())}
}

func calendar(args []any) (any, error) {
	t, err := timeOf(args[0])
	if err != nil {
		return nil, err
	}
	var items []any
	for _, n := range calendarFields(t) {
		items = append(items, int64(n))
	}
	return Collect(calendarNames, items, true), nil
}

func makeTime(args []any) (any, error) {
	unit, err := unitOf(args)
	if err != nil {
		return nil, err
	}
	var t time.Time
	if n, ok := args[0].(int64); ok {
		t = time.Unix(n/unit, n%unit*(1e9/unit)).UTC()
	} else if t, err = fromCalendar(args[0].(*collection)); err != nil {
		return nil, err
	}
	if _, err := t.MarshalText(); err != nil || t.Unix() < -1<<40 || t.Unix() > 1<<40 {
		return nil, fmt.Errorf("%s gives no time from the year 0 to 9999", describe(args[0]))
	}
	return value.Time(t).ScalarText(), nil
}

func fromCalendar(m *collection) (time.Time, error) {
	f := []int{1, 1, 1, 0, 0, 0, 0, 0, 0}
	for i, key := range m.keys {
		n, isInt := m.items[i].(int64)
		at := slices.Index(calendarNames, key)
		if at < 0 || !isInt || n < math.MinInt32 || n > math.MaxInt32 {
			return time.Time{}, fmt.Errorf("time takes ints named %v, not %s named %s", calendarNames, describe(m.items[i]), describe(key))
		}
		f[at] = int(n)
	}
	t := time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6], time.FixedZone("", f[7]))
	if !slices.Equal(calendarFields(t)[:8], f[:8]) {
		return t, fmt.Errorf("there is no such time as %d-%02d-%02d %02d:%02d:%02d", f[0], f[1], f[2], f[3], f[4], f[5])
	}
	return t, nil
}
