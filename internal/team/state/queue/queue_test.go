package queue

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"teamctl/internal/team/state"
	"teamctl/internal/testing/gittest"
	"teamctl/ownership"
)

func TestAFileGoesToTheFirstInLineAndEveryoneIsToldOnce(t *testing.T) {
	m := newTeam(t, "ann", "bob", "cy")
	m.start("ann", "src/**")
	m.start("bob")
	m.start("cy")
	m.take("cy", "src/a.go", "free.go")
	m.take("bob", "src/a.go")
	m.take("cy", "src/a.go")
	m.wantHolder("free.go", "cy")
	m.wantMail("ann", "cy waits for src/a.go", 1)
	m.wantMail("lea", "cy is in the queue", 1)

	m.do("ann", finish)
	m.wantHolder("src/a.go", "cy")
	m.wantHolder("src/b.go")
	m.wantMail("cy", waitIsOver+"src/a.go", 1)
	m.wantMail("bob", waitIsOver, 0)

	m.do("bob", finish)
	m.do("cy", finish)
	m.wantHolder("src/a.go")
	if m.files[Path] != nil {
		t.Errorf("a wait outlived its task: %s", m.files[Path])
	}
}

func TestWhoeverClosesACycleYieldsAndGoesToTheBack(t *testing.T) {
	m := newTeam(t, "ann", "bob", "cy", "di")
	m.start("ann", "a.go")
	m.start("bob", "b.go")
	m.start("cy", "c/**")
	m.start("di")
	m.take("ann", "b.go")
	m.take("bob", "c/x.go")
	m.take("di", "c/x.go")
	m.take("cy", "a.go")
	m.wantHolder("c/x.go", "bob")
	m.wantHolder("c/y.go", "cy")
	m.wantMail("cy", "You have yielded c/x.go", 1)
	m.wantMail("bob", waitIsOver+"c/x.go", 1)

	m.do("bob", finish)
	m.wantHolder("c/x.go", "di")
	m.do("di", finish)
	m.do("ann", finish)
	m.wantHolder("c/x.go", "cy")
	m.wantHolder("a.go", "cy")
}

func TestACycleThatAnotherMemberFormsIsLeftToTheHolder(t *testing.T) {
	m := newTeam(t, "ann", "bob")
	m.start("ann", "a.go")
	m.start("bob", "b.go")
	m.take("ann", "b.go")
	m.do("lea", func(t *state.Txn) error { // as the approval of a plan does
		_, err := Join(t, "bob", ownership.Set{"a.go"})
		return err
	})
	m.wantHolder("b.go", "bob")
	m.wantMail("bob", "neither wait would end", 1)
	m.look("bob")
	m.wantHolder("b.go", "ann")
}

func TestAPendingTaskIsPassedOverOnlyTwice(t *testing.T) {
	for _, claimed := range []bool{true, false} {
		m := newTeam(t, "ann", "bob", "cy")
		task := m.add("a.go")
		busy := []state.MemberName{"ann", "bob"}
		m.start("ann")
		m.take("ann", "a.go")
		for turn := range 2 {
			m.wantHolder("a.go", busy[turn])
			m.start(busy[1-turn])
			m.take(busy[1-turn], "a.go")
			m.do(busy[turn], finish)
		}
		m.wantHolder("a.go")
		m.wantMail("cy", "its files are kept for it", 1)
		if favoured, err := Favoured(m.view(), m.view().Charter.Members["cy"]); favoured != task || err != nil {
			t.Fatalf("a claim would take task %d: %v", favoured, err)
		}
		if claimed {
			m.claim("cy", task)
			m.wantHolder("a.go", "cy")
			m.do("cy", finish)
		} else {
			in, _ := m.line().NextLapse()
			m.now = m.now.Add(in)
			m.look("ann")
		}
		m.wantHolder("a.go", "ann")
	}
}

// Members ask for more files as they go, and finish only once they hold them all.
func TestRandomWorkEndsWithOneHolderForEachFile(t *testing.T) {
	patterns := []ownership.Pattern{"a/x.go", "a/y.md", "b/x.go", "b/y.md", "a/**", "b/**", "**/*.go"}
	for seed := range gittest.Size(6, 30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 14))
			pick := func() ownership.Pattern { return patterns[random.IntN(len(patterns))] }
			names := []state.MemberName{"ann", "bob", "cy", "di"}
			m := newTeam(t, names...)
			var pending []state.TaskID
			for range 8 {
				pending = append(pending, m.add(pick()))
			}
			needs := map[state.MemberName]ownership.Set{}
			step := func(who state.MemberName) (moved bool) {
				switch need, working := needs[who]; {
				case Awaits(m.view(), who):
					return m.look(who)
				case !working:
					at := slices.IndexFunc(pending, func(id state.TaskID) bool { return m.claim(who, id) })
					if at < 0 {
						return false
					}
					task, err := m.view().Task(pending[at])
					m.check(err)
					needs[who], pending = task.Owns, slices.Delete(pending, at, at+1)
				case len(need) < 4 && random.IntN(3) > 0:
					needs[who] = append(need, pick())
					m.take(who, needs[who][len(need)])
				default:
					if l := m.line(); l.has(ownership.Of(need).Minus(l.held(who))) {
						t.Fatalf("%s waits for nothing, and holds %s of %s", who, l.grantsOf(who), need)
					}
					delete(needs, who)
					m.do(who, finish)
				}
				return true
			}
			for round := 0; len(pending)+len(needs) > 0; round++ {
				moved := false
				for _, at := range random.Perm(len(names)) {
					moved = step(names[at]) || moved
					for _, path := range []string{"a/x.go", "a/y.md", "a/z", "b/x.go", "b/y.md", "c.go"} {
						if holders := m.holders(path); len(holders) > 1 {
							t.Fatalf("%s is held by %v", path, holders)
						}
					}
				}
				if !moved || round > 200 {
					t.Fatalf("work is left after %d rounds:\n%s", round, m.files[Path])
				}
			}
		})
	}
}
