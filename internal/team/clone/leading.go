package clone

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"teamctl/internal/team/state"
)

// This file has the marks of the processes that lead a team for the person: run, and merge --watch.

// StartedByRun reports whether the agent of any of these members was started by the run command.
func StartedByRun(s Session, names ...state.MemberName) bool {
	return slices.ContainsFunc(names, func(name state.MemberName) bool {
		agent, _ := readAgent(s, name) // whoever starts or shows that agent is told of the fault
		return agent != nil && agent.ByRun
	})
}

// LedByRun reports whether the run command has started the agent of any active member.
func LedByRun(s Session, charter *state.Charter) bool {
	return StartedByRun(s, charter.Names(state.IsActive)...)
}

// CarryOn is the command that ends a pause. Resuming what a run has left would start its agents, and land nothing.
func CarryOn(s Session, team state.Name, charter *state.Charter) []string {
	if LedByRun(s, charter) {
		return []string{"teamctl", "run", "--team", string(team)}
	}
	return []string{"teamctl", "resume"}
}

// RunLock is held by the run command for as long as it leads a team.
func RunLock(stateDir string) Lock { return Lock(filepath.Join(stateDir, "run.lock")) }

// RunIsOn reports whether a run leads the team from this clone.
func RunIsOn(s Session) bool { return RunLock(s.StateDir()).Held() }

func begunPath(stateDir string) string { return filepath.Join(stateDir, "run.begun") }

// BeginRun notes that the holder of RunLock is at work, until end is called.
func BeginRun(stateDir string) (end func(), err error) {
	end = func() { _ = os.Remove(begunPath(stateDir)) }
	return end, errors.Join(os.RemoveAll(stopPath(stateDir)), os.WriteFile(begunPath(stateDir), nil, 0o666))
}

func stopPath(stateDir string) string { return filepath.Join(stateDir, "run.stop") }

// StopRun asks this clone's run to stop, and waits for that. There need not be one.
func StopRun(ctx context.Context, s Session) error {
	if !RunIsOn(s) {
		return nil
	}
	if err := os.WriteFile(stopPath(s.StateDir()), nil, 0o666); err != nil {
		return err
	}
	release, err := RunLock(s.StateDir()).Take(ctx, time.Minute)
	release()
	if errors.Is(err, ErrLocked) {
		return nil // it stops once its current step is over
	}
	return err
}

// RunIsToStop reports whether StopRun has been called since BeginRun.
func RunIsToStop(s Session) bool {
	_, err := os.Stat(stopPath(s.StateDir()))
	return err == nil
}

// RunWasKilled reports whether the run that started the team's agents has died without ending.
func RunWasKilled(s Session, charter *state.Charter) bool {
	_, err := os.Stat(begunPath(s.StateDir()))
	return err == nil && LedByRun(s, charter) && !RunIsOn(s)
}

func landingLock(s Session) Lock { return Lock(filepath.Join(s.StateDir(), "landing.lock")) }

// ShowLanding says, until end is called or this process dies, that it lands work
// as that is finished. Meanwhile it alone says when all is done.
func ShowLanding(s Session) (end func()) { return landingLock(s).Show() }

// IsLanding reports whether any process is within ShowLanding.
func IsLanding(s Session) bool { return landingLock(s).Shown() }

func judgingLock(s Session) Lock { return Lock(filepath.Join(s.StateDir(), "judging.lock")) }

// ShowJudging says likewise that this process gives judgements to a lead's
// agent, and itself tells the person of those that are left.
func ShowJudging(s Session) (end func()) { return judgingLock(s).Show() }

// IsJudging reports whether any process is within ShowJudging.
func IsJudging(s Session) bool { return judgingLock(s).Shown() }

// RunSummary is the file in a team's StateDir that says how its last run ended.
const RunSummary = "run-summary.json"
