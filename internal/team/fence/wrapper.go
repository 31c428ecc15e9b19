package fence

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/worktree"
)

// call is one git command of an agent, in the team's repository.
type call struct {
	*Fence
	git  git.Program
	line git.CommandLine
	here git.Checkout
}

// Git runs an agent's git command with the real program, and returns its exit
// status. Mostly it does not return, because this process becomes git.
func Git(ctx context.Context, program string, args []string) (status int, err error) {
	c := &call{git: git.Program{Path: program, Env: os.Environ()}, line: git.ParseCommandLine(args)}
	c.Fence, c.here, err = around(c.line)
	if err != nil {
		return 0, err
	}
	if c.Fence == nil {
		return c.git.Become(args...)
	}
	c.expandAliases(ctx)
	if err := c.refuse(ctx); err != nil {
		return 0, err
	}
	c.keepHooks(ctx)
	if c.line.Name == "stash" {
		return c.stash(ctx)
	}
	if err := c.redirectStash(ctx); err != nil {
		return 0, err
	}
	if c.line.Name == "worktree" && slices.Index(c.line.Operands(), "add") == 0 {
		return c.addWorktree()
	}
	if _, err := os.Lstat(c.path("libexec", ".source")); err == nil {
		c.git = c.git.WithEnv("GIT_EXEC_PATH=" + os.Getenv(wrappedVariable))
	}
	return c.git.Become(c.line.Words()...)
}

// changesCheckout lists the commands that write a checkout's files, index or HEAD.
var changesCheckout = strings.Fields(`add am apply bisect checkout checkout-index cherry-pick clean commit filter-branch merge mv pull
	read-tree rebase reset restore revert rm sparse-checkout stage stash submodule switch update-index update-ref`)

// isBuiltin spares common commands the search for an alias, which could not replace them.
func isBuiltin(name string) bool {
	others := "branch config diff fetch gc log maintenance push reflog remote rev-list rev-parse show status symbolic-ref tag worktree"
	return name == "" || slices.Contains(changesCheckout, name) || slices.Contains(strings.Fields(others), name)
}

// expandAliases replaces an alias with the command that it stands for. One that
// runs a shell stays, since each git in it comes through the wrapper again.
func (c *call) expandAliases(ctx context.Context) {
	var seen []string // git reports a loop
	for !isBuiltin(c.line.Name) && !slices.Contains(seen, c.line.Name) {
		seen = append(seen, c.line.Name)
		alias := c.git.Ask(ctx, c.line.With("config", "--get", "alias."+c.line.Name)...)
		if alias == "" {
			// A misspelt command that git corrects would run unseen.
			c.line.Options = append(c.line.Options, []string{"-c", "help.autocorrect=0"})
		}
		if alias == "" || alias[0] == '!' {
			return
		}
		if slices.Contains(strings.Fields(c.git.Ask(ctx, "--list-cmds=main,others")), c.line.Name) {
			return // a command outranks an alias
		}
		c.line = git.ParseCommandLine(c.line.With(append(git.SplitAlias(alias), c.line.Args...)...))
	}
}

