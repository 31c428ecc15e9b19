// Package relay lets an agent's sandboxed shell have its supervisor do what
// cannot be done inside: a teamctl operation, which may need the remote or a
// worktree for checks, and the signature of a commit, whose key is hidden. It is
// for nothing that the agent's MCP tools, which also run outside, do not offer.
//
// Sandboxes block sockets, so requests and replies are files in a folder of the
// checkout's git directory. The package carries them, and knows no operation.
package relay

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/sys/plain"
	"teamctl/internal/sys/whole"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// Relay is the folder through which one agent asks.
type Relay string

// For returns that of the agent that plays a member in c.
func For(c git.Checkout, team state.Name, member state.MemberName) Relay {
	return Relay(filepath.Join(c.GitDir, "teamctl-relay", string(team)+"."+string(member)))
}

// Reply is what the command that answered a request has printed, and how it ended.
type Reply struct {
	Stdout, Stderr []byte
	Status         int
}

const asked, answered = ".request", ".reply"

func (r Relay) path(name string) string { return filepath.Join(string(r), name) }

func (r Relay) lock() clone.Lock { return clone.Lock(r.path("served.lock")) }

// IsServed reports whether a supervisor answers.
func (r Relay) IsServed() bool { return r.lock().Held() }

// Ask waits for the reply to a request, for as long as the relay is served.
func (r Relay) Ask(ctx context.Context, request []byte) (reply Reply, err error) {
	file := r.path(rand.Text())
	if err := (whole.File{Data: request, Perm: 0o600}).Replace(file + asked); err != nil {
		return reply, err
	}
	defer os.Remove(file + asked)
	defer os.Remove(file + answered)
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		served := r.IsServed() // first, so that a last reply is not missed
		data, err := os.ReadFile(file + answered)
		switch {
		case err == nil:
			err = json.Unmarshal(data, &reply)
			return reply, err
		case !errors.Is(err, fs.ErrNotExist):
			return reply, err
		case !served:
			return reply, fail.NoAgent.Errorf("the supervisor ended while it ran this outside the sandbox").
				Hintf("see how far it got with `teamctl status`")
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return reply, ctx.Err()
		}
	}
}

// Serve answers each request once, several at a time. Calling stop cuts short those under way, and waits for them.
func (r Relay) Serve(ctx context.Context, answer func(ctx context.Context, request []byte) Reply) (stop func(), err error) {
	// What an agent asked before it was killed is not done now.
	if err := os.RemoveAll(string(r)); err != nil {
		return nil, err
	}
	release, err := r.lock().Take(ctx, 5*time.Second)
	if err != nil {
		release()
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var working sync.WaitGroup
	working.Go(func() {
		r.watch(ctx, func(file string, request []byte) {
			working.Go(func() { r.reply(file, answer(ctx, request)) })
		})
	})
	return func() {
		cancel()
		working.Wait()
		release()
	}, nil
}

// watch takes each request out of the folder, and passes it on with its path less the ending.
func (r Relay) watch(ctx context.Context, take func(file string, request []byte)) {
	// A user may have only so many watchers, and events can be lost.
	lookEvery := 200 * time.Millisecond
	var events <-chan fsnotify.Event
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		defer watcher.Close()
		if watcher.Add(string(r)) == nil {
			events, lookEvery = watcher.Events, 2*time.Second
		}
	}
	for ctx.Err() == nil {
		entries, _ := os.ReadDir(string(r)) // it goes with its worktree
		for _, entry := range entries {
			file, isRequest := strings.CutSuffix(r.path(entry.Name()), asked)
			if !isRequest || !entry.Type().IsRegular() {
				continue
			}
			request, err := plain.ReadFile(file + asked)
			if err == nil && os.Remove(file+asked) == nil {
				take(file, request)
			}
		}
		select {
		case <-events:
		case <-time.After(lookEvery):
		case <-ctx.Done():
		}
	}
}

func (r Relay) reply(file string, reply Reply) {
	data, _ := json.Marshal(reply) // it is made of JSON's own types
	if (whole.File{Data: data, Perm: 0o600}).Replace(file+answered) != nil {
		_ = os.Remove(string(r.lock())) // as on a full disk; nobody must wait for a reply that cannot come
	}
}
