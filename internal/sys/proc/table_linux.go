package proc

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// tagLimit holds a mark where the environment does not: `env -i` empties that,
// and servers such as nginx and Redis write their titles over it. Every child
// inherits this limit, and Linux has not enforced it since 2.4.25.
const tagLimit = unix.RLIMIT_LOCKS

func startTagged(cmd *exec.Cmd, mark Mark) error {
	attributes(cmd).Pdeathsig = syscall.SIGTERM
	if cmd.Args[0] == "sh" && len(cmd.ExtraFiles) == 0 {
		// A shell is quick enough to start a child before it has the tag, so it waits for a pipe to close.
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		defer closeAll([]*os.File{r, w})
		cmd.ExtraFiles = []*os.File{r}
		cmd.Args = slices.Concat([]string{"sh", "-c", `read -r _ <&3; exec "$0" "$@" 3<&-`}, cmd.Args)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	// Where this is refused, the environment still has the mark.
	_ = unix.Prlimit(cmd.Process.Pid, tagLimit, &unix.Rlimit{Cur: uint64(mark), Max: unix.RLIM_INFINITY}, nil)
	return nil
}

func processes() ([]process, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var table []process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, lives := readProcess(pid); lives {
				table = append(table, p)
			}
		}
	}
	if len(table) == 0 {
		return nil, os.ErrNotExist // /proc is not mounted
	}
	return table, nil
}

// readProcess follows proc_pid_stat(5). What cannot be read, of a process that
// has ended or is another user's, stays empty.
func readProcess(pid int) (p process, lives bool) {
	read := func(file string) []byte {
		data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + file)
		return data
	}
	stat := string(read("stat"))
	opening, closing := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	const state, parent, group, threads, began = 0, 1, 2, 17, 19 // counted from the name
	fields := strings.Fields(stat[closing+1:])
	if opening < 0 || len(fields) <= began || fields[state] == "Z" && fields[threads] == "1" {
		return process{}, false
	}
	p = process{identity: identity{pid, fields[began]}, name: stat[opening+1 : closing]}
	p.parent, _ = strconv.Atoi(fields[parent])
	p.group, _ = strconv.Atoi(fields[group])
	p.command = func() string { return strings.ReplaceAll(string(read("cmdline")), "\x00", " ") }
	var limit unix.Rlimit
	if unix.Prlimit(pid, tagLimit, nil, &limit) == nil {
		p.tag = Mark(limit.Cur)
	}
	for entry := range bytes.SplitSeq(read("environ"), []byte{0}) {
		if owners, found := bytes.CutPrefix(entry, []byte(ownersVariable+"=")); found {
			p.owners = string(owners)
		}
	}
	return p, true
}
