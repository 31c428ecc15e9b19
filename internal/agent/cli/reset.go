package cli

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

var resets = sync.OnceValue(func() (r struct{ epoch, instant, span, part, clock *regexp.Regexp }) {
	const (
		lead = `(?i)(?:retry|retrying|try again|resets?|available again|wait|until)`
		part = `(\d+(?:\.\d+)?) ?(ms|milli|d|h|m|s|\b)[a-z]*`
	)
	r.epoch = regexp.MustCompile(`(?i)(?:\||resets?.?at\W{1,3})(\d{10})\b`)
	r.instant = regexp.MustCompile(lead + `\W+(?:(?:at|after|on)\W+)?(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.\d+)? ?(Z|UTC|[+-]\d\d:\d\d)?`)
	r.span = regexp.MustCompile(lead + `[ _-]?(?:after|in|for|delay)?\W{1,4}((?:` + part + `(?:,? and |,? )?)+)`)
	r.part = regexp.MustCompile(`(?i)` + part)
	r.clock = regexp.MustCompile(lead + ` (?:at |on )?(?:([a-z]{3})[a-z]* (\d\d?)(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?(\d\d?)(?::(\d\d)(?::(\d\d))?)? ?([ap]m)?(?: \(([\w/+-]+)\)| (UTC))?`)
	return r
})

// resetTime finds when a limit ends in the words that tell of it. It is zero if
// they name no time to come.
func resetTime(words string, now time.Time) time.Time {
	r := resets()
	var at time.Time
	if m := r.epoch.FindStringSubmatch(words); m != nil {
		seconds, _ := strconv.ParseInt(m[1], 10, 64)
		at = time.Unix(seconds, 0)
	} else if m := r.instant.FindStringSubmatch(words); m != nil {
		at, _ = time.Parse(time.RFC3339, m[1]+"T"+m[2]+cmp.Or(strings.Replace(m[3], "UTC", "Z", 1), now.Format("Z07:00")))
	} else if m := r.clock.FindStringSubmatch(words); m != nil && m[5]+m[7] != "" {
		at = clockTime(m[1:], now)
	} else if m := r.span.FindStringSubmatch(words); m != nil {
		units := map[string]time.Duration{"ms": time.Millisecond, "milli": time.Millisecond, "": time.Second,
			"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
		at = now
		for _, part := range r.part.FindAllStringSubmatch(m[1], -1) {
			n, _ := strconv.ParseFloat(part[1], 64)
			at = at.Add(time.Duration(n * float64(units[strings.ToLower(part[2])])))
		}
	}
	return believable(at, now)
}

// believable drops a time that has passed, or that no monthly limit reaches.
func believable(at, now time.Time) time.Time {
	if !at.After(now) || at.After(now.AddDate(0, 0, 32)) {
		return time.Time{}
	}
	return at
}

// clockTime reads month, day, year, hour, minute, second, am or pm, and zone.
func clockTime(m []string, now time.Time) time.Time {
	number := func(i int) int {
		n, _ := strconv.Atoi(m[i])
		return n
	}
	if name := m[7] + m[8]; name != "" {
		if zone, err := time.LoadLocation(name); err == nil {
			now = now.In(zone)
		}
	}
	year, month, day := now.Date()
	hour := number(3)
	if m[6] != "" {
		hour %= 12
		if strings.EqualFold(m[6], "pm") {
			hour += 12
		}
	}
	named, err := time.Parse("Jan", m[0])
	if err == nil {
		year, month, day = cmp.Or(number(2), year), named.Month(), number(1)
	}
	at := time.Date(year, month, day, hour, number(4), number(5), 0, now.Location())
	switch {
	case now.Sub(at) < time.Hour: // the words leave out seconds, so a limit can outlast them a little
		return at
	case err == nil:
		return at.AddDate(1, 0, 0)
	}
	return at.AddDate(0, 0, 1)
}
