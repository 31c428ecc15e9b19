//go:build unix

package gitbus_test

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/testing/gitserver"
	"teamctl/internal/testing/gittest"
)

// clock stands still until it is moved.
type clock struct{ passed atomic.Int64 }

func (c *clock) pass(d time.Duration) { c.passed.Add(int64(d)) }

func (c *clock) drive(o *gitbus.Options) {
	o.Now = func() time.Time { return time.Unix(1e9, c.passed.Load()) }
}

// countPushes has the server note each push that reaches it, and then run script.
func countPushes(t *testing.T, server *gitserver.Server, script string) (count func() int) {
	hook(t, server.Dir, "pre-receive", "echo >>pushes; "+script)
	return func() int {
		data, _ := os.ReadFile(filepath.Join(server.Dir, "pushes"))
		return len(data)
	}
}

func TestUnhurriedPostsRideWithAWriteOrGoTogether(t *testing.T) {
	var now clock
	server := gitserver.Daemon(t)
	a := link(t, server, now.drive)
	pushes := countPushes(t, server, "")
	remote := func() string { return strings.ReplaceAll(gittest.Run(t, server.Dir, "show", branch+":log"), "\n", ",") }

	a.post(t, "log read", gitbus.Unhurried)
	now.pass(5 * time.Second)
	check(t, a.Refresh(t.Context(), time.Second))
	_, err := a.Update(t.Context(), func(*gitbus.Tx) error { return errClosed })
	fails(t, err, errClosed)
	equal(t, lines(t, open(t, a.dir), "log"), "start,read")
	equal(t, pushes(), 0)
	a.post(t, "log answer", gitbus.Try)
	equal(t, remote(), "start,read,answer")

	// With no process left to deliver them, the first read after the delay does.
	a.post(t, "log 1", gitbus.Unhurried)
	now.pass(9 * time.Second)
	a.post(t, "log 2", gitbus.Unhurried)
	now.pass(time.Second)
	check(t, a.Refresh(t.Context(), time.Second))
	equal(t, remote(), "start,read,answer,1,2")

	a.post(t, "log 3", gitbus.Unhurried)
	done := make(chan error)
	go func() { done <- a.Maintain(t.Context()) }()
	now.pass(10 * time.Second)
	check(t, <-done)
	equal(t, remote(), "start,read,answer,1,2,3")
	equal(t, pushes(), 3)
}

func TestAThrottlingHostIsLeftAloneAndThenGetsTheQueue(t *testing.T) {
	for name, throttled := range map[string]func(*http.Request) int{
		"429": func(*http.Request) int { return http.StatusTooManyRequests },
		"503": func(*http.Request) int { return http.StatusServiceUnavailable },
		"429 to the pack": func(r *http.Request) int {
			return map[string]int{http.MethodPost: http.StatusTooManyRequests}[r.Method]
		},
	} {
		t.Run(name, func(t *testing.T) {
			var now clock
			var asked atomic.Int32
			server := gitserver.HTTP(t)
			a := link(t, server, now.drive, func(o *gitbus.Options) { o.Background = func() { asked.Add(1) } })
			now.pass(time.Minute)
			server.Intercept(throttled)
			equal(t, a.post(t, "log 1", gitbus.Try), true)
			fails(t, a.state().Problem, gitbus.ErrThrottled)
			equal(t, asked.Load(), 1)

			before := server.Connections()
			a.RefreshSoon(time.Second)
			equal(t, asked.Load(), 1)
			equal(t, a.post(t, "log 2", gitbus.Try), true)
			fails(t, a.Refresh(t.Context(), time.Nanosecond), gitbus.ErrUnreachable)
			_, err := open(t, a.dir, now.drive, func(o *gitbus.Options) { o.Patience = time.Second }).Update(t.Context(), appendLine("log", "no"))
			fails(t, err, gitbus.ErrThrottled)
			done := make(chan error)
			go func() { done <- a.Maintain(t.Context()) }()
			equal(t, server.Connections(), before)

			server.Intercept(nil)
			now.pass(time.Second)
			check(t, <-done)
			equal(t, gittest.Run(t, server.Dir, "show", branch+":log"), "start\n1\n2")
		})
	}
}

