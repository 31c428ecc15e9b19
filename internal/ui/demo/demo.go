// Package demo plays a team's whole cycle in a scratch repository. It drives
// the real commands as separate processes and knows none of the team's rules.
package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/git"
)

// Step is one command of the demo, with what came of it.
type Step struct {
	Scene    string   `json:"scene,omitempty"` // set on the first step of a scene
	Member   string   `json:"member"`
	Command  []string `json:"command"`
	Output   string   `json:"output"`
	ExitCode int      `json:"exit_code"`
}

// stage is the scratch repository. After a step goes wrong it does nothing more.
type stage struct {
	ctx    context.Context
	dir    string
	binary string
	title  string
	show   func(Step)
	err    error
}

// Run plays the demo in dir with the teamctl at binary, showing each step as it
// ends. It returns the repository, which it leaves to be explored.
func Run(ctx context.Context, binary, dir string, show func(Step)) (repository string, err error) {
	s := &stage{ctx: ctx, dir: dir, binary: binary, show: show}
	s.playByHand()
	s.playRun()
	return s.checkout(lead), s.err
}

func (s *stage) checkout(member string) string {
	if member == lead {
		return filepath.Join(s.dir, "shop")
	}
	return filepath.Join(s.dir, "shop."+teamName, member)
}

func (s *stage) scene(title string) { s.title = title }

// run runs a command as a member; it must succeed.
func (s *stage) run(member string, command ...string) { s.expect(true, member, command) }

// refused runs a command that must be refused.
func (s *stage) refused(member string, command ...string) { s.expect(false, member, command) }

func (s *stage) expect(success bool, member string, command []string) {
	if s.err != nil {
		return
	}
	program := command[0]
	if program == "teamctl" {
		program = s.binary
	}
	cmd := exec.CommandContext(s.ctx, program, command[1:]...)
	cmd.Dir, cmd.Env = s.checkout(member), append(environment(member), "TEAMCTL="+s.binary)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); s.ctx.Err() != nil || err != nil && !exited {
		s.err = errors.Join(s.ctx.Err(), err)
		return
	}
	s.show(Step{Scene: s.title, Member: member, Command: command, Output: string(out), ExitCode: cmd.ProcessState.ExitCode()})
	s.title = ""
	if (err == nil) != success {
		s.err = fmt.Errorf("the demo's step %q exited %d: %s", strings.Join(command, " "), cmd.ProcessState.ExitCode(), out)
	}
}

// environment keeps the user's own team, identity, hooks and signing key out of the demo.
func environment(member string) []string {
	env := slices.DeleteFunc(git.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "TEAMCTL_") })
	return append(env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME="+member, "GIT_AUTHOR_EMAIL="+member+"@example.invalid",
		"GIT_COMMITTER_NAME="+member, "GIT_COMMITTER_EMAIL="+member+"@example.invalid")
}

func (s *stage) write(member, name, content string) {
	if s.err != nil {
		return
	}
	path := filepath.Join(s.checkout(member), name)
	s.err = os.MkdirAll(filepath.Dir(path), 0o777)
	if s.err == nil {
		s.err = os.WriteFile(path, []byte(content), 0o666)
	}
}
