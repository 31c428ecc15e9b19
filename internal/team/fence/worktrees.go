package fence

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// makerFile names the fence of the agent that has added a worktree.
func makerFile(c git.Checkout) string { return filepath.Join(c.GitDir, "teamctl-made-by") }

// AddedBy returns the team whose agent has added a worktree, or "".
func AddedBy(c git.Checkout) state.ID {
	maker, _ := os.ReadFile(makerFile(c)) // the user's worktrees have none
	id, _, _ := strings.Cut(filepath.Base(string(maker)), ".")
	return state.ID(id)
}

// FoldersOf lists the fences of a team's agents, in all the checkouts of a repository.
func FoldersOf(repo git.Checkout, team state.ID) (folders []string, err error) {
	linked, err := repo.Linked()
	for _, c := range append(linked, git.Checkout{GitDir: repo.CommonDir}) {
		entries, _ := os.ReadDir(Folder(c)) // most have no agent
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), string(team)+".") {
				folders = append(folders, filepath.Join(Folder(c), entry.Name()))
			}
		}
	}
	return folders, err
}

func (f *Fence) hasAdded(c git.Checkout) bool {
	maker, _ := os.ReadFile(makerFile(c)) // the user's worktrees have none
	return string(maker) == f.dir
}

func (f *Fence) mayWorkIn(c git.Checkout) bool { return c.GitDir == f.gitDir() || f.hasAdded(c) }

func (f *Fence) notOwnCheckout(c git.Checkout) error {
	return fail.WrongCheckout.Errorf("%s is not your worktree, so git may only read there", cmp.Or(c.Root, c.GitDir)).
		Hintf("run it in your own; for a second one, run `git worktree add --detach FOLDER COMMIT`")
}

// refuseWorktreeEdit lets an agent remove, move or unlock only the worktrees that it has added.
func (c *call) refuseWorktreeEdit() error {
	operands := c.line.Operands()
	if len(operands) < 2 || !slices.Contains([]string{"remove", "move", "lock", "unlock"}, operands[0]) {
		return nil
	}
	linked, err := c.here.Linked()
	if err != nil {
		return err
	}
	for _, other := range linked {
		// Git also takes the last names of a path for the whole.
		named := slices.ContainsFunc(operands[1:], func(name string) bool {
			return git.RealPath(other.Root) == c.line.Path(name) || strings.HasSuffix(filepath.ToSlash(other.Root), "/"+name)
		})
		if named && !c.hasAdded(other) {
			return fail.NotYours.Errorf("you did not add the worktree %s, so you may not %s it", other.Root, operands[0]).Hintf("leave it as it is")
		}
	}
	return nil
}

// addWorktree runs `git worktree add`, and marks the new worktree as the agent's.
func (c *call) addWorktree() (int, error) {
	before, err := c.here.Linked()
	if err != nil {
		return 0, err
	}
	status, err := c.git.Run(c.line.Words()...)
	if err != nil {
		return 0, err
	}
	for _, operand := range c.line.Operands()[1:] {
		path := c.line.Path(operand)
		made, _ := git.Discover(path) // the other operands name no folder
		isNew := !slices.ContainsFunc(before, func(old git.Checkout) bool { return old.GitDir == made.GitDir })
		if made.Root == path && made.CommonDir == c.here.CommonDir && made.GitDir != made.CommonDir && isNew {
			return status, os.WriteFile(makerFile(made), []byte(c.dir), 0o666)
		}
	}
	return status, nil
}