// keepHooks makes sure that git runs a hook which calls Judge, whatever the
// command line and the environment say. Gemini's shell switches all hooks off.
func (c *call) keepHooks(ctx context.Context) {
	const hooksKey, ignoredKey = "core.hookspath", "teamctl.ignored"
	c.line = c.line.Without(func(name, value string) bool {
		key, _, _ := strings.Cut(value, "=")
		return (name == "-c" || name == "--config-env") && strings.EqualFold(key, hooksKey)
	})
	if inherited := os.Getenv("GIT_CONFIG_PARAMETERS"); inherited != "" {
		replacer := strings.NewReplacer("'core.hooksPath", "'"+ignoredKey, "'"+hooksKey, "'"+ignoredKey)
		c.git = c.git.WithEnv("GIT_CONFIG_PARAMETERS=" + replacer.Replace(inherited))
	}
	guard := worktree.FullGuardConfig(c.here)
	include := git.IncludeFor(c.here.GitDir, guard)
	if guard == "" {
		include = git.IncludeFor(c.here.GitDir, c.path("hooks.config"))
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for n := range count {
		key, value := "GIT_CONFIG_KEY_"+strconv.Itoa(n), "GIT_CONFIG_VALUE_"+strconv.Itoa(n)
		if strings.EqualFold(os.Getenv(key), hooksKey) {
			c.git = c.git.WithEnv(key + "=" + ignoredKey)
		}
		if os.Getenv(value) == include.Path {
			return // git has started this git, and a hook of the user's must keep its own settings
		}
	}
	if guard == "" {
		hidden := c.git.Ask(ctx, c.line.With("rev-parse", "--path-format=absolute", "--git-path", "hooks")...)
		c.git = c.git.WithEnv("TEAMCTL_HOOKS="+hidden, "TEAMCTL_CONFIG_COUNT="+strconv.Itoa(count))
	}
	n := strconv.Itoa(count)
	c.git = c.git.WithEnv("GIT_CONFIG_KEY_"+n+"="+include.Key, "GIT_CONFIG_VALUE_"+n+"="+include.Path,
		"GIT_CONFIG_COUNT="+strconv.Itoa(count+1))
}

// refuse stops what no hook is told of.
func (c *call) refuse(ctx context.Context) error {
	operands := c.line.Operands()
	setsSymbolicRef := c.line.Name == "symbolic-ref" && (len(operands) > 1 || c.line.Has("--delete", "--d", "d", "m"))
	readsStash := c.line.Name == "stash" && len(operands) > 0 && (operands[0] == "list" || operands[0] == "show")
	writes := setsSymbolicRef || slices.Contains(changesCheckout, c.line.Name) && !readsStash
	if writes && !c.mayWorkIn(c.here) {
		return c.notOwnCheckout(c.here)
	}
	switch c.line.Name {
	case "branch":
		return c.refuseRename(ctx)
	case "reflog":
		return c.refuseReflogEdit(ctx)
	case "worktree":
		return c.refuseWorktreeEdit()
	case "symbolic-ref":
		if setsSymbolicRef {
			return c.requireOwn(ctx, git.Ref(operands[max(0, len(operands)-2)]))
		}
	case "push", "send-pack":
		if c.line.Name == "send-pack" || c.line.Has("--no-verify", "--no-veri", "", "") {
			return fail.NotYours.Errorf("an agent's push may not skip the pre-push hook").Hintf("run `teamctl push`")
		}
	}
	return nil
}

// requireOwn refuses any of the refs that exists and is not the agent's.
func (c *call) requireOwn(ctx context.Context, names ...git.Ref) error {
	refs, err := c.readRefs(ctx, c.here)
	if err != nil {
		return err
	}
	for _, ref := range names {
		switch {
		case ref == stashRef:
			return sharedStash()
		case isFenced(ref) && !c.isAssigned(ref) && !refs.mayChange(ref):
			return c.notOwn(ref)
		}
	}
	return nil
}

// refuseRename judges `git branch -m` and `-c`, whose new name git writes without a transaction.
func (c *call) refuseRename(ctx context.Context) error {
	moves := c.line.Has("--move", "--mo", "mM", "ut")
	names := c.line.Operands()
	if len(names) == 0 || !moves && !c.line.Has("--copy", "--cop", "cC", "ut") {
		return nil
	}
	refOf := func(name string) git.Ref {
		return git.Branch(c.git.Ask(ctx, c.line.With("check-ref-format", "--branch", name)...)).Ref() // as for @{-1}
	}
	from, to := git.Ref(c.git.Ask(ctx, c.line.With("symbolic-ref", "HEAD")...)), refOf(names[len(names)-1])
	if len(names) > 1 {
		from = refOf(names[len(names)-2])
	}
	changed := []git.Ref{to}
	if moves {
		changed = append(changed, from)
	}
	if err := c.requireOwn(ctx, changed...); err != nil {
		return err
	}
	return c.note(entry(local, to, git.Hash(c.git.Ask(ctx, c.line.With("rev-parse", "--verify", string(from))...))))
}

// refuseReflogEdit keeps the reflogs of others whole: the stash is one, and an edit can move the ref.
func (c *call) refuseReflogEdit(ctx context.Context) error {
	operands := c.line.Operands()
	edits := len(operands) > 0 && slices.Contains([]string{"expire", "delete", "drop", "write"}, operands[0])
	routine := slices.Equal(c.line.Args, []string{"expire", "--all"}) // as git gc runs it, which spares the stash
	if !edits || routine {
		return nil
	}
	if c.line.Has("--all", "--al", "", "") {
		return fail.NotYours.Errorf("the reflogs hold the user's stash, and the way back for the user's branches").
			Hintf("name your own branch in place of --all")
	}
	var refs []git.Ref
	for _, operand := range operands[1:] {
		name, _, _ := strings.Cut(operand, "@{")
		if name == "" {
			name = "HEAD"
		}
		refs = append(refs, git.Ref(c.git.Ask(ctx, c.line.With("rev-parse", "--symbolic-full-name", name)...)))
	}
	return c.requireOwn(ctx, refs...)
}