func TestADecisionOutlastsAShortThrottle(t *testing.T) {
	server := gitserver.Daemon(t)
	a := link(t, server, func(o *gitbus.Options) { o.Patience = time.Minute })
	pushes := countPushes(t, server, `test -e told && exit; touch told; echo "Rate limit exceeded" >&2; exit 1`)
	add(t, a.Bus, "log", "decided")
	equal(t, pushes(), 2)
}

// Curl sends a request again, unasked, if a reused connection dies before the answer.
func TestAPushThatLosesToItsOwnCopyIsNotCalledUndone(t *testing.T) {
	server := gitserver.HTTP(t)
	a := link(t, server)
	copied := false
	server.Intercept(func(r *http.Request) int {
		if copied {
			return http.StatusBadGateway
		}
		copied = r.Method == http.MethodPost
		if copied {
			body, _ := io.ReadAll(r.Body)
			first := exec.Command("git", "receive-pack", "--stateless-rpc", server.Dir)
			first.Stdin, r.Body = bytes.NewReader(body), io.NopCloser(bytes.NewReader(body))
			_ = first.Run() // the verdict shows whether it worked
		}
		return 0
	})
	_, err := a.Update(t.Context(), func(tx *gitbus.Tx) error {
		tx.Describe("ann", "decide")
		return tx.Write("decided", []byte("yes"))
	})
	fails(t, err, gitbus.ErrUnknownOutcome)
	server.Intercept(nil)
	equal(t, a.fresh(t, "decided"), "yes")
	equal(t, a.Outcomes()[0].Verdict, gitbus.Applied)
}

func TestPollsRestWhileTheRemoteIsDown(t *testing.T) {
	var now clock
	server := gitserver.HTTP(t)
	a := link(t, server, now.drive)
	server.Intercept(func(*http.Request) int { return http.StatusBadGateway })
	now.pass(time.Minute)
	fails(t, a.Refresh(t.Context(), 0), gitbus.ErrUnreachable)
	now.pass(time.Minute)
	fails(t, a.Refresh(t.Context(), 0), gitbus.ErrUnreachable)
	now.pass(20 * time.Second)
	before := server.Connections()
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	for range must(a.Watch(ctx))(t) { //nolint:revive // it is closed once the polling has stopped
	}
	a.post(t, "log late", gitbus.Later)
	fails(t, a.Maintain(t.Context()), gitbus.ErrUnreachable)
	equal(t, server.Connections(), before)
}

func TestPushesAndFetchesLeaveTheUsersTrackingRefAlone(t *testing.T) {
	for name, path := range map[string]string{"this git": "", "a current git": os.Getenv("TEAMCTL_TEST_GIT") + ":"} {
		t.Run(name, func(t *testing.T) {
			if path == ":" {
				t.Skip("TEAMCTL_TEST_GIT is not set")
			}
			t.Setenv("PATH", path+os.Getenv("PATH"))
			_, a, b := pair(t)
			gittest.Run(t, a.dir, "fetch", "-q")
			before := gittest.Run(t, a.dir, "rev-parse", "origin/teamctl/crew")
			add(t, b.Bus, "log", "b")
			add(t, a.Bus, "log", "a")
			equal(t, gittest.Run(t, a.dir, "rev-parse", "origin/teamctl/crew"), before)
		})
	}
}

