package git

import (
	"slices"
	"strings"
	"testing"
)

func TestAnOptionIsFoundHoweverItIsSpelled(t *testing.T) {
	for args, want := range map[string]bool{
		"--move": true, "--mov": true, "--mo": true, "-fM": true, "a -m": true,
		"--merged": false, "--m": false, "-umain": false, "-- -m": false, "move": false,
	} {
		line := ParseCommandLine(strings.Fields("-C -m -c a=b --no-pager branch " + args))
		if got := line.Has("--move", "--mo", "mM", "u"); got != want || line.Name != "branch" {
			t.Errorf("git %s %s: found is %v", line.Name, args, got)
		}
	}
}

func TestAnAliasIsSplitAsGitSplitsIt(t *testing.T) {
	got := SplitAlias(`stash  push -m 'a\ "b' "c\" d" e\ f ''`)
	if want := []string{"stash", "push", "-m", `a\ "b`, `c" d`, "e f", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
