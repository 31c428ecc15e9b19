//go:build unix

package gitbus_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/testing/gitserver"
	"teamctl/internal/testing/gittest"
)

// clone is a repository with a bus that is linked to a server.
type clone struct {
	*gitbus.Bus
	dir string
}

func link(t *testing.T, server *gitserver.Server, adjust ...func(*gitbus.Options)) clone {
	t.Helper()
	dir := gittest.Repo(t)
	server.Connect(t, dir)
	c := clone{open(t, dir, adjust...), dir}
	if gittest.Run(t, server.Dir, "for-each-ref", branch) == "" {
		add(t, c.Bus, "log", "start")
	}
	check(t, c.SetRemote(t.Context(), "origin", branch))
	return c
}

func pair(t *testing.T) (server *gitserver.Server, a, b clone) {
	t.Helper()
	server = gitserver.Daemon(t)
	return server, link(t, server), link(t, server)
}

func (c clone) post(t *testing.T, payload string, how gitbus.Delivery) (queued bool) {
	t.Helper()
	return must(c.Post(t.Context(), []byte(payload), how))(t)
}

// fresh returns a file's lines as the remote has them.
func (c clone) fresh(t *testing.T, path string) string {
	t.Helper()
	check(t, c.Refresh(t.Context(), 0))
	return lines(t, c.Bus, path)
}

func (c clone) state() gitbus.RemoteState {
	state, _ := c.Remote()
	return state
}

func hook(t *testing.T, gitDir, name, script string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(gitDir, "hooks", name), []byte("#!/bin/sh\n"+script+"\n"), 0o777))
}

func TestEveryTransportCarriesDecisionsAndPins(t *testing.T) {
	for name, start := range gitserver.Kinds {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			a, b := link(t, server), link(t, server)
			hook(t, filepath.Join(a.dir, ".git"), "pre-push", "exit 1")
			work := gittest.Commit(t, a.dir, "work.txt", "done\n")
			must(a.Update(t.Context(), pin(work, true)))(t)
			equal(t, pinned(t, server.Dir), work)

			add(t, b.Bus, "log", "b") // from a tip that is behind
			equal(t, pinned(t, b.dir), work)
			must(b.Update(t.Context(), pin(work, false)))(t)
			equal(t, a.fresh(t, "log"), "start,b")
			equal(t, pinned(t, a.dir)+pinned(t, server.Dir), "")

			server.Stop()
			_, err := a.Update(t.Context(), appendLine("log", "offline"))
			fails(t, err, gitbus.ErrUnreachable)
			equal(t, lines(t, a.Bus, "log"), "start,b")
		})
	}
}

func TestUncontendedPostIsOnePushAndNoFetch(t *testing.T) {
	server, a, _ := pair(t)
	before := server.Connections()
	equal(t, a.post(t, "log one", gitbus.Try), false)
	check(t, a.Refresh(t.Context(), time.Hour))
	equal(t, server.Connections()-before, 1)
	equal(t, gittest.Run(t, server.Dir, "show", branch+":log"), "start\none")
}

func TestReadersOfOneCloneShareAFetch(t *testing.T) {
	server, a, _ := pair(t)
	before := server.Connections()
	var readers sync.WaitGroup
	for range 8 {
		bus := open(t, a.dir, func(o *gitbus.Options) { o.Now = func() time.Time { return time.Now().Add(time.Hour) } })
		readers.Go(func() {
			if err := bus.Refresh(t.Context(), time.Minute); err != nil {
				t.Error(err)
			}
		})
	}
	readers.Wait()
	equal(t, server.Connections()-before, 1)
	// That contact is dated ahead of this clock, so it proves nothing.
	check(t, a.Refresh(t.Context(), time.Minute))
	equal(t, server.Connections()-before, 2)
}

