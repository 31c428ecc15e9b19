package report

import (
	"os"
	"strings"
	"testing"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/gittest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

const hostile = `</pre></div>"><script>alert(1)</script>`

// story plays a team on a clock of its own, deletes it, and returns its review and its chronicle.
func story(t *testing.T) (*recap.Review, *insight.Chronicle) {
	t.Helper()
	ctx, start := t.Context(), time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)
	now := start
	lead, err := lifecycle.Init(ctx, team.Options{Dir: gittest.Repo(t), Binary: "/bin/true", Now: func() time.Time { return now }},
		lifecycle.Spec{
			Name: "shop", Members: []lifecycle.MemberSpec{{Name: "alice", NoWorktree: true}, {Name: "bob", NoWorktree: true}},
			Tasks: []flow.TaskSpec{{Subject: hostile, Plan: true}, {Subject: "Page", After: []state.TaskID{1}, Assign: "bob"}},
		})
	if err != nil {
		t.Fatal(err)
	}
	defer lead.Close()
	alice, _ := lead.As(ctx, "alice")
	bob, _ := lead.As(ctx, "bob")
	// at sets the clock for the step after the one whose error it is given.
	at := func(minute time.Duration) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		now = start.Add(minute * time.Minute)
	}
	at(1)
	_, err = flow.Claim(ctx, alice, 1)
	at(3)
	_, err = flow.SubmitPlan(ctx, alice, hostile+"\x1b[2J")
	at(7)
	_, err = flow.ApprovePlan(ctx, lead, "plan-1", hostile)
	at(15)
	_, err = flow.Done(ctx, alice, 1, flow.Completion{Summary: hostile})
	at(17)
	_, err = flow.Claim(ctx, bob, 2)
	at(20)
	_, err = mail.Send(ctx, bob, mail.Draft{To: []string{"alice"}, Template: "blocker",
		Set: []string{"blocker=no schema", "impact=the page", "options=a stub"}})
	at(26)
	_, err = mail.Send(ctx, alice, mail.Draft{To: []string{"bob"}, Body: hostile})
	at(30)
	_, err = flow.Release(ctx, lead, 2, "tomorrow", false)
	at(630)
	_, err = lifecycle.Delete(ctx, lead, true)
	at(9000)
	c, err := insight.ReadChronicle(ctx, lead)
	at(9000)
	review, err := recap.Read(ctx, lead, PatchBytes)
	at(9000)
	return review, c
}

func TestReportOfADeletedTeam(t *testing.T) {
	review, c := story(t)
	t.Run("accounts for every minute", func(t *testing.T) {
		const minute = time.Minute
		byTask, byMember := replay(c)
		for name, pair := range map[string][2]spent{
			"task 1": {sum(byTask[1]), {Ready: minute, Approval: 4 * minute, Working: 10 * minute}},
			"task 2": {sum(byTask[2]), {Blocked: 21 * minute, Ready: 602 * minute, Working: 7 * minute}},
			"alice":  {sum(byMember["alice"]), {Approval: 4 * minute, Working: 10 * minute}},
			"bob":    {sum(byMember["bob"]), {Blocked: 21 * minute, Working: 7 * minute}},
		} {
			if pair[0] != pair[1] {
				t.Errorf("%s spent %+v, want %+v", name, pair[0], pair[1])
			}
		}
	})
	t.Run("folds the night", func(t *testing.T) {
		if a := newAxis(c); len(a.silences) != 1 || a.place(a.silences[0][0]).String() != "60.00%" {
			t.Errorf("30 minutes and a folded night are drawn as %+v", a)
		}
	})
	t.Run("keeps text as text", func(t *testing.T) {
		var html strings.Builder
		review.Tasks[0].Files, review.Tasks[0].Patch = []git.FileStat{{Path: hostile}}, "+"+hostile+"\x1b[2J\n"
		if err := Write(&html, review, c); err != nil {
			t.Fatal(err)
		}
		for _, forbidden := range []string{"<script", "src=", `href="h`, "\x1b", "%!"} {
			if strings.Contains(html.String(), forbidden) {
				t.Errorf("the page has %s", forbidden)
			}
		}
		if !strings.Contains(html.String(), "<pre>\n&lt;/pre&gt;&lt;/div&gt;&#34;&gt;&lt;script&gt;") {
			t.Error("the plan is missing")
		}
	})
}
