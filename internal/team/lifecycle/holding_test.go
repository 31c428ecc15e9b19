package lifecycle

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// shuffle makes random moves of files on one team.
type shuffle struct {
	ctx     context.Context
	random  *rand.Rand
	founder *team.Session
	tasks   int
}

func pick[T any](s *shuffle, from ...T) T { return from[s.random.IntN(len(from))] }

func errorOf[T any](_ T, err error) error { return err }

// move makes one move, which may well be refused, and says what it was.
func (s *shuffle) move(c *state.Charter) (what string, err error) {
	ctx, names := s.ctx, c.Names(state.IsActive)
	who, other := pick(s, names...), string(pick(s, names...))
	member, memberErr := s.founder.As(ctx, string(who))
	lead, err := s.founder.As(ctx, string(c.Lead))
	if err = fail.First(memberErr, err); err != nil {
		return "acting", err
	}
	globs := []string{pick(s, "a/**", "b/**", "a/1.go", "b/1.md", "**/*.go", "**/*.md", "a/**, !**/*.md", "a/**, b/1.go")}
	task := state.TaskID(max(1, s.tasks-s.random.IntN(4)))
	verb := pick(s, "task", "task", "claim", "claim", "claim", "done", "release", "edit", "take", "take", "give", "give",
		"absorb", "add", "stop", "lead", "share")
	switch verb {
	case "task":
		if err = errorOf(flow.AddTask(ctx, lead, flow.TaskSpec{Subject: "Work", Owns: globs})); err == nil {
			s.tasks++
		}
	case "claim":
		err = errorOf(flow.Claim(ctx, member, 0))
	case "done":
		err = errorOf(flow.Done(ctx, member, 0, flow.Completion{Summary: "The files are as they should be"}))
	case "release":
		err = errorOf(flow.Release(ctx, member, 0, "Nothing has changed yet", false))
	case "edit":
		err = errorOf(flow.EditTask(ctx, lead, task, flow.TaskEdit{Owns: &globs}))
	case "take":
		err = errorOf(flow.Take(ctx, member, globs))
	case "give":
		err = errorOf(flow.Give(ctx, pick(s, lead, member), globs, other))
	case "absorb":
		err = errorOf(flow.Absorb(ctx, lead, globs))
	case "add":
		err = errorOf(AddMember(ctx, lead, MemberSpec{Name: fmt.Sprint("m", len(c.Members)), Owns: pick(s, globs, nil), NoWorktree: true}))
	case "stop":
		if !c.Members[who].Founder && len(names) > 3 {
			err = errorOf(ForceStop(ctx, lead, string(who), 0))
		}
	case "lead":
		err = errorOf(HandOverLead(ctx, lead, other))
	case "share":
		err = SetPolicy(ctx, lead, "shared", pick(s, []string{"b/1.md"}, []string{"**/*.md"}, []string{""}))
	}
	return fmt.Sprintf("%s %v (who %s, other %s, task %d, lead %s)", verb, globs, who, other, task, c.Lead), err
}

// Holders are counted by matching paths, and not by the comparison of patterns
// that the rules themselves rely on.
func TestNoMoveOfFilesGivesAPathTwoHolders(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			founder, _ := ScratchTeam(t)
			s := &shuffle{ctx: t.Context(), random: rand.New(rand.NewPCG(seed, 0)), founder: founder}
			for _, name := range []string{"bob", "cat", "dan"} {
				if _, err := AddMember(s.ctx, founder, MemberSpec{Name: name, NoWorktree: true}); err != nil {
					t.Fatal(err)
				}
			}
			var made []string
			for range 150 {
				v, err := founder.ReadLocal(s.ctx)
				if err != nil {
					t.Fatal(err)
				}
				if path, names := heldTwice(t, v); path != "" {
					t.Fatalf("%s is held by %s after:\n%s", path, words.Join(names), strings.Join(made, "\n"))
				}
				if what, err := s.move(v.Charter); err == nil {
					made = append(made, what)
				} else if fail.Explain(err).Class == fail.Failure {
					t.Fatalf("%s: %v", what, err)
				}
			}
			if len(made) < 40 {
				t.Errorf("only %d moves were allowed", len(made))
			}
		})
	}
}

func heldTwice(t *testing.T, v *state.View) (string, []state.MemberName) {
	t.Helper()
	holders, err := v.Holders("")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range strings.Fields("a/1.go a/2.go a/1.md a/x b/1.go b/2.go b/1.md b/2.md b/x c.go c.md") {
		var names []state.MemberName
		for _, h := range holders {
			if h.Region.Match(path) {
				names = append(names, h.Name)
			}
		}
		if len(names) > 1 {
			return path, names
		}
	}
	return "", nil
}
