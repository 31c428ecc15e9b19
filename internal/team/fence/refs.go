package fence

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
)

const stashRef git.Ref = "refs/stash"

// Judge refuses a transaction in which an agent would delete or move a branch or
// a tag that is not its own, and notes those that it makes. It lets anyone else be.
func Judge(ctx context.Context, updates []git.RefUpdate) error {
	f, here, err := around(git.CommandLine{})
	if f == nil {
		return err
	}
	updates = slices.DeleteFunc(slices.Clone(updates), func(update git.RefUpdate) bool {
		return !isFenced(update.Ref) || f.isAssigned(update.Ref) || here.OnlyPacks(update)
	})
	if len(updates) == 0 {
		return nil
	}
	refs, err := f.readRefs(ctx, here)
	if err != nil {
		return err
	}
	var made []string
	for _, update := range updates {
		switch tip := refs.tip(update.Ref); {
		case tip == update.New:
		case update.Ref == stashRef:
			if err := judgeSharedStash(here, update); err != nil {
				return err
			}
		case !refs.mayChange(update.Ref):
			return f.notOwn(update.Ref)
		case update.New != "":
			made = append(made, entry(local, update.Ref, update.New))
		}
	}
	return f.note(made...)
}

// judgeSharedStash is reached by a git that was called past the wrapper, or by
// plumbing. The former may push an entry, because a refusal would leave the pop
// that follows to take the user's. It may not clear the stash.
func judgeSharedStash(here git.Checkout, update git.RefUpdate) error {
	log, _ := os.ReadFile(filepath.Join(here.CommonDir, "logs", string(stashRef))) // an empty stash has none
	clears := update.New == "" && len(log) > 0
	if os.Getenv(wrappedVariable) == "" && !clears {
		return nil
	}
	return sharedStash()
}

func sharedStash() error {
	return fail.NotYours.Errorf("refs/stash is the user's stash").Hintf("run `git stash`, which works on a stash of your own")
}

// JudgePush is Judge for a remote's refs. It also keeps the user's branches and
// tags from being published. Pushes that teamctl makes are not its concern.
func JudgePush(ctx context.Context, updates []git.RefUpdate) error {
	f, here, err := around(git.CommandLine{})
	if f == nil || os.Getenv(wrappedVariable) == "" {
		return err
	}
	refs, err := f.readRefs(ctx, here)
	if err != nil {
		return err
	}
	var made []string
	for _, update := range updates {
		isNew := update.Old == "" && update.Ref != stashRef && refs.mayChange(update.Ref)
		switch {
		case !isFenced(update.Ref) || f.isAssigned(update.Ref):
		case isNew || refs.made[entry(pushed, update.Ref, update.Old)]:
			made = append(made, entry(pushed, update.Ref, update.New))
		default:
			return fail.NotYours.Errorf("%s is not yours to push to or delete", update.Ref).Hintf("push your own branch with `teamctl push`")
		}
	}
	return f.note(made...)
}

// isFenced reports whether a ref is of a kind that has an owner. Copies of a remote's refs have none.
func isFenced(ref git.Ref) bool {
	return ref == stashRef || slices.ContainsFunc([]string{"refs/heads/", "refs/tags/", "refs/teamctl"}, func(prefix string) bool {
		return strings.HasPrefix(string(ref), prefix)
	})
}

func (f *Fence) notOwn(ref git.Ref) error {
	refusal := fail.NotYours.Errorf("%s is not yours to move or delete: all worktrees share the user's branches and tags", ref)
	if f.Branch == "" {
		return refusal.Hintf("leave it as it is")
	}
	return refusal.Hintf("work on your own branch, which `teamctl whoami` names, or on a new one: `git switch -c NAME`")
}

// The places where an agent makes refs.
const (
	local  = "local"
	pushed = "pushed"
)

// entry is a line in the list of what the agent has made. A ref is its own only
// while it holds a value that the agent gave it, so one that the user has since
// moved or made anew is the user's.
func entry(place string, ref git.Ref, tip git.Hash) string {
	return fmt.Sprint(place, " ", ref, " ", tip)
}

func (f *Fence) note(entries ...string) error {
	if len(entries) == 0 {
		return nil
	}
	file, err := os.OpenFile(f.path("made"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.Join(entries, "\n") + "\n")
	return errors.Join(err, file.Close())
}

// knownRefs is the repository's refs, with the entries of those that the agent has made.
type knownRefs struct {
	tips       map[git.Ref]git.Hash
	made       map[string]bool
	ignoreCase bool
}

func (f *Fence) readRefs(ctx context.Context, here git.Checkout) (*knownRefs, error) {
	refs := &knownRefs{made: map[string]bool{}, ignoreCase: here.IgnoreCase()}
	list, _ := os.ReadFile(f.path("made")) // there is none until the agent makes a ref
	for line := range strings.SplitSeq(string(list), "\n") {
		refs.made[line] = true
	}
	var err error
	refs.tips, err = git.Inside(here.CommonDir).Refs(ctx, "refs/heads", "refs/tags", stashRef, "refs/teamctl*/**")
	return refs, err
}

func (r *knownRefs) tip(ref git.Ref) git.Hash {
	if r.ignoreCase && r.tips[ref] == "" {
		for other, tip := range r.tips {
			if strings.EqualFold(string(other), string(ref)) {
				return tip
			}
		}
	}
	return r.tips[ref]
}

// mayChange reports whether a ref is yet to be made, or is as the agent left it.
func (r *knownRefs) mayChange(ref git.Ref) bool {
	tip := r.tip(ref)
	return tip == "" || r.made[entry(local, ref, tip)]
}