func TestARefusalIsCheckedAgainstTheRemote(t *testing.T) {
	_, a, b := pair(t)
	add(t, a.Bus, "task", "open")
	must(b.Update(t.Context(), func(tx *gitbus.Tx) error { return tx.Move("task", "mine") }))(t)
	_, err := a.Update(t.Context(), func(tx *gitbus.Tx) error { return tx.Move("task", "also-mine") })
	fails(t, err, fs.ErrNotExist)
	equal(t, lines(t, a.Bus, "mine"), "open")
}

func TestOutboxIsSeenLocallyAndDeliveredOnceInOrder(t *testing.T) {
	server, a, b := pair(t)
	server.Stop()
	equal(t, a.post(t, "log 1", gitbus.Try), true)
	equal(t, a.post(t, "log 2", gitbus.Later), true)
	equal(t, lines(t, open(t, a.dir), "log"), "start,1,2")
	equal(t, history(t, a.Bus)[2].Queued, true)
	equal(t, a.state().Queued, 2)
	fails(t, a.state().Problem, gitbus.ErrUnreachable)
	equal(t, gittest.Run(t, a.dir, "show", branch+":log"), "start")

	outbox := filepath.Join(must(options(a.dir))(t).StateDir, "outbox")
	saved := t.TempDir()
	check(t, os.CopyFS(saved, os.DirFS(outbox)))
	server.Start()
	add(t, b.Bus, "log", "b")
	equal(t, a.post(t, "log 3", gitbus.Try), false)
	equal(t, b.fresh(t, "log"), "start,b,1,2,3")

	// As if the process had died before it emptied the outbox.
	check(t, os.CopyFS(outbox, os.DirFS(saved)))
	equal(t, lines(t, a.Bus, "log"), "start,b,1,2,3")
	equal(t, a.fresh(t, "log"), "start,b,1,2,3")
	equal(t, a.state().Queued, 0)
	check(t, a.state().Problem)
}

func TestPostLaterLeavesTheNetworkToMaintain(t *testing.T) {
	server, asked := gitserver.Daemon(t), 0
	a := link(t, server, func(o *gitbus.Options) { o.Background = func() { asked++ } })
	before := server.Connections()
	a.post(t, "log read", gitbus.Later)
	equal(t, server.Connections(), before)
	equal(t, asked, 1)
	check(t, a.Maintain(t.Context()))
	equal(t, gittest.Run(t, server.Dir, "show", branch+":log"), "start\nread")
}

func TestQueuedOperationThatNoLongerAppliesIsBouncedOrKept(t *testing.T) {
	server, a, b := pair(t)
	c := link(t, server, func(o *gitbus.Options) { o.Bounce = nil })
	a.post(t, "log late", gitbus.Later)
	c.post(t, "log later", gitbus.Later)
	add(t, b.Bus, "closed", "yes")
	equal(t, a.fresh(t, "bounced"), "log late: closed")
	equal(t, c.fresh(t, "log"), "start")
	equal(t, string(c.Undelivered()[0].Payload), "log later")

	_, err := a.Post(t.Context(), []byte("log refused"), gitbus.Later)
	fails(t, err, errClosed)
	equal(t, a.state().Queued, 0)
}

// loseAnswer kills the server's side of the next push, after the ref has moved
// or before the server has looked at it. With stayDown, no connection works
// until the returned function is called.
func loseAnswer(t *testing.T, server *gitserver.Server, applied, stayDown bool) (restore func()) {
	name, script := "pre-receive", `rm "$0"; `
	if applied {
		name, script = "reference-transaction", `test "$1" = committed || exit 0; `+script
	}
	if stayDown {
		script += "mv HEAD HEAD.away; "
	}
	hook(t, server.Dir, name, script+"kill -9 $PPID")
	return func() { check(t, os.Rename(filepath.Join(server.Dir, "HEAD.away"), filepath.Join(server.Dir, "HEAD"))) }
}

