//go:build unix

package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"teamctl/internal/testing/gittest"
)

// lab is the scratch folder and the programs of one run.
type lab struct {
	scale
	dir, seeds  string
	binary, amq string // amq is empty where it is not installed
	progress    io.Writer
}

// open builds the programs, and cuts this process and its children off from the
// user's configuration.
func (l *lab) open() {
	l.dir = must(filepath.EvalSymlinks(must(os.MkdirTemp("", "teamctl-bench-"))))
	l.seeds = must(filepath.Abs(cmp.Or(l.seeds, filepath.Join(l.dir, "seeds"))))
	built := l.folder("built")
	build := command{program: "go", args: []string{"build", "-ldflags=-s -w", "-o", built}}
	if l.release {
		build.args, build.env = append(build.args, "-trimpath"), []string{"CGO_ENABLED=0"}
	}
	build.args = append(build.args, "teamctl/bench/empty", "teamctl/bench/peak")
	if l.binary == "" {
		l.binary, build.args = filepath.Join(built, "teamctl"), append(build.args, "teamctl/cmd/teamctl")
	}
	build.run()
	l.binary = l.install(l.binary, "teamctl")
	l.install(filepath.Join(built, "empty"), "empty")
	l.install(filepath.Join(built, "peak"), "peak")
	if amq, err := exec.LookPath("amq"); err == nil {
		l.amq = l.install(amq, "amq")
	}
	check(gittest.Isolate(l.folder("home")))
	for _, entry := range []string{"PATH=" + l.program("") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"AMQ_NO_UPDATE_CHECK=1", "AM_ROOT=", "AM_ME=", "TEAMCTL_TEAM=", "TEAMCTL_AS=", "TEAMCTL_MEMBER=", "CLAUDE_PROJECT_DIR="} {
		name, value, _ := strings.Cut(entry, "=")
		check(os.Setenv(name, value))
	}
}

// install copies a program into the lab. How a file got into the page cache
// changes its start-up by a tenth or more, so all of them get there the same way.
func (l *lab) install(source, name string) string {
	check(os.MkdirAll(l.program(""), 0o777))
	check(os.WriteFile(l.program(name), must(os.ReadFile(source)), 0o777))
	return l.program(name)
}

// remove waits out the packing that teamctl may still be doing in the background.
func (l *lab) remove() {
	for tries := 0; os.RemoveAll(l.dir) != nil && tries < 50; tries++ {
		time.Sleep(100 * time.Millisecond)
	}
}

func (l *lab) logf(format string, args ...any) { fmt.Fprintf(l.progress, format+"\n", args...) }

func (l *lab) program(name string) string { return filepath.Join(l.dir, "bin", name) }

// folder makes a new scratch folder.
func (l *lab) folder(name string) string { return must(os.MkdirTemp(l.dir, name+"-")) }

func (l *lab) describeMachine() string {
	processor := ""
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if _, rest, found := strings.Cut(string(info), "model name\t: "); found {
		processor, _, _ = strings.Cut(rest, "\n")
	}
	peer := "amq is not on PATH"
	if l.amq != "" {
		peer = "amq " + command{program: l.amq, args: []string{"--version"}}.run()
	}
	return fmt.Sprintf("%s/%s, %d × %s; %s; %s; %s", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), cmp.Or(processor, "core"),
		runtime.Version(), gitIn(l.dir, "version").run(), peer)
}

// command is a process that can be run any number of times.
type command struct {
	dir, program string
	args, env    []string
	input        string
	expect       string // text that its output must hold, to show that it did the work
}

func (l *lab) teamctl(dir string, args ...string) command {
	return command{dir: dir, program: l.binary, args: args}
}

func gitIn(dir string, args ...string) command { return command{dir: dir, program: "git", args: args} }

func (c command) saying(text string) command {
	c.expect = text
	return c
}

func (c command) reading(input string) command {
	c.input = input
	return c
}

func (c command) prepare() *exec.Cmd {
	cmd := exec.Command(c.program, c.args...)
	cmd.Dir = c.dir
	cmd.Env = append(cmd.Environ(), c.env...)
	if c.input != "" {
		cmd.Stdin = strings.NewReader(c.input)
	}
	return cmd
}

// run returns the command's trimmed output.
func (c command) run() string {
	_, output := c.timed()
	return output
}

func (c command) timed() (sample, string) {
	var stdout, stderr strings.Builder
	cmd := c.prepare()
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if err == nil && !strings.Contains(stdout.String(), c.expect) {
		err = fmt.Errorf("it did not print %q", c.expect)
	}
	if err != nil {
		check(fmt.Errorf("%.200s: %w\n%s%s", cmd, err, &stdout, &stderr))
	}
	return sample{wall: wall, cpu: cpuTime(cmd)}, strings.TrimSpace(stdout.String())
}

func cpuTime(ended *exec.Cmd) time.Duration {
	return ended.ProcessState.UserTime() + ended.ProcessState.SystemTime()
}

// together runs n workers at once, and returns how long the slowest took.
func together(n int, worker func(i int)) time.Duration {
	var group errgroup.Group
	start := time.Now()
	for i := range n {
		group.Go(func() (err error) {
			defer catch(&err)
			worker(i)
			return nil
		})
	}
	check(group.Wait())
	return time.Since(start)
}