func TestOnlyAttendedWorkRunsAnAskpassProgram(t *testing.T) {
	server := gitserver.HTTP(t)
	a := link(t, server)
	gittest.Run(t, a.dir, "remote", "set-url", "origin", strings.Replace(server.URL, "/app.git", "/private/app.git", 1))
	dialog := filepath.Join(t.TempDir(), "dialog")
	check(t, os.WriteFile(dialog, []byte("#!/bin/sh\ntouch \"$0.opened\"; echo "+gitserver.Password+"\n"), 0o777))
	gittest.Run(t, a.dir, "config", "core.askPass", dialog)
	t.Setenv("GIT_ASKPASS", dialog)
	t.Setenv("SSH_ASKPASS", dialog)
	attended := func(ahead time.Duration) *gitbus.Bus {
		return open(t, a.dir, func(o *gitbus.Options) { o.Attended, o.Now = true, func() time.Time { return time.Now().Add(ahead) } })
	}
	fails(t, a.Refresh(t.Context(), 0), gitbus.ErrSignIn)
	fails(t, attended(time.Hour).Maintain(t.Context()), gitbus.ErrSignIn)
	fails(t, a.state().Problem, gitbus.ErrRejected)
	_, err := os.Stat(dialog + ".opened")
	fails(t, err, fs.ErrNotExist)
	check(t, attended(0).Refresh(t.Context(), 0))
}

func TestALockedSSHKeyOpensNoDialog(t *testing.T) {
	server := gitserver.SSH(t)
	a := link(t, server)
	ssh := gittest.Run(t, a.dir, "config", "core.sshCommand")
	plain, key := strings.Split(ssh, "'")[1], filepath.Join(t.TempDir(), "key")
	check(t, os.WriteFile(key, must(os.ReadFile(plain))(t), 0o600))
	check(t, exec.Command("ssh-keygen", "-q", "-p", "-a", "1", "-P", "", "-N", "passphrase", "-f", key).Run())
	gittest.Run(t, a.dir, "config", "core.sshCommand", strings.Replace(ssh, plain, key, 1))
	check(t, os.WriteFile(key+".dialog", []byte("#!/bin/sh\ntouch \"$0.opened\"; echo passphrase\n"), 0o777))
	t.Setenv("SSH_ASKPASS", key+".dialog")
	t.Setenv("SSH_ASKPASS_REQUIRE", "force")
	fails(t, a.Refresh(t.Context(), 0), gitbus.ErrSignIn)
	_, err := os.Stat(key + ".dialog.opened")
	fails(t, err, fs.ErrNotExist)
}

func TestARefusedPostIsSetAsideAndTheRestDelivered(t *testing.T) {
	server, a, b := pair(t)
	pushes := countPushes(t, server, `read old new ref; test -e allowed || ! git log -p $old..$new | grep -q '^+secret' || { echo "holds a secret" >&2; exit 1; }`)
	for _, line := range []string{"secret1", "1", "2", "3", "secret2", "4"} {
		a.post(t, "log "+line, gitbus.Later)
	}
	add(t, a.Bus, "log", "decided")
	equal(t, b.fresh(t, "log"), "start,1,2,3,4,decided")
	equal(t, lines(t, a.Bus, "log"), "start,1,2,3,4,decided")
	check(t, a.state().Problem)
	refused := a.Refused()
	equal(t, len(refused), 2)
	equal(t, string(refused[0].Payload)+","+string(refused[1].Payload), "log secret1,log secret2")
	equal(t, strings.Contains(refused[0].Words, "holds a secret"), true)

	before := pushes()
	a.post(t, "log 5", gitbus.Try)
	equal(t, pushes()-before, 1)

	// The caller's own operation is refused to its face, and takes nothing with it.
	a.post(t, "log 6", gitbus.Unhurried)
	_, err := a.Post(t.Context(), []byte("log secret3"), gitbus.Try)
	fails(t, err, gitbus.ErrRejected)
	equal(t, a.fresh(t, "log"), "start,1,2,3,4,decided,5,6")
	equal(t, len(a.Refused()), 2)

	kept := must(a.Drop(t.Context(), refused[0], []byte("its text")))(t)
	equal(t, string(must(os.ReadFile(kept))(t)), "its text")
	gittest.Write(t, server.Dir, "allowed", "")
	equal(t, a.fresh(t, "log"), "start,1,2,3,4,decided,5,6,secret2")
	equal(t, len(a.Refused()), 0)
	_, err = a.Drop(t.Context(), refused[1], nil)
	fails(t, err, fs.ErrNotExist)
}
