//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"teamctl/internal/team"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
)

// seed returns the folder of a big case, which build fills unless an earlier
// run has. The name must hold every size that the case depends on.
func (l *lab) seed(name string, build func(dir string)) string {
	dir := filepath.Join(l.seeds, name)
	if _, err := os.Stat(dir); err != nil {
		l.logf("seeding %s", name)
		start, partial := time.Now(), dir+".partial"
		check(os.RemoveAll(partial))
		check(os.MkdirAll(partial, 0o777))
		build(partial)
		check(os.Rename(partial, dir))
		l.logf("seeded in %s", time.Since(start).Round(time.Second))
	}
	return dir
}

// copyOf returns a copy of a seed, so that every run starts from the same one.
func (l *lab) copyOf(seed string) string {
	dir := l.folder(filepath.Base(seed))
	check(os.CopyFS(dir, os.DirFS(seed)))
	return dir
}

// seeder fills a team by the calls that the commands make, without starting a
// process for each. Its members have no worktree, so the result can be moved.
type seeder struct {
	ctx     context.Context
	lead    *team.Session
	members []*team.Session
	now     time.Time
}

// The seeder's clock starts long ago and gives each message its own moment, as
// a real team's would. Messages of one second share folders, and so take less room.
const messageInterval = 10 * time.Second

func newSeeder(dir string, members int, tasks ...flow.TaskSpec) *seeder {
	s := &seeder{ctx: context.Background(), now: time.Now().AddDate(0, -1, 0)}
	spec := lifecycle.Spec{Name: "crew", Tasks: tasks}
	for i := range members {
		spec.Members = append(spec.Members, lifecycle.MemberSpec{Name: fmt.Sprint("member-", i), NoWorktree: true})
	}
	s.lead = must(lifecycle.Init(s.ctx, team.Options{Dir: dir, Now: s.clock, Background: s.pack}, spec))
	for _, m := range spec.Members {
		s.members = append(s.members, must(s.lead.As(s.ctx, m.Name)))
	}
	return s
}

func (s *seeder) clock() time.Time { return s.now }

// pack stands for the detached process that a command would start. It ends
// before the next write, as it does at any pace that a real team keeps.
func (s *seeder) pack(state.Name) { check(s.lead.Maintain(s.ctx)) }

func (s *seeder) close() { s.lead.Close() }

func (s *seeder) send(from, to *team.Session, n int) {
	s.now = s.now.Add(messageInterval)
	must(mail.Send(s.ctx, from, mail.Draft{To: []string{string(to.Me())}, Body: prose(n)}))
}

func (s *seeder) read(reader *team.Session) {
	check(mail.MarkRead(s.ctx, reader, must(mail.Inbox(s.ctx, reader, 0))))
}

// converse sends message n between two members. Each reads its mail once four
// messages have come.
func (s *seeder) converse(n int) {
	count := len(s.members)
	to := s.members[n%count]
	s.send(s.members[(n+1)%count], to, n)
	if n/count%4 == 3 {
		s.read(to)
	}
}

// work takes one task from its making to its completion.
func (s *seeder) work(n int) {
	member := s.members[n%len(s.members)]
	task := must(flow.AddTask(s.ctx, s.lead, flow.TaskSpec{Subject: fmt.Sprint("Task ", n), Description: prose(n),
		Owns: []string{fmt.Sprintf("src/part%d/**", n)}}))
	must(flow.Claim(s.ctx, member, task.ID))
	must(flow.Done(s.ctx, member, task.ID, flow.Completion{Summary: prose(n + 1)}))
}
