package branches

import (
	"testing"
	"time"
)

func TestWhoWaitsInTheLineForSettling(t *testing.T) {
	early, late, list := time.Unix(1, 0), time.Unix(2, 0), []string{"list"}
	for name, c := range map[string]struct {
		mine, other place
		waits       bool
	}{
		"a later place":                    {place{Joined: late}, place{Joined: early}, true},
		"an earlier place":                 {place{Joined: early}, place{Joined: late}, false},
		"an earlier place, for one served": {place{Joined: early}, place{Joined: late, Served: true}, true},
		"a place for other files":          {place{Joined: late}, place{Joined: early, Files: []string{"other"}}, false},
		"clean work, at a first settling":  {place{}, place{Joined: early, Served: true}, false},
		"clean work, at a second":          {place{}, place{Joined: early, Served: true, Again: true}, true},
		"clean work, before a second":      {place{}, place{Joined: early, Again: true}, false},
		"the earlier of two at a second": {place{Joined: early, Served: true, Again: true},
			place{Joined: late, Served: true, Again: true}, false},
		"the later of two at a second": {place{Joined: late, Served: true, Again: true},
			place{Joined: early, Served: true, Again: true}, true},
	} {
		c.mine.Files = list
		if c.other.Files == nil {
			c.other.Files = list
		}
		if got := c.mine.behind(&c.other); got != c.waits {
			t.Errorf("%s waits: %t", name, got)
		}
	}
}
