package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// land is all that the lead does. Work that is sent back makes merge exit 1.
func (team *team) land() {
	switch {
	case team.watch:
	case team.squash:
		team.run(team.lead, shell(`teamctl merge --into pr
			if git rev-parse -q --verify pr; then git merge --squash pr; git diff --cached --quiet || git commit --no-verify -m 'feat: squash'; fi`))
	case team.faulty:
		team.run(team.lead, teamctl("merge"), 1)
	default:
		team.run(team.lead, teamctl("merge"))
	}
}

// finished reports whether no task is open, and no work waits to land.
func (team *team) finished() bool {
	landed := team.squash || team.unlanded() == "" // first, since sending work back opens a task
	return landed && len(clitest.JSON[[]struct{}](team.t, team.lead, "task", "list", "--open")) == 0
}

func (team *team) unlanded() string {
	return gittest.Run(team.t, team.lead, "ls-tree", "-r", "teamctl/crew", "handovers", "drafts")
}

// watcher is merge --watch in place of a lead.
type watcher struct {
	kill func()
	news chan struct{} // it has done something since this was last read
}

func (team *team) startWatch() {
	ctx, cancel := context.WithCancel(team.t.Context())
	cmd := exec.CommandContext(ctx, "teamctl", "merge", "--watch", "--json", fmt.Sprint("--push=", team.clones))
	cmd.Dir, cmd.Stderr = team.lead, team.t.Output()
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		team.t.Fatal(err)
	}
	news, ended := make(chan struct{}, 1), make(chan struct{})
	team.watcher = watcher{news: news, kill: func() { cancel(); <-ended }}
	go func() {
		defer close(ended)
		for events := json.NewDecoder(out); ; {
			var e struct{ Event, Message, Output string }
			if events.Decode(&e) != nil {
				break
			}
			switch e.Event {
			case "trouble", "base_broken":
				team.t.Error(e.Message)
			case "sent_back":
				team.t.Log(e.Message, e.Output)
			}
			select {
			case news <- struct{}{}:
			default:
			}
		}
		if err := cmd.Wait(); ctx.Err() == nil {
			team.t.Errorf("the watch ended by itself: %v", err)
		}
	}()
}

// hearsFromWatch gives the watch, if there is one, time to move a team that cannot.
func (team *team) hearsFromWatch() bool {
	if !team.watch {
		return false
	}
	// Work that is sent back three times waits for a person, who is told by mail.
	for _, mail := range clitest.JSON[[]struct{ Body string }](team.t, team.lead, "inbox") {
		if assign := advice(mail.Body, "teamctl task assign"); assign != nil && strings.Contains(mail.Body, "sent back too often") {
			team.run(team.lead, append(assign[:4], team.mates[0].name))
			return true
		}
	}
	for limit := time.Now().Add(time.Minute); time.Now().Before(limit) && !team.t.Failed(); {
		select {
		case <-team.watcher.news:
			return true
		case <-time.After(time.Second): // it may have been killed between acting and saying so
			if team.finished() {
				return true
			}
		}
	}
	return false
}
