package merge

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/fsnotify/fsnotify"

	"teamctl/internal/git"
	"teamctl/internal/team/clone"
)

// fileWatch signals when a branch or the clone's settings may have changed.
type fileWatch struct {
	changed chan struct{}
	events  *fsnotify.Watcher // nil where the system has none left
	folders []string
}

func watchFiles(s Session, names ...git.Branch) *fileWatch {
	common := s.Here().CommonDir
	f := &fileWatch{changed: make(chan struct{}, 1)}
	f.folders = []string{filepath.Dir(clone.LocalPath(s.Here())), filepath.Join(common, "reftable")}
	link, _ := s.Link()
	for _, name := range names {
		for _, ref := range []string{string(name.Ref()), "refs/remotes/" + cmp.Or(link.Name, "origin") + "/" + string(name)} {
			for dir := filepath.Dir(ref); dir != "."; dir = filepath.Dir(dir) {
				f.folders = append(f.folders, filepath.Join(common, dir))
			}
		}
	}
	f.events, _ = fsnotify.NewWatcher()
	if f.events != nil {
		go f.forward()
	}
	return f
}

func (f *fileWatch) forward() {
	for open := true; open; {
		var event fsnotify.Event
		select {
		case event, open = <-f.events.Events:
		case _, open = <-f.events.Errors: // events were dropped
		}
		if strings.HasSuffix(event.Name, ".lock") {
			continue
		}
		select {
		case f.changed <- struct{}{}:
		default:
		}
	}
}

// arm watches those of the folders that exist, for git makes and removes them.
// It reports whether it watches any.
func (f *fileWatch) arm() (armed bool) {
	for _, folder := range f.folders {
		armed = f.events != nil && f.events.Add(folder) == nil || armed
	}
	return armed
}

func (f *fileWatch) close() {
	if f.events != nil {
		_ = f.events.Close()
	}
}
