// Package proc runs commands so that nothing they start outlives them, which
// each system does in its own way. It knows nothing of what they are for.
package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// grace is how long a process may take to clean up after it was asked to end.
const grace = 3 * time.Second

// Run is WatchAttached in a process group of its own, which the terminal's
// Ctrl-C does not reach.
func Run(cmd *exec.Cmd) error { return Watch(cmd, func(int) {}) }

// Watch is Run for a caller that needs the ID of the process.
func Watch(cmd *exec.Cmd, started func(pid int)) error {
	ownGroup(cmd)
	return WatchAttached(cmd, started)
}

// WatchAttached runs cmd, which must come from exec.CommandContext, where it can
// use this process's terminal. When it exits or is cancelled, or this process is
// killed, all that it started is asked to end, and killed a moment later.
func WatchAttached(cmd *exec.Cmd, started func(pid int)) error {
	mark := newMark()
	setOwners(cmd, mark.under(os.Getenv(ownersVariable)))
	return supervise(cmd, &family{mark: mark}, started)
}

// Keep is WatchAttached for a command that may leave servers behind. If it
// succeeds they run on, whatever becomes of this process, until EndKept.
func Keep(cmd *exec.Cmd, mark Mark) error {
	setOwners(cmd, mark.String())
	return supervise(cmd, &family{mark: mark, kept: true}, func(int) {})
}

func supervise(cmd *exec.Cmd, f *family, started func(pid int)) error {
	Locate(cmd)
	cmd.Cancel = func() error { return f.askToEnd(cmd.Process.Pid) }
	cmd.WaitDelay = grace
	drain, err := relayOutput(cmd)
	if err != nil {
		return err
	}
	release, err := f.start(cmd)
	if err != nil {
		_ = drain() // there is nothing to copy
		return err
	}
	started(cmd.Process.Pid)
	err = cmd.Wait()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil // it succeeded, and left a child that holds its input open
	}
	if err != nil || !f.kept {
		f.end()
	}
	release()
	if failure := drain(); err == nil {
		return failure
	}
	return err
}

// relayOutput copies what cmd prints through pipes of ours. With its own,
// cmd.Wait would wait for every child that has inherited them. The function
// returned waits for the rest of the output.
func relayOutput(cmd *exec.Cmd) (drain func() error, err error) {
	var (
		copying          sync.WaitGroup
		readers, writers []*os.File
		failures         [2]error
	)
	drain = func() error {
		closeAll(writers)
		giveUp := time.AfterFunc(grace, func() { closeAll(readers) }) // on a process that was spared
		defer giveUp.Stop()
		copying.Wait()
		return errors.Join(failures[:]...)
	}
	shared := sameWriter(cmd.Stdout, cmd.Stderr)
	for i, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		target := *stream
		if _, direct := target.(*os.File); direct || target == nil {
			continue
		}
		r, w, err := os.Pipe()
		if err != nil {
			return nil, errors.Join(err, drain())
		}
		readers, writers = append(readers, r), append(writers, w)
		*stream = w
		if shared {
			cmd.Stderr = w
		}
		copying.Go(func() {
			defer r.Close()
			if _, err := io.Copy(target, r); !errors.Is(err, os.ErrClosed) {
				failures[i] = err
			}
		})
	}
	return drain, nil
}

// sameWriter is a == b, which panics for a writer that is a function.
func sameWriter(a, b io.Writer) bool {
	defer func() { _ = recover() }()
	return a == b
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // it may be closed already
	}
}

// EndKept ends what Keep has left running under a mark.
func EndKept(mark Mark) { (&family{mark: mark}).end() }

// EndOrphan ends a process whose parent has died, with its descendants and the
// group that it may lead. They get a moment to clean up.
func EndOrphan(pid int) {
	f := &family{group: pid}
	_ = f.askToEnd(pid) // it may be gone already
	f.end()
}

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	return cmd.SysProcAttr
}
