package commands

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"

	"teamctl/internal/agent/run"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/sys/logfile"
	"teamctl/internal/sys/proc"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
)

// backgroundFlag marks the process that --detach starts. Its parent has asked the user, and has made the trials.
const backgroundFlag = "in-background"

// detached is what run --detach prints.
type detached struct {
	Team     state.Name `json:"team"`
	Detached bool       `json:"detached"`
	PID      int        `json:"pid"`
	Log      string     `json:"log"`
}

// requireRereadable refuses a plan that the process in the background could not read again.
func (a *app) requireRereadable(typed string) error {
	path, err := a.path(typed)
	if err != nil || typed == "" || typed == "-" {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return fail.Usage.Errorf("%s can be read only once, and --detach reads the plan again", typed).
			Hintf("save the plan as a file, or pass - and give it on standard input")
	}
	return nil
}

// backgroundArgs are this command's own, with what has been settled since.
func backgroundArgs(args []string, proposal *run.Proposal) []string {
	settled := []string{"--" + backgroundFlag, "--team=" + string(proposal.Team)}
	if proposal.Setup == "" { // one that was found may have been dropped
		settled = append(settled, "--setup=")
	}
	at := slices.Index(args, "--")
	if at < 0 {
		at = len(args)
	}
	return slices.Concat(args[:at], settled, args[at:])
}

// detach starts the run in a process of its own. It returns once that is under way, so that pause finds a team to stop.
func (a *app) detach(ctx context.Context, o *runOptions, proposal *run.Proposal) error {
	journal := run.JournalOf(proposal.Checkout, proposal.Team)
	binary, err := os.Executable()
	if err := fail.First(err, journal.Clear()); err != nil {
		return err
	}
	log, err := logfile.Append(journal.Log())
	if err != nil {
		return err
	}
	defer log.Close()
	logged, _ := log.Seek(0, io.SeekEnd) // at worst, more of it is shown
	cmd := exec.Command(binary, backgroundArgs(os.Args[1:], proposal)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = &o.piped, log, log
	proc.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	var exited atomic.Bool
	go func() {
		_ = cmd.Wait() // the journal has the outcome, or else the log
		exited.Store(true)
	}()

	screen := a.newRunScreen()
	screen.live = false
	ending, err := journal.Follow(ctx, screen, func() bool { return !exited.Load() && !journal.UnderWay() })
	switch {
	case ending != nil:
		return a.showEnding(ending)
	case exited.Load():
		said, _ := os.ReadFile(journal.Log()) // the status says the rest
		_, _ = a.stderr.WriteString(safetext.Block(string(said[min(int(logged), len(said)):])))
		return exitStatus(max(1, cmd.ProcessState.ExitCode()))
	case err != nil && ctx.Err() == nil:
		return err
	}
	return emit(a, detached{proposal.Team, true, cmd.Process.Pid, journal.Log()}, func(p *page) {
		p.linef("The run goes on in the background, and you can close this terminal.")
		p.linef("The same command shows its progress, and `teamctl pause --team %s` stops it.", proposal.Team)
	})
}

// carryInBackground is the run itself, in the process that detach has started.
func (a *app) carryInBackground(ctx context.Context, o *runOptions, proposal *run.Proposal) error {
	recorder, err := run.JournalOf(proposal.Checkout, proposal.Team).Record(ctx, a.newRunScreen())
	if err != nil {
		return err
	}
	summary, err := proposal.Carry(ctx, a.runLimits(o, proposal), recorder)
	defer recorder.Close(endingOf(summary, proposal, err))
	return a.endRun(summary, proposal, err)
}

// attach shows a run in the background as if it were this command's own, except that Ctrl-C leaves it running.
func (a *app) attach(ctx context.Context, journal run.Journal) error {
	a.notef("team %s is running in the background, with the flags that it was started with; "+
		"Ctrl-C leaves it running, and `teamctl pause --team %[1]s` stops it", journal.Team)
	screen := a.newRunScreen()
	ending, err := journal.Follow(whileRead(ctx, a.stdout), screen, journal.IsOpen)
	screen.clear()
	switch {
	case ending != nil:
		return a.showEnding(ending)
	case ctx.Err() != nil:
		a.notef("the run goes on in the background")
		return exitStatus(interrupted)
	case journal.IsOpen(): // the reader of a pipe has gone
		return nil
	}
	return fail.First(err, fail.AgentFailed.Errorf("the run in the background has died; what it printed is in %s", journal.Log()).
		Hintf("run the same command again, which carries on"))
}

func (a *app) showEnding(ending *run.Ending) error {
	if ending.Failure != nil {
		ending.Failure.Class = fail.Class(ending.Status)
		return ending.Failure
	}
	if err := emit(a, ending.Summary, func(p *page) { p.block(ending.Text) }); err != nil {
		return err
	}
	return exitWith(ending.Status)
}

// endingOf is how a run has ended, for the commands that follow it.
func endingOf(summary *recap.Summary, proposal *run.Proposal, err error) run.Ending {
	var data bytes.Buffer
	if err == nil {
		err = writeJSON(&data, summary, "")
	}
	if err != nil {
		failure := fail.Explain(err)
		return run.Ending{Status: int(failure.Class), Failure: failure}
	}
	var p page
	p.runSummary(summary, proposal)
	return run.Ending{Status: statusOf(summary.StoppedBy), Text: p.out.String(), Summary: data.Bytes()}
}
