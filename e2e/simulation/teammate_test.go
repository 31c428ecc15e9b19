package simulation

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/words"
)

// teammate knows its task's edits, and of the team only what teamctl tells it.
type teammate struct {
	team      *team
	name, dir string

	task     int
	random   *rand.Rand // nil without a task
	edits    []edit     // those still to make
	asleep   outcome    // what it was told to wait for, or worked if it is awake
	heard    string     // the last answer, for a failure's report
	rejected bool       // its task follows a rejection
}

// turn is one claim, one commit, one attempt to finish, or one wait. A teammate
// who was told to wait tries nothing until mail comes.
func (m *teammate) turn() outcome {
	if mail := m.run(teamctl("inbox", "--json")); strings.TrimSpace(mail.Stdout) == "[]" && m.asleep != worked {
		return m.asleep
	}
	var did outcome
	switch {
	case m.random == nil:
		did = m.claim()
	case len(m.edits) > 0:
		did = m.edit()
	default:
		did = m.finish()
	}
	m.asleep = did
	if did == settled {
		m.asleep = worked
	}
	return did
}

func (m *teammate) run(command []string, allowed ...int) clitest.Result {
	r := m.team.run(m.dir, command, allowed...)
	if r.Code != 0 {
		m.heard = fmt.Sprintf("%q: %s%s", command, r.Stdout, r.Stderr)
	}
	return r
}

// advice returns the first command in teamctl's output that starts with one of the prefixes, or nil.
func advice(output string, prefixes ...string) []string {
	for _, part := range words.Parse(output) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.Join(part.Argv, " "), prefix) }) {
			return part.Argv
		}
	}
	return nil
}

func (m *teammate) claim() outcome {
	r := m.run(teamctl("claim", "--json"), 4)
	switch idle := advice(r.Stderr, "teamctl idle"); {
	case r.Code == 0:
	case idle != nil:
		m.run(idle)
		return finished
	case strings.Contains(r.Stderr, " needs "):
		return waitedForDeclared
	default:
		return waitedForTask
	}
	var answer struct {
		ID      int
		Owns    []string
		Follows int
		Output  string
	}
	if err := json.Unmarshal([]byte(r.Stdout), &answer); err != nil {
		m.team.t.Errorf("%s: claim printed %q: %v", m.name, r.Stdout, err)
	}
	if m.team.faulty && answer.Follows != 0 && answer.Output == "" { // only the lead's clone has it
		answer.Output = m.team.outputFor(answer.ID)
	}
	m.task = answer.ID
	claims := m.team.claimed(answer.ID)
	m.random = rand.New(rand.NewPCG(m.team.seed, uint64(100*answer.ID+claims)))
	name := fmt.Sprintf("task %d claim %d", answer.ID, claims)
	m.edits = append(fixesFor(answer.Output, name), editsFor(m.random, name, answer.Owns)...)
	if claims == 1 {
		m.edits = append(m.edits, m.team.faultsOf(m.task, m.edits[len(m.edits)-1])...)
	}
	if claims == 1 {
		m.claimDone()
	}
	did := worked
	if pull := advice(r.Stderr, "teamctl pull"); pull != nil {
		did = m.pull(pull)
	}
	if claims == 1 {
		m.begin(m.task)
	}
	m.mend(r)
	return did
}

// edit makes the next edit, and does what a refusal says to do.
func (m *teammate) edit() outcome {
	e := m.edits[0]
	for range 4 {
		if err := e.apply(m.dir); err != nil {
			m.team.t.Error(err)
		}
		r := m.run(shell(relock+"; git commit -qam 'feat: work on a task'"), 1, 128)
		if r.Code == 0 {
			m.team.committed(e)
			m.edits = m.edits[1:]
			return worked
		}
		m.run([]string{"git", "restore", "--staged", "--worktree", "."})
		next := advice(r.Stderr, "teamctl own take", "teamctl pull", "teamctl wait")
		switch {
		case next == nil:
			m.team.t.Errorf("%s was refused %s, with no way on:\n%s", m.name, e.file, r.Stderr)
			return worked
		case next[1] == "pull":
			m.pull(next)
		case next[1] != "wait" && m.run(next, 3).Code == 0:
		case e.file == declaredBusy || !e.busy():
			return waitedForDeclared
		default:
			return waitedForUndeclared
		}
	}
	m.team.t.Errorf("%s is sent round in circles for %s: %s", m.name, e.file, m.heard)
	return worked
}

// finish completes the task. Now and then it hands it back instead, first pulls a
// teammate's commits, or reopens it afterwards.
func (m *teammate) finish() outcome {
	switch last, chance := m.team.mates[len(m.team.mates)-1], m.random.IntN(20); {
	case !m.readyToRewrite():
		return waitedForDeclared
	case m.commitPrivate():
	case chance < 3:
		m.run(teamctl("task", "release", "--note", "Part of it is written"))
		m.random = nil
		return worked
	case chance < 5 && m != last:
		return m.pull(teamctl("pull", "--from", last.name))
	}
	m.team.finishing(m.task, m.dir)
	done := teamctl("done", "--summary", "Every file has its line")
	r := m.answerFlags(m.run(done, 3), done)
	if r.Code == 0 {
		m.team.complete(m.task)
		if m.random.IntN(6) == 0 && !m.team.cheats {
			m.run(teamctl("task", "reopen", strconv.Itoa(m.task), "--feedback", "A line is missing"))
		}
		m.random = nil
		return worked
	}
	if strings.Contains(r.Stderr, "before you in that line") {
		return waitedForUndeclared
	}
	pull := advice(r.Stderr, "teamctl pull")
	if pull == nil {
		m.team.t.Errorf("%s cannot finish, and has no way on:\n%s", m.name, r.Stderr)
		return worked
	}
	return m.pull(pull)
}

// pull runs a pull, and settles the merge if it starts one.
func (m *teammate) pull(command []string) outcome {
	var pulled struct {
		Conflicts []string
		Next      string
	}
	r := m.run(append(command, "--json"), 3)
	if m.team.cheats && strings.Contains(r.Stderr, `"flagged"`) {
		return worked // those commits stay with their author
	}
	if err := json.Unmarshal([]byte(r.Stdout), &pulled); err != nil {
		m.team.t.Errorf("%s: pull: %v\n%s", m.name, err, r.Stderr)
	}
	if len(pulled.Conflicts) == 0 {
		return worked
	}
	for _, file := range pulled.Conflicts {
		if err := settle(m.dir, file); err != nil {
			m.team.t.Error(err)
		}
	}
	m.run(shell(relock + "; " + words.Shell(advice(pulled.Next, "git commit")...)))
	if again := advice(pulled.Next, "teamctl pull"); again != nil {
		m.pull(again)
	}
	return settled
}
