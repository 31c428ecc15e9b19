package gitbus

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Watch returns a channel that receives when the files may have changed since
// the call. Changes that come close together give one signal. It sleeps on the
// operating system's file events and takes no lock; with a remote it also polls
// that, less often while nothing happens. The channel is closed when ctx ends.
func (b *Bus) Watch(ctx context.Context) (<-chan struct{}, error) {
	b.unattended.Store(true)
	var events <-chan fsnotify.Event
	var failures <-chan error
	var tick <-chan time.Time
	// A user may have only so many watchers. Without one, look a few times a second.
	watcher, err := fsnotify.NewWatcher()
	arm := func() {
		if watcher == nil || !b.arm(watcher) {
			tick = time.After(200 * time.Millisecond)
		}
	}
	if err == nil {
		events, failures = watcher.Events, watcher.Errors
	}
	arm()
	seen, err := b.version(ctx)
	stop := func() {
		if watcher != nil {
			watcher.Close()
		}
	}
	if err != nil {
		stop()
		return nil, err
	}
	changed, activity := make(chan struct{}, 1), make(chan struct{}, 1)
	var polling sync.WaitGroup
	go func() {
		defer close(changed)
		defer polling.Wait()
		defer stop()
		polls := false
		for {
			if _, linked, _ := b.readLink(); linked && !polls {
				polls = true
				polling.Go(func() { b.poll(ctx, activity) })
			}
			select {
			case <-ctx.Done():
				return
			case <-events:
			case <-failures: // events were dropped
			case <-tick:
			}
			arm()
			if now, err := b.version(ctx); err != nil || now != seen {
				seen = now
				signal(changed)
				signal(activity)
			}
		}
	}()
	return changed, nil
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// arm watches the folders in which a change shows, or while one is missing the
// nearest above it: git removes a ref's folder when it packs the ref.
func (b *Bus) arm(events *fsnotify.Watcher) bool {
	w := folderWatcher{events: events}
	if runtime.GOOS != "linux" && runtime.GOOS != "windows" {
		w.mostFiles = 64
	}
	return errors.Join(
		w.watchIfThere(filepath.Join(b.opts.GitDir, "reftable")), // most repositories have none
		w.watchIfThere(b.stateFile(outboxDir)),                   // its making shows in StateDir
		w.watchNearest(b.opts.StateDir), w.watchNearest(filepath.Dir(b.layout.RefFile())),
	) == nil
}

// folderWatcher keeps a watcher from using up descriptors: on macOS and the BSDs
// it opens every file of a folder, and an outbox may hold thousands.
type folderWatcher struct {
	events    *fsnotify.Watcher
	mostFiles int // in a folder that is watched; zero for any number
}

var errCrowded = errors.New("too many files to watch")

func (w folderWatcher) watch(dir string) error {
	if w.mostFiles > 0 && holdsMore(dir, w.mostFiles) {
		_ = w.events.Remove(dir) // it may not have been watched
		return errCrowded
	}
	return w.events.Add(dir)
}

func holdsMore(dir string, than int) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(than + 1) // an empty folder ends at once
	return len(names) > than
}

func (w folderWatcher) watchIfThere(dir string) error {
	if err := w.watch(dir); !absent(err) {
		return err
	}
	return nil
}

func (w folderWatcher) watchNearest(dir string) error {
	err := w.watch(dir)
	if parent := filepath.Dir(dir); absent(err) && parent != dir {
		err = errors.Join(w.watchNearest(parent), w.watchIfThere(dir)) // it may have been made meanwhile
	}
	return err
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

// version differs whenever a Snapshot would.
func (b *Bus) version(ctx context.Context) (string, error) {
	queued, err := b.list(outboxDir)
	if err != nil {
		return "", err
	}
	tip, err := b.tip(ctx)
	return strings.Join(append(queued, string(tip)), " "), err
}
