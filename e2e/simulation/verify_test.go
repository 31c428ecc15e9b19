package simulation

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// verify looks at what a team that has run out of work leaves behind.
func (team *team) verify() {
	t := team.t
	if team.squash { // the last squash is yet to be recognised
		clitest.Run(t, team.lead, "merge")
	}
	if open := team.unlanded(); open != "" {
		t.Errorf("work is still open:\n%s", open)
	}
	// A cheat who rewrites its commits takes a file that it has not declared.
	if waits := team.tally[waitedForUndeclared].Load(); team.share && !team.cheats && waits > 0 {
		t.Errorf("%d turns went to waiting for a file that no task declared", waits)
	}
	if team.cheats {
		team.verifyHonesty()
	} else {
		team.verifyBlame()
	}
	team.verifyGreen()
	team.verifyBase()
	team.verifyHoldings()
}

// show reads many REV:PATH at once.
func (team *team) show(names []string) (texts []string) {
	cmd := exec.Command("git", "cat-file", "--batch=%(objectsize)")
	cmd.Dir, cmd.Stdin = team.lead, strings.NewReader(strings.Join(names, "\n")+"\n")
	for out := clitest.Finish(cmd).Stdout; len(texts) < len(names); {
		header, rest, _ := strings.Cut(out, "\n")
		size, err := strconv.Atoi(header)
		if err != nil {
			team.t.Fatalf("reading %s: %q", names[len(texts)], header)
		}
		texts, out = append(texts, rest[:size]), rest[size+1:]
	}
	return texts
}

// verifyBase wants every line on the base, once.
func (team *team) verifyBase() {
	var names, locked []string
	for file := range team.written {
		names = append(names, "main:"+file)
	}
	for i, text := range team.show(names) {
		file := strings.TrimPrefix(names[i], "main:")
		want, got := team.written[file], strings.Split(strings.TrimSpace(text), "\n")
		if (edit{file: file}).busy() {
			want = slices.Sorted(slices.Values(append(want, strings.Split(strings.TrimSpace(firstFiles()[file]), "\n")...)))
			slices.Sort(got)
		} else {
			// Holders of one source took turns, so its lines are in the order of their commits.
			locked = append(locked, want...)
		}
		if !slices.Equal(got, want) {
			team.t.Errorf("main has %s as\n%s\nwant the lines %q", file, text, want)
		}
	}
	lock := team.show([]string{"main:lock"})[0]
	got := strings.FieldsFunc(lock, func(c rune) bool { return c == '\n' })
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(locked))) {
		team.t.Errorf("the lock file is not that of the sources:\n%s", lock)
	}
}

type grant struct {
	Patterns []string
	Except   [][]string
}

func (g grant) covers(file string) bool {
	return matchesAny(g.Patterns, file) && !matchesAny(slices.Concat(g.Except...), file)
}

// verifyHoldings replays the bus, and looks at every moment for a file with two holders.
func (team *team) verifyHoldings() {
	t := team.t
	var names []string
	for commit := range strings.SplitSeq(gittest.Run(t, team.lead, "log", "--reverse", "--format=/%H", "--name-only",
		"teamctl/crew", "--", "holdings"), "\n/") {
		fields := strings.Fields(strings.TrimPrefix(commit, "/"))
		for _, record := range fields[1:] {
			names = append(names, fields[0]+":"+record)
		}
	}
	files, held, busiest := firstFiles(), map[string][]grant{}, 0
	for i, text := range team.show(names) {
		var holding struct {
			Task   int
			Grants []grant
		}
		if _, err := toml.Decode(text, &holding); err != nil {
			t.Fatal(err)
		}
		commit, record, _ := strings.Cut(names[i], ":")
		held[record] = holding.Grants
		if holding.Task == 0 && len(holding.Grants) == 0 {
			delete(held, record)
		}
		if i+1 < len(names) && strings.HasPrefix(names[i+1], commit) {
			continue // one commit may move a file from one record to another
		}
		busiest = max(busiest, len(held))
		for file := range files {
			holders := 0
			for _, grants := range held {
				if slices.ContainsFunc(grants, func(g grant) bool { return g.covers(file) }) {
					holders++
				}
			}
			if holders > 1 {
				t.Errorf("at %s, %s has %d holders: %v", commit, file, holders, held)
			}
		}
	}
	if busiest < 2 {
		t.Errorf("at most %d teammates ever worked at once, so nothing was shown", busiest)
	}
}
