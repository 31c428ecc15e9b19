package clone

import (
	"context"
	"errors"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
)

// A member is played by a supervised agent or by an echo-back process, never
// both. The latter holds this lock.
func workerLock(s Session, name state.MemberName) Lock { return AgentLock(s, name, "worker") }

func workerBusy(name state.MemberName) error {
	return fail.WorkerBusy.Errorf("another `teamctl echo` is acting for %s", name).
		Hintf("let it finish; to reach the worker meanwhile, run `teamctl send %s TEXT`", name)
}

// LockWorker makes this process the only one that acts for the caller by echo-back.
func LockWorker(ctx context.Context, s Session) (unlock func(), err error) {
	a, err := AgentOf(s, s.Me())
	if err != nil {
		return nil, err
	}
	if a.Running() {
		return nil, fail.AgentRunning.Errorf("%s has an agent of its own running", s.Me()).Hintf("end it first with `teamctl stop %s`", s.Me())
	}
	unlock, err = workerLock(s, s.Me()).Take(ctx, time.Second)
	if errors.Is(err, ErrLocked) {
		err = workerBusy(s.Me())
	}
	return unlock, err
}

// RequireNoWorker refuses to start an agent for a member that echo-back is driving.
func RequireNoWorker(s Session, name state.MemberName) error {
	if workerLock(s, name).Held() {
		return workerBusy(name)
	}
	return nil
}
