package lifecycle

import (
	"os"
	"testing"

	"teamctl/internal/team"
	"teamctl/internal/testing/gittest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

// ScratchTeam starts a team in a bare repository, where there is no hook to
// install, and returns the sessions of its lead and of alice.
func ScratchTeam(t *testing.T) (lead, alice *team.Session) {
	t.Helper()
	source := gittest.Repo(t)
	gittest.Run(t, source, "clone", "-q", "--bare", ".", "../bare.git")
	lead, err := Init(t.Context(), team.Options{Dir: source + "/../bare.git"},
		Spec{Name: "crew", Members: []MemberSpec{{Name: "alice", NoWorktree: true}}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(lead.Close)
	if alice, err = lead.As(t.Context(), "alice"); err != nil {
		t.Fatal(err)
	}
	return lead, alice
}
