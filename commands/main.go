// Package commands is the teamctl command line: it reads flags, calls the team's
// rules, and prints text or JSON. It holds no rule of its own, and it is the
// only place where errors become exit codes.
package commands

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"teamctl/gitbus"
	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/announce"
	"teamctl/internal/team/fence"
	"teamctl/internal/team/mail"
	"teamctl/internal/ui/tint"
	"teamctl/internal/words"
)

// Main runs teamctl with the process's arguments and streams, and returns its
// exit code.
func Main() int {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	if args := os.Args[1:]; len(args) > 2 && args[0] == "hook" && args[1] == "wrapper" {
		return a.wrapGit(args[2], args[3:])
	}
	fence.Leave()
	if len(os.Args) > 1 && os.Args[1] == signerFlag {
		ctx := untilInterrupted(sameSignalWithin)
		return a.report(ctx, a.signOutside(ctx))
	}
	return a.execute(untilInterrupted(sameSignalWithin), os.Args[1:])
}

func (a *app) execute(ctx context.Context, args []string) int {
	root := a.helpful(a.rootCommand(args), args)
	root.SetArgs(shieldProse(root, args))
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started {
		// The flags may not have been read as far as --json.
		a.json = slices.Contains(args, "--json")
		err = usageError(cmd, err)
	}
	code := a.report(ctx, err)
	a.settleDraft(err == nil)
	if a.session != nil {
		a.remindOfMail(ctx)
		// In a sandbox notify.command would fail, so the supervisor runs it.
		if _, sandboxed := relayIn(a.session.Here()); !a.quiet && !sandboxed {
			announce.News(ctx, a.session)
		}
		a.session.Close()
	}
	return code
}

// exitStatus is an error that has been reported, and only sets the exit code.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// interrupted is the shell's exit code for a command ended by Ctrl-C.
const interrupted = 130

// cutOff is the shell's exit code for a command whose reader has gone, as head does once it has enough.
const cutOff = 141

// exitWith returns nil for success.
func exitWith(status int) error {
	if status == 0 {
		return nil
	}
	return exitStatus(status)
}

// readerHasGone reports whether err is from writing to a pipe of the user's that nobody reads any more.
func (a *app) readerHasGone(err error) bool {
	const closingOnWindows = syscall.Errno(232) // ERROR_NO_DATA
	failed, ofFile := errors.AsType[*fs.PathError](err)
	return ofFile && failed.Path == a.stdout.Name() && (errors.Is(err, syscall.EPIPE) || errors.Is(err, closingOnWindows))
}

// report prints an error and returns its exit code.
func (a *app) report(ctx context.Context, err error) int {
	status, reported := errors.AsType[exitStatus](err)
	switch {
	case err == nil || reported:
		a.flushNotes()
		return int(status)
	case ctx.Err() != nil && (errors.Is(err, context.Canceled) || fail.Unexplained.Is(err)):
		// After Ctrl-C, a failure with no known cause is a step that was cut short.
		return interrupted
	case a.readerHasGone(err):
		return cutOff
	}
	failure := fail.Explain(err)
	if a.session != nil {
		failure.Hint = a.session.OwnHint(failure.Hint)
	}
	if (fail.RemoteUnreachable.Is(failure) || errors.Is(err, gitbus.ErrSignIn)) && cli.InCutOffShell() {
		failure.Hint = "this shell has no network or no git credentials, so use the teamctl MCP tools, which run outside it; if they fail too: " + failure.Hint
	}
	if a.json {
		_ = writeJSON(a.stderr, failure, "")
	} else {
		p := painterFor(a.stderr)
		fmt.Fprintf(a.stderr, "%s %s\n", p.paint(tint.Bad, "teamctl:"), safetext.Block(failure.Message))
		if failure.Hint != "" {
			fmt.Fprintf(a.stderr, "%s %s\n", p.paint(tint.Waiting, "hint:"), p.prose(safetext.Block(failure.Hint)))
		}
	}
	return int(failure.Class)
}

// remindOfMail ends a command's text output with the caller's unread count.
func (a *app) remindOfMail(ctx context.Context) {
	if a.json || a.quiet {
		return
	}
	n, err := mail.Unread(ctx, a.session)
	if err != nil || n == 0 {
		return
	}
	// The mail of a name that has moved to another clone, or left the team, is not for this one to read.
	if v, err := a.session.ReadLocal(ctx); err == nil {
		if me, err := a.session.Self(v); err == nil && !me.Removed {
			a.notef("%s has %s; run `teamctl inbox`", me.Name, words.Count(n, "unread message"))
		}
	}
}
