package awake

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestATimeOutEndsItsContextAndTheChildrenAsADeadlineDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, slow := time.Now(), errors.New("too slow")
		ctx, cancel := WithTimeoutCause(t.Context(), 90*time.Second, slow)
		defer cancel()
		child, cancelChild := context.WithCancel(ctx)
		defer cancelChild()
		<-child.Done()
		if took := time.Since(began); took != 90*time.Second {
			t.Errorf("it took %s", took)
		}
		for _, c := range []context.Context{ctx, child} {
			if !errors.Is(c.Err(), context.DeadlineExceeded) || !errors.Is(context.Cause(c), slow) {
				t.Errorf("the error is %v, and the cause %v", c.Err(), context.Cause(c))
			}
		}
	})
}

func TestCancellingIsNoTimeOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent, cancelParent := context.WithCancel(t.Context())
		ctx, cancel := WithTimeout(parent, time.Second)
		defer cancel()
		cancelParent()
		time.Sleep(time.Minute)
		if !errors.Is(ctx.Err(), context.Canceled) {
			t.Errorf("the error is %v", ctx.Err())
		}
	})
}

func TestResetStartsAgainAndStopEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, fired := time.Now(), make(chan time.Time, 2)
		timer := AfterFunc(time.Minute, func() { fired <- time.Now() })
		time.Sleep(50 * time.Second)
		timer.Reset()
		if took := (<-fired).Sub(began); took != 110*time.Second {
			t.Errorf("it fired after %s", took)
		}
		timer.Reset()
		if !timer.Stop() || timer.Stop() {
			t.Error("only the first Stop should find it waiting")
		}
		time.Sleep(time.Hour)
		if len(fired) > 0 {
			t.Error("it fired after Stop")
		}
	})
}