func TestLostAnswerIsSettledByLooking(t *testing.T) {
	for _, applied := range []bool{true, false} {
		t.Run(fmt.Sprint("applied=", applied), func(t *testing.T) {
			server, a, b := pair(t)
			loseAnswer(t, server, applied, false)
			add(t, a.Bus, "log", "once")
			equal(t, b.fresh(t, "log"), "start,once")

			restore := loseAnswer(t, server, applied, true)
			equal(t, a.post(t, "log message", gitbus.Try), true)
			restore()
			equal(t, a.fresh(t, "log"), "start,once,message")

			restore = loseAnswer(t, server, applied, true)
			_, err := a.Update(t.Context(), appendLine("decided", "yes"))
			fails(t, err, gitbus.ErrUnknownOutcome)
			equal(t, a.Outcomes()[0].Verdict, gitbus.Unsettled)
			restore()
			decided, verdict := "", gitbus.Void
			if applied {
				decided, verdict = "yes", gitbus.Applied
			}
			base := snapshot(t, a.Bus).Tip()
			equal(t, a.fresh(t, "decided"), decided)
			equal(t, a.Outcomes()[0].Verdict, verdict)
			// The remote has left the base, so the lost push can never arrive.
			equal(t, gittest.Run(t, server.Dir, "rev-parse", branch+"^"), string(base))
			check(t, a.Forget(a.Outcomes()[0]))
			equal(t, len(a.Outcomes()), 0)
		})
	}
}

func TestPinThatADyingServerDroppedIsSentAgain(t *testing.T) {
	server, a, _ := pair(t)
	work := gittest.Commit(t, a.dir, "work.txt", "done\n")
	hook(t, server.Dir, "reference-transaction", `test "$1" = committed || exit 0; rm "$0" `+pins+`/*; kill -9 $PPID`)
	must(a.Update(t.Context(), pin(work, true)))(t)
	equal(t, pinned(t, server.Dir), work)
}

func TestClockSkewChangesNoOrder(t *testing.T) {
	server := gitserver.Daemon(t)
	var clones []clone
	for _, skew := range []time.Duration{0, 20 * 365 * 24 * time.Hour, -100 * 365 * 24 * time.Hour} {
		clones = append(clones, link(t, server, func(o *gitbus.Options) { o.Now = func() time.Time { return time.Now().Add(skew) } }))
	}
	for i := range 6 {
		c := clones[i%3]
		c.post(t, fmt.Sprint("log q", i), gitbus.Later)
		add(t, c.Bus, "log", fmt.Sprint(i))
	}
	for _, c := range clones {
		equal(t, c.fresh(t, "log"), "start,q0,0,q1,1,q2,2,q3,3,q4,4,q5,5")
	}
}

func TestServerRefusalIsShownAndNotRetried(t *testing.T) {
	server, a, _ := pair(t)
	hook(t, server.Dir, "pre-receive", "echo 'frozen until Monday' >&2; exit 1")
	before := server.Connections()
	_, err := a.Post(t.Context(), []byte("log no"), gitbus.Try)
	fails(t, err, gitbus.ErrRejected)
	equal(t, err.Error(), "the remote refused: remote: frozen until Monday\n"+branch+" [remote rejected] (pre-receive hook declined)")
	equal(t, server.Connections()-before, 1)
	equal(t, lines(t, a.Bus, "log"), "start")

	// What the server refuses stays queued, and does not keep the clone from reading.
	a.post(t, "marks read", gitbus.Later)
	gittest.Run(t, server.Dir, "update-ref", branch, gittest.Run(t, server.Dir, "commit-tree", "-m", "news", "-p", branch, branch+"^{tree}"))
	fails(t, a.Refresh(t.Context(), 0), gitbus.ErrRejected)
	equal(t, history(t, a.Bus)[1].Subject, "news")
	equal(t, a.state().Queued, 1)
}

