package team

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"teamctl/internal/fail"
	"teamctl/internal/words"
)

// shuffle makes random moves of files on one team.
type shuffle struct {
	ctx     context.Context
	random  *rand.Rand
	founder *Session
	tasks   int
}

func pick[T any](s *shuffle, from ...T) T { return from[s.random.IntN(len(from))] }

func errorOf[T any](_ T, err error) error { return err }

// move makes one move, which may well be refused, and says what it was.
func (s *shuffle) move(c *Charter) (what string, err error) {
	ctx, names := s.ctx, c.names(active)
	who, other := pick(s, names...), string(pick(s, names...))
	member, memberErr := s.founder.As(ctx, string(who))
	lead, err := s.founder.As(ctx, string(c.Lead))
	if err = fail.First(memberErr, err); err != nil {
		return "acting", err
	}
	globs := []string{pick(s, "a/**", "b/**", "a/1.go", "b/1.md", "**/*.go", "**/*.md", "a/**, !**/*.md", "a/**, b/1.go")}
	task := TaskID(max(1, s.tasks-s.random.IntN(4)))
	verb := pick(s, "task", "task", "claim", "claim", "claim", "done", "release", "edit", "take", "take", "give", "give", "absorb", "add", "stop", "lead", "share")
	switch verb {
	case "task":
		if err = errorOf(lead.AddTask(ctx, TaskSpec{Subject: "Work", Owns: globs})); err == nil {
			s.tasks++
		}
	case "claim":
		err = errorOf(member.Claim(ctx, 0))
	case "done":
		err = errorOf(member.Done(ctx, 0, "The files are as they should be"))
	case "release":
		err = errorOf(member.Release(ctx, 0, "Nothing has changed yet", false))
	case "edit":
		err = errorOf(lead.EditTask(ctx, task, TaskEdit{Owns: &globs}))
	case "take":
		err = errorOf(member.Take(ctx, globs))
	case "give":
		err = errorOf(pick(s, lead, member).Give(ctx, globs, other))
	case "absorb":
		err = errorOf(lead.Absorb(ctx, globs))
	case "add":
		err = errorOf(lead.AddMember(ctx, MemberSpec{Name: fmt.Sprint("m", len(c.Members)), Owns: pick(s, globs, nil), NoWorktree: true}))
	case "stop":
		if !c.Members[who].Founder && len(names) > 3 {
			err = errorOf(lead.ForceStop(ctx, string(who), 0))
		}
	case "lead":
		err = errorOf(lead.HandOverLead(ctx, other))
	case "share":
		err = lead.SetPolicy(ctx, "shared", pick(s, []string{"b/1.md"}, []string{"**/*.md"}, []string{""}))
	}
	return fmt.Sprintf("%s %v (who %s, other %s, task %d, lead %s)", verb, globs, who, other, task, c.Lead), err
}

// Holders are counted by matching paths, and not by the comparison of patterns
// that the rules themselves rely on.
func TestNoMoveOfFilesGivesAPathTwoHolders(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			founder, _ := scratchTeam(t)
			s := &shuffle{ctx: t.Context(), random: rand.New(rand.NewPCG(seed, 0)), founder: founder}
			for _, name := range []string{"bob", "cat", "dan"} {
				if _, err := founder.AddMember(s.ctx, MemberSpec{Name: name, NoWorktree: true}); err != nil {
					t.Fatal(err)
				}
			}
			var made []string
			for range 150 {
				v, err := founder.readLocal(s.ctx)
				if err != nil {
					t.Fatal(err)
				}
				if path, names := heldTwice(t, v); path != "" {
					t.Fatalf("%s is held by %s after:\n%s", path, words.Join(names), strings.Join(made, "\n"))
				}
				if what, err := s.move(v.charter); err == nil {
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

func heldTwice(t *testing.T, v *view) (string, []MemberName) {
	t.Helper()
	holders, err := v.holders("")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range strings.Fields("a/1.go a/2.go a/1.md a/x b/1.go b/2.go b/1.md b/2.md b/x c.go c.md") {
		var names []MemberName
		for _, h := range holders {
			if h.region.Match(path) {
				names = append(names, h.Name)
			}
		}
		if len(names) > 1 {
			return path, names
		}
	}
	return "", nil
}
