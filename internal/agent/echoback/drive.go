package echoback

import (
	"context"
	"errors"
	"fmt"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/insight"
	"teamctl/internal/words"
)

const mostInvalid = 5 // replies in a row, after which an agent is taken to be unable to follow the protocol

// driven takes one worker's agent through its conversations.
type driven struct {
	*Worker
	run    *run
	agent  cli.Agent
	report Report

	busy, ended bool // as the run's own goroutine knows it
	asking      bool // it waits for mail
	wake        chan struct{}
}

func (d *driven) progressf(format string, args ...any) {
	d.run.Progress(d.Name(), fmt.Sprintf(format, args...))
}

// converse goes on until the conversation has ended, or its task is no longer the worker's.
func (d *driven) converse(ctx context.Context) error {
	for invalid := 0; ; {
		reply, err := d.next(ctx)
		if reply == nil {
			return err
		}
		result, err := d.settle(ctx, *reply)
		if err != nil {
			return err
		}
		if invalid++; result.Status != Invalid {
			invalid = 0
		}
		switch {
		case invalid == mostInvalid:
			return fail.InvalidReplies.Errorf("%d replies in a row held no usable action", invalid).Hintf("read them in %s", d.log.path)
		case result.Code == fail.ShutdownBlocked.Code:
			return fail.ShutdownBlocked.Errorf("it cannot shut down, because its work cannot be committed").Hintf("the reason is in `teamctl shutdown status`")
		case d.log.done != nil && d.log.done.Task != 0:
			d.report.Completed = append(d.report.Completed, d.log.done.Task)
		}
	}
}

// next returns the reply to act on: one that an earlier run left unanswered, or
// the agent's next. It is nil when the conversation is over.
func (d *driven) next(ctx context.Context) (*entry, error) {
	me, err := insight.Member(ctx, d.s, "")
	if err != nil || me.State == insight.ShutDown || !d.continues(me.Task) {
		return nil, err
	}
	if d.log.reply != nil {
		return d.log.reply, nil
	}
	// An empty reply is enough to honour a shutdown, and costs no turn.
	if shutdown, err := askedToShutDown(ctx, d.s); err != nil {
		return nil, err
	} else if shutdown != "" {
		return &entry{Kind: kindReply}, nil
	}
	if d.report.Turns >= d.run.MaxTurns {
		return nil, fail.TurnLimit.Errorf("it reached the limit of %s", words.Count(d.run.MaxTurns, "turn")).
			Hintf("run the same command again to carry on, or raise --max-turns")
	}
	if err := d.place(ctx); err != nil {
		return nil, err
	}
	d.report.Turns++
	answer, err := d.consult(ctx, me)
	if err != nil {
		return nil, err
	}
	mail := d.log.told.Mail
	if err := d.record(entry{Kind: kindReply, Text: answer.Text, Agent: d.agent.Name, Session: answer.Session}); err != nil {
		return nil, err
	}
	return d.log.reply, d.MarkShown(ctx, mail)
}

// consult resumes the agent's own conversation. If it has none, or that fails,
// the transcript is replayed into a new one.
func (d *driven) consult(ctx context.Context, me *insight.MemberInfo) (cli.Answer, error) {
	if session := d.log.session(d.agent.Name); session != "" && d.agent.Traits().Resumes {
		answer, err := d.turn(ctx, d.log.told.Text, session)
		if err == nil || ctx.Err() != nil {
			return answer, err
		}
		d.progressf("could not be resumed, so the transcript is replayed: %v", err)
	}
	briefing, err := d.briefing(ctx, me)
	if err != nil {
		return cli.Answer{}, err
	}
	return d.turn(ctx, d.log.replay(briefing), "")
}

func (d *driven) turn(ctx context.Context, prompt, session string) (cli.Answer, error) {
	timeout := d.run.config.TurnTimeout
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// TEAMCTL_ECHO silences the agent's own hooks, which would take its mail.
	answer, err := d.agent.Run(limited, cli.Turn{Dir: d.checkout.Root, Prompt: prompt, Session: session, Rights: cli.NoTools, Env: d.environment("TEAMCTL_ECHO=1")})
	if err == nil || ctx.Err() != nil {
		return answer, err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s gave no reply within %s (echo.turn_timeout)", d.agent.Name, timeout)
	}
	return answer, fail.AgentFailed.Errorf("%v", err).Hintf("mend the cause, then run the same command again to carry on")
}

// settle takes the step for a reply, again and again while it waits. The agent
// is not called meanwhile, so waiting costs nothing.
func (d *driven) settle(ctx context.Context, reply entry) (Result, error) {
	var deadline <-chan time.Time
	said := ""
	for {
		result, err := d.step(ctx, reply)
		if err != nil {
			return result, err
		}
		if line := progress(result, reply); line != said {
			said = line
			d.progressf("%s", line)
			d.run.events <- event{driver: d, asking: result.Status == Waiting && result.Request == ""}
		}
		if result.Status != Waiting {
			return result, nil
		}
		if deadline == nil && d.run.Patience > 0 {
			deadline = time.After(d.run.Patience)
		}
		select {
		case <-d.wake:
		case <-time.After(d.run.lookEvery): // an approval is no change to the bus
		case <-deadline:
			return result, fail.Waiting.Errorf("%s", said).Hintf("answer it, then run the same command again to carry on")
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}

// progress says in one line what a step did, and what the user is to do about it.
func progress(r Result, reply entry) string {
	action, _ := Parse(reply.Text)
	switch {
	case r.Code == codeShutdown:
		return "shut down"
	case r.Status == Invalid:
		return fmt.Sprintf("invalid reply (%s): %s", r.Code, safetext.Excerpt(reply.Text, 60))
	case r.Status == Waiting && r.Request != "":
		return words.Sprintf("%s: waiting for `teamctl approve %s` or `teamctl reject %[2]s`; read it with `teamctl show %[2]s`", action, r.Request)
	case r.Status == Waiting:
		return fmt.Sprintf("%s: waiting for mail", action)
	case r.Code == fail.OutcomeUnknown.Code:
		return fmt.Sprintf("%s: interrupted earlier; its outcome is unknown, and it was not run again", action)
	case r.Code != "":
		return fmt.Sprintf("%s: %s (%s)", action, r.Status, r.Code)
	case r.Status == Finished:
		return "done: " + safetext.Excerpt(action.Summary, 80)
	}
	return fmt.Sprintf("%s: %s", action, r.Status)
}
