package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"teamctl/internal/team/merge"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// queueWatch is a running merge --watch.
type queueWatch struct {
	t      *testing.T
	cmd    *exec.Cmd
	events chan merge.Event
}

// watchQueue starts one, with env as its whole environment unless that is nil.
func watchQueue(t *testing.T, lead string, env []string, args ...string) *queueWatch {
	w := &queueWatch{t: t, cmd: clitest.Command(lead, append([]string{"merge", "--watch", "--json"}, args...)...),
		events: make(chan merge.Event, 100)}
	w.cmd.Env = env
	out, err := w.cmd.StdoutPipe()
	if err == nil {
		err = w.cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.kill)
	go func() {
		defer close(w.events)
		for lines := bufio.NewScanner(out); lines.Scan(); {
			var e merge.Event
			if json.Unmarshal(lines.Bytes(), &e) == nil {
				w.events <- e
			}
		}
	}()
	w.next(merge.EventWatching)
	return w
}

func (w *queueWatch) kill() { _, _ = w.cmd.Process.Kill(), w.cmd.Wait() }

// next returns the next event that is more than progress, which must be of that kind.
func (w *queueWatch) next(kind merge.EventKind) merge.Event {
	w.t.Helper()
	for {
		select {
		case e, open := <-w.events:
			switch {
			case !open:
				w.t.Fatalf("the watch ended before %s", kind)
			case e.Kind == kind:
				return e
			case e.Kind != merge.EventHeld && e.Kind != merge.EventGathered && e.Kind != merge.EventPushed && e.Kind != merge.EventAllDone:
				w.t.Fatalf("got %s (%s), want %s", e.Kind, e.Message, kind)
			}
		case <-time.After(2 * time.Minute):
			w.t.Fatalf("no event %s", kind)
		}
	}
}

// complete has a member claim a task, commit one file and complete it.
func complete(t *testing.T, lead, member string, id state.TaskID, file, content string) {
	t.Helper()
	dir := clitest.Worktree(lead, member)
	clitest.Run(t, dir, "claim", strconv.Itoa(int(id)))
	gittest.Commit(t, dir, file, content)
	clitest.Run(t, dir, "done", "-m", "Wrote the file as asked")
}

func addTasks(t *testing.T, lead string, files ...string) {
	for _, file := range files {
		clitest.Run(t, lead, "task", "add", "Write "+file, "--owns", file)
	}
}

func TestWatchLandsWorkWithNobodyThere(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "ann")
	clitest.Run(t, lead, "config", "set", "merge.check", "test ! -e broken && ! grep -s BUG *.txt")
	addTasks(t, lead, "a.txt", "b.txt", "c.txt")
	w := watchQueue(t, lead, nil)
	if second := clitest.Try(lead, "merge", "--watch"); second.Code != 1 {
		t.Errorf("a second watch: %+v", second)
	}
	complete(t, lead, "ann", 1, "a.txt", "BUG")
	back := w.next(merge.EventSentBack)

	// What was completed while it was dead lands, and nothing goes back twice.
	w.kill()
	complete(t, lead, "ann", back.FollowUp, "a.txt", "mended")
	w = watchQueue(t, lead, nil)
	if e := w.next(merge.EventLanded); e.Task != 1 || contentOf(filepath.Join(lead, "a.txt")) != "mended" {
		t.Errorf("landed: %s", e.Message)
	}

	// A commit to the base wakes it, though the team has not changed.
	gittest.Commit(t, lead, "broken", "x")
	complete(t, lead, "ann", 2, "b.txt", "b")
	w.next(merge.EventBaseBroken)
	gittest.Run(t, lead, "revert", "--no-edit", "HEAD")
	w.next(merge.EventLanded)
	w.next(merge.EventBaseMended)

	// Trouble that no event ends is tried again.
	gittest.Write(t, lead, "c.txt", "the lead's own")
	complete(t, lead, "ann", 3, "c.txt", "c")
	wantText(t, "the trouble", w.next(merge.EventTrouble).Message, "c.txt")
	if err := os.Remove(filepath.Join(lead, "c.txt")); err != nil {
		t.Fatal(err)
	}
	w.next(merge.EventLanded)
	w.next(merge.EventAllDone)
}

func TestRunningCheckIsNamed(t *testing.T) {
	t.Parallel()
	lead, pidFile := clitest.Team(t, "ann"), filepath.Join(t.TempDir(), "pid")
	clitest.Run(t, lead, "config", "set", "merge.check", "echo $$ >'"+pidFile+"'; TOKEN=made-up-token sleep 600")
	addTasks(t, lead, "a.txt")
	complete(t, lead, "ann", 1, "a.txt", "a")
	w := watchQueue(t, lead, nil)
	var pid int
	eventually(t, "the check starts", func() bool {
		status := clitest.JSON[struct {
			Merging struct{ Check struct{ PID int } }
		}](t, lead, "status")
		pid = status.Merging.Check.PID
		return pid != 0 && contentOf(pidFile) != ""
	})
	wantText(t, "the check's own process", contentOf(pidFile), strconv.Itoa(pid))
	for _, args := range [][]string{{"status"}, {"doctor"}, {"doctor", "--symptom", "merge hangs"}, {"merge"}, {"merge", "--watch"}} {
		said := clitest.Try(lead, args...)
		wantText(t, args[0], said.Stdout+said.Stderr, "TOKEN=[hidden] sleep 600", "task 1", "process "+strconv.Itoa(pid),
			"process "+strconv.Itoa(w.cmd.Process.Pid))
	}
	_, _ = w.cmd.Process.Signal(os.Interrupt), w.cmd.Wait()
	wantText(t, "status", clitest.Run(t, lead, "status"), "not on main yet: teamctl merge")
}
