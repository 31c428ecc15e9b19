//go:build unix

package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// process is a row of the system's table of live processes.
type process struct {
	identity
	parent, group int
	name          string // of its program
	owners        string // its ownersVariable; empty if it has none or cannot be read
	tag           Mark   // the mark in its resource limits, where the system has that
	command       func() string
}

// servesTheUser recognises the agents that hold keys, passwords and connections.
// Whoever needs one first starts it, and then everything else uses it too.
// Git's housekeeping also serves the whole repository, and ends by itself.
func (p process) servesTheUser() bool {
	agents := []string{"gpg-agent", "ssh-agent", "dirmngr", "keyboxd", "scdaemon", "gnome-keyring-d", "gnome-keyring-daemon"}
	command := strings.TrimSpace(p.command())
	program, _, _ := strings.Cut(command, " ")
	isGitService := strings.HasPrefix(p.name, "git") && (strings.Contains(command, "credential-cache--daemon") ||
		strings.Contains(command, "git gc --auto") || strings.Contains(command, "git maintenance run --auto"))
	isSharedConnection := program == "ssh:" && strings.Contains(command, "[mux]")
	return slices.Contains(agents, p.name) || slices.Contains(agents, filepath.Base(program)) || isGitService || isSharedConnection
}

// members picks the family out of a table. Root, unless it is zero, is one for certain.
func (f *family) members(table []process, root int) []process {
	rows := map[int]process{}
	for _, p := range table {
		rows[p.pid] = p
	}
	// lineage is a process and its ancestors. The table is not read
	// in one instant, so it may even hold a circle.
	lineage := func(p process) (line []process) {
		for found := true; found && len(line) <= len(table); p, found = rows[p.parent] {
			line = append(line, p)
		}
		return line
	}
	belongs := func(p process) bool {
		for _, ancestor := range lineage(p) {
			switch {
			case ancestor.pid == root || f.known[ancestor.identity]:
				return true
			case f.mark != 0 && ancestor.owners != "":
				return f.mark.among(ancestor.owners)
			case f.mark != 0 && ancestor.tag == f.mark, f.group != 0 && ancestor.group == f.group:
				return true
			}
		}
		return false
	}
	spared := func(p process) bool {
		return slices.ContainsFunc(lineage(p), func(a process) bool { return a.pid != root && belongs(a) && a.servesTheUser() })
	}
	return slices.DeleteFunc(slices.Clone(table), func(p process) bool { return p.pid == os.Getpid() || !belongs(p) || spared(p) })
}

// signal sends the signals to every member, and reports whether there is any.
func (f *family) signal(root int, signals ...syscall.Signal) (found bool) {
	table, err := processes()
	if err != nil && f.group != 0 {
		root = -f.group
	}
	if err != nil && root != 0 {
		for _, signal := range signals {
			_ = syscall.Kill(root, signal)
		}
		return syscall.Kill(root, 0) == nil
	}
	members := f.members(table, root)
	f.known = map[identity]bool{}
	for _, p := range members {
		f.known[p.identity] = true
		for _, signal := range signals {
			_ = syscall.Kill(p.pid, signal) // it may just have ended
		}
	}
	return len(members) > 0
}

// askToEnd is called once: many programs take a second signal as an order to quit at once.
func (f *family) askToEnd(root int) error {
	f.deadline = time.Now().Add(grace)
	if !f.signal(root, syscall.SIGTERM, syscall.SIGCONT) {
		return os.ErrProcessDone
	}
	return nil
}

// end returns when the family is gone, or cannot be killed.
func (f *family) end() {
	if f.deadline.IsZero() && f.askToEnd(0) != nil {
		return
	}
	pause := 2 * time.Millisecond
	for time.Now().Before(f.deadline) {
		if !f.signal(0) {
			return
		}
		time.Sleep(pause)
		pause = min(2*pause, 100*time.Millisecond)
	}
	// One may start another before it dies, and one that runs as another user never dies.
	for tries := 50; tries > 0 && f.signal(0, syscall.SIGKILL); tries-- {
		time.Sleep(10 * time.Millisecond)
	}
}

// start starts the command under the family's mark, and a reaper that stays until release.
func (f *family) start(cmd *exec.Cmd) (release func(), err error) {
	if err := startTagged(cmd, f.mark); err != nil {
		return nil, err
	}
	if attributes(cmd).Setpgid || attributes(cmd).Setsid {
		f.group = cmd.Process.Pid
	}
	return postReaper(f), nil
}
