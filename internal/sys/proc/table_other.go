//go:build unix && !linux

package proc

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// startTagged only starts the command: no other system shows a process's limits.
func startTagged(cmd *exec.Cmd, _ Mark) error { return cmd.Start() }

// processes asks macOS's ps, whose -E appends the environment to the command.
func processes() ([]process, error) {
	ps := exec.Command("ps", "-A", "-E", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "stat=", "-o", "command=")
	Disown(ps)
	out, err := ps.Output()
	if err != nil {
		return nil, fmt.Errorf("listing processes: %w", err)
	}
	var table []process
	for line := range strings.Lines(string(out)) {
		var p process
		var state, program string
		if _, err := fmt.Sscan(line, &p.pid, &p.parent, &p.group, &state, &program); err != nil || state[0] == 'Z' {
			continue
		}
		words := strings.Fields(line)[4:]
		p.name = filepath.Base(program)
		p.command = func() string { return strings.Join(words, " ") }
		for _, word := range words {
			if owners, found := strings.CutPrefix(word, ownersVariable+"="); found {
				p.owners = owners
			}
		}
		table = append(table, p)
	}
	return table, nil
}
