package clone

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"teamctl/internal/team/state"
)

// Conducted reports whether the agent of any of these members was started by the run command.
func Conducted(s Session, names ...state.MemberName) bool {
	return slices.ContainsFunc(names, func(name state.MemberName) bool {
		run, _ := readAgent(s, name) // whoever starts or shows that agent is told of the fault
		return run != nil && run.ByRun
	})
}

// CarryOn is the command that ends a pause. Resuming what a run has left would start its agents, and land nothing.
func CarryOn(s Session, team state.Name, charter *state.Charter) []string {
	if Conducted(s, charter.Names(state.IsActive)...) {
		return []string{"teamctl", "run", "--team", string(team)}
	}
	return []string{"teamctl", "resume"}
}

// RunLock is held by the run command for as long as its process lives.
func RunLock(stateDir string) *flock.Flock {
	return flock.New(filepath.Join(stateDir, "run.lock"), flock.SetPermissions(0o666))
}

func begunPath(stateDir string) string { return filepath.Join(stateDir, "run.begun") }

// BeginRun notes that the holder of RunLock is at work, until end is called.
func BeginRun(stateDir string) (end func(), err error) {
	return func() { _ = os.Remove(begunPath(stateDir)) }, os.WriteFile(begunPath(stateDir), nil, 0o666)
}

// RunWasKilled reports whether the run that started the team's agents has died without ending.
func RunWasKilled(s Session, charter *state.Charter) bool {
	if _, err := os.Stat(begunPath(s.StateDir())); err != nil || !Conducted(s, charter.Names(state.IsActive)...) {
		return false
	}
	lock := RunLock(s.StateDir())
	defer lock.Close()
	free, _ := lock.TryLock()
	return free
}
