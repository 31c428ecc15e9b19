package clone

import (
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
)

// A member has one driver at a time: a spawned agent, or an echo-back process,
// which holds this lock.
func workerLock(s Session, name state.MemberName) *flock.Flock {
	return flock.New(AgentFile(s, name, "worker.lock"), flock.SetPermissions(0o666))
}

func workerBusy(name state.MemberName) error {
	return fail.WorkerBusy.Errorf("another `teamctl echo` is acting for %s", name).
		Hintf("let it finish; to reach the worker meanwhile, run `teamctl send %s TEXT`", name)
}

// LockWorker makes this process the only one that acts for the caller by echo-back.
func LockWorker(ctx context.Context, s Session) (unlock func(), err error) {
	run, err := AgentOf(s, s.Me())
	if err != nil {
		return nil, err
	}
	if run != nil && run.Running() {
		return nil, fail.AgentRunning.Errorf("%s has an agent of its own running", s.Me()).Hintf("end it first with `teamctl stop %s`", s.Me())
	}
	if err := os.MkdirAll(AgentDir(s, s.Me()), 0o777); err != nil {
		return nil, err
	}
	lock := workerLock(s, s.Me())
	wait, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(wait, 20*time.Millisecond); err != nil {
		if ctx.Err() != nil || wait.Err() == nil {
			return nil, err
		}
		return nil, workerBusy(s.Me())
	}
	return func() { _ = lock.Close() }, nil
}

// RequireNoWorker refuses to start an agent for a member that echo-back is driving.
func RequireNoWorker(s Session, name state.MemberName) error {
	lock := workerLock(s, name)
	defer lock.Close()
	if free, err := lock.TryRLock(); !free && err == nil {
		return workerBusy(name)
	}
	return nil
}