func TestRefreshSoonAsksOnceWhenStale(t *testing.T) {
	asked, ahead := 0, time.Duration(0)
	a := link(t, gitserver.Daemon(t), func(o *gitbus.Options) {
		o.Background, o.Now = func() { asked++ }, func() time.Time { return time.Now().Add(ahead) }
	})
	for _, want := range []int{0, 1, 1} {
		a.RefreshSoon(time.Hour)
		equal(t, asked, want)
		ahead = 2 * time.Hour
	}
}

func TestPasswordPromptIsARefusal(t *testing.T) {
	server := gitserver.HTTP(t)
	a := link(t, server)
	gittest.Run(t, a.dir, "remote", "set-url", "origin", strings.Replace(server.URL, "/app.git", "/private/app.git", 1))
	t.Setenv("GIT_ASKPASS", "")
	fails(t, a.Refresh(t.Context(), 0), gitbus.ErrRejected)
}

func TestSilentRemoteIsWaitedForOnce(t *testing.T) {
	_, a, _ := pair(t)
	silent := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer silent.Close()
	gittest.Run(t, a.dir, "remote", "set-url", "origin", fmt.Sprintf("git://%s/app.git", silent.Addr()))
	impatient := open(t, a.dir, func(o *gitbus.Options) { o.Patience = 200 * time.Millisecond })
	_, err := impatient.Update(t.Context(), appendLine("log", "no"))
	fails(t, err, gitbus.ErrUnreachable)

	patient := open(t, a.dir, func(o *gitbus.Options) { o.Patience = time.Hour })
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	equal(t, must(patient.Post(ctx, []byte("log queued"), gitbus.Try))(t), true)
	fails(t, patient.Refresh(ctx, time.Nanosecond), gitbus.ErrUnreachable)
	check(t, ctx.Err())
}

func TestDeletedRemoteBranchIsNotRecreatedUntilAsked(t *testing.T) {
	server, a, b := pair(t)
	a.post(t, "log queued", gitbus.Later)
	gittest.Run(t, server.Dir, "update-ref", "-d", branch)
	_, err := a.Update(t.Context(), appendLine("log", "no"))
	fails(t, err, gitbus.ErrDiverged)
	equal(t, gittest.Run(t, server.Dir, "for-each-ref"), "")
	_, err = a.Reconcile(t.Context(), gitbus.Theirs)
	fails(t, err, gitbus.ErrDiverged)

	equal(t, must(a.Reconcile(t.Context(), gitbus.Ours))(t), "")
	equal(t, b.fresh(t, "log"), "start,queued")
}

func TestRewrittenRemoteBranchDiscardsNothing(t *testing.T) {
	server, a, b := pair(t)
	lost := add(t, a.Bus, "log", "a")
	gittest.Run(t, server.Dir, "update-ref", branch, branch+"^")
	fails(t, a.Refresh(t.Context(), 0), gitbus.ErrDiverged)
	add(t, b.Bus, "log", "b")
	fails(t, a.Refresh(t.Context(), 0), gitbus.ErrDiverged)
	fails(t, a.SetRemote(t.Context(), "origin", branch), gitbus.ErrDiverged)
	equal(t, lines(t, a.Bus, "log"), "start,a")

	kept := must(a.Reconcile(t.Context(), gitbus.Theirs))(t)
	equal(t, gittest.Run(t, a.dir, "rev-parse", string(kept)), string(lost.Hash))
	equal(t, a.fresh(t, "log"), "start,b")
}

