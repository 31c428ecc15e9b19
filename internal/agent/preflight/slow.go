package preflight

import (
	"fmt"
	"time"

	"teamctl/internal/words"
)

// WhileSlow says that a step is still going on, at growing intervals, until done is called. A quick one goes unmentioned.
func WhileSlow(doing string, say func(string)) (done func()) {
	const first, longest = 5 * time.Second, time.Minute
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		began := time.Now()
		for wait := first; ; wait = min(2*wait, longest) {
			select {
			case <-stop:
				return
			case <-time.After(wait):
				say(fmt.Sprintf("still %s (%s)", doing, words.Span(time.Since(began).Truncate(time.Second))))
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
	}
}
