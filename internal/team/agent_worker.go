package team

import (
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"

	"teamctl/internal/fail"
)

// A member has one driver at a time: a spawned agent, or an echo-back process,
// which holds this lock.
func (s *Session) workerLock(name MemberName) *flock.Flock {
	return flock.New(s.agentFile(name, "worker.lock"), flock.SetPermissions(0o666))
}

func workerBusy(name MemberName) error {
	return fail.WorkerBusy.Errorf("another `teamctl echo` is acting for %s", name).
		Hintf("let it finish; to reach the worker meanwhile, run `teamctl send %s TEXT`", name)
}

// LockWorker makes this process the only one that acts for the caller by echo-back.
func (s *Session) LockWorker(ctx context.Context) (unlock func(), err error) {
	run, err := s.RunOf(s.me)
	if err != nil {
		return nil, err
	}
	if run != nil && run.State.Live() {
		return nil, fail.AgentRunning.Errorf("%s has an agent of its own running", s.me).Hintf("end it first with `teamctl stop %s`", s.me)
	}
	if err := os.MkdirAll(s.AgentDir(s.me), 0o777); err != nil {
		return nil, err
	}
	lock := s.workerLock(s.me)
	wait, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(wait, 20*time.Millisecond); err != nil {
		if ctx.Err() != nil || wait.Err() == nil {
			return nil, err
		}
		return nil, workerBusy(s.me)
	}
	return func() { _ = lock.Close() }, nil
}

// RequireNoWorker refuses to start an agent for a member that echo-back is driving.
func (s *Session) RequireNoWorker(name MemberName) error {
	lock := s.workerLock(name)
	defer lock.Close()
	if free, err := lock.TryRLock(); !free && err == nil {
		return workerBusy(name)
	}
	return nil
}