func TestRemoteRefOutsideTheBranches(t *testing.T) {
	server, dir := gitserver.Daemon(t), gittest.Repo(t)
	server.Connect(t, dir)
	bus := open(t, dir)
	fails(t, bus.SetRemote(t.Context(), "origin", "refs/teamctl/crew"), fs.ErrNotExist)
	fails(t, bus.SetRemote(t.Context(), "--upload-pack=x", "refs/teamctl/crew"), fs.ErrInvalid)
	head := gittest.Run(t, dir, "rev-parse", "HEAD")
	must(bus.Update(t.Context(), pin(head, true)))(t)
	check(t, bus.SetRemote(t.Context(), "origin", "refs/teamctl/crew"))
	equal(t, gittest.Run(t, server.Dir, "for-each-ref", "--format=%(refname)"), pins+"/"+head+"\nrefs/teamctl/crew")

	server.Stop()
	must(bus.Post(t.Context(), []byte("log queued"), gitbus.Later))(t)
	check(t, bus.UnsetRemote(t.Context()))
	add(t, bus, "log", "local")
	equal(t, gittest.Run(t, dir, "show", branch+":log"), "queued\nlocal")
}

func TestThinClonesReadWithoutTheNetwork(t *testing.T) {
	server, a, _ := pair(t)
	gittest.Run(t, server.Dir, "config", "uploadpack.allowFilter", "true")
	gittest.Run(t, a.dir, "push", "-q", "origin", "main")
	for i, flags := range []string{"--filter=blob:none", "--filter=tree:0", "--depth=1 --no-single-branch"} {
		add(t, a.Bus, fmt.Sprint("deep/before", i), fmt.Sprint("before", i))
		dir := t.TempDir()
		gittest.Run(t, dir, append([]string{"clone", "-q", server.URL, "."}, strings.Fields(flags)...)...)
		c := clone{open(t, dir), dir}
		check(t, c.SetRemote(t.Context(), "origin", branch))
		add(t, a.Bus, "deep/after", fmt.Sprint("after", i))
		gittest.Run(t, dir, "fetch", "-q")
		add(t, c.Bus, "deep/own", "x")
		server.Stop()
		equal(t, lines(t, c.Bus, fmt.Sprint("deep/before", i)), fmt.Sprint("before", i))
		equal(t, strings.HasSuffix(lines(t, c.Bus, "deep/after"), fmt.Sprint("after", i)), true)
		equal(t, len(history(t, c.Bus)) >= 3, true)
		server.Start()
	}
}

func TestWatchPollsTheRemoteAndSeesTheOutbox(t *testing.T) {
	_, a, b := pair(t)
	ctx, cancel := context.WithCancel(t.Context())
	changed := must(a.Watch(ctx))(t)
	add(t, b.Bus, "log", "far")
	await(t, changed, func() bool { return lines(t, a.Bus, "log") == "start,far" })
	a.post(t, "log near", gitbus.Later)
	await(t, changed, func() bool { return lines(t, a.Bus, "log") == "start,far,near" })
	cancel()
	for range changed { //nolint:revive // it is closed once the polling has stopped
	}
}

func TestDamagedRemoteSettingsNeverMeanLocal(t *testing.T) {
	_, a, _ := pair(t)
	gittest.Write(t, must(options(a.dir))(t).StateDir, "remote", "")
	_, err := a.Update(t.Context(), appendLine("log", "alone"))
	fails(t, err, gitbus.ErrDamaged)
	equal(t, errors.Is(a.state().Problem, gitbus.ErrDamaged), true)
	check(t, a.SetRemote(t.Context(), "origin", branch))
	add(t, a.Bus, "log", "again")
}

func TestRepairFetchesWhatWasLost(t *testing.T) {
	_, a, _ := pair(t)
	for i, damage := range []func(){
		func() { harm(t, a.dir, branch+":log", true) },
		func() { harm(t, a.dir, branch, false) },
		func() { gittest.Write(t, a.dir, ".git/"+branch, "") },
	} {
		tip := add(t, a.Bus, "log", fmt.Sprint(i)).Hash
		damage()
		equal(t, fmt.Sprint(must(a.Repair(t.Context()))(t)), "{0 [] []}")
		equal(t, snapshot(t, a.Bus).Tip(), tip)
		fsck(t, a.dir)
	}
}
