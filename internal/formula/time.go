package formula

import (
	"math"
	"slices"
	"time"

	"github.com/carryover-go/carryover/internal/value"
)

// In a formula a time is its RFC 3339 text.

// perSecond returns how many of a call's optional unit make a second.
func perSecond(c *call) (int64, error) {
	switch unit := c.text(1); {
	case c.args[1] == nil, unit == "s":
		return 1, nil
	case unit == "ms":
		return 1e3, nil
	case unit == "us":
		return 1e6, nil
	case unit == "ns":
		return 1e9, nil
	}
	return 0, refuse(`%s is not "s", "ms", "us" or "ns"`, c.args[1])
}

// readTime is unix and calendar.
func readTime(c *call) (any, error) {
	parsed, ok := value.ParseTime(c.text(0))
	if !ok {
		return nil, refuse("%s is not a time such as 2006-01-02T15:04:05Z", c.args[0])
	}
	t := parsed.Time()
	if c.op == "calendar" {
		var fields collection
		for _, n := range calendarFields(t) {
			fields.add("", int64(n))
		}
		return Collect(calendarNames, fields.items, true), nil
	}
	unit, err := perSecond(c)
	if err != nil {
		return nil, err
	}
	whole, err := arithmetic(t.Unix(), '*', unit)
	if err != nil {
		return nil, err
	}
	return arithmetic(whole, '+', int64(t.Nanosecond())/(1e9/unit))
}

var calendarNames = []string{"year", "month", "day", "hour", "minute", "second", "nanosecond", "offset", "weekday"}

func calendarFields(t time.Time) []int {
	_, offset := t.Zone()
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return []int{year, int(month), day, hour, minute, second, t.Nanosecond(), offset, int(t.Weekday())}
}

func makeTime(c *call) (any, error) {
	unit, err := perSecond(c)
	if err != nil {
		return nil, err
	}
	var t time.Time
	if n, ok := c.args[0].(int64); ok {
		t = time.Unix(n/unit, n%unit*(1e9/unit)).UTC()
	} else if t, err = fromCalendar(c.collection(0)); err != nil {
		return nil, err
	}
	if _, err := t.MarshalText(); err != nil || t.Unix() < -1<<40 || t.Unix() > 1<<40 {
		return nil, refuse("%s gives no time from the year 0 to 9999", c.args[0])
	}
	return value.Time(t).ScalarText(), nil
}

func fromCalendar(m *collection) (time.Time, error) {
	f := []int{1, 1, 1, 0, 0, 0, 0, 0, 0}
	for i, key := range m.keys {
		n, isInt := m.items[i].(int64)
		at := slices.Index(calendarNames, key)
		if at < 0 || !isInt || n < math.MinInt32 || n > math.MaxInt32 {
			return time.Time{}, refuse("time takes ints named %v, not %s named %s", calendarNames, m.items[i], key)
		}
		f[at] = int(n)
	}
	t := time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6], time.FixedZone("", f[7]))
	if !slices.Equal(calendarFields(t)[:8], f[:8]) {
		return t, refuse("there is no such time as %d-%02d-%02d %02d:%02d:%02d", f[0], f[1], f[2], f[3], f[4], f[5])
	}
	return t, nil
}
