package state

import (
	"path"
	"slices"
)

// Footprint is the files that some work changes, and the folders that they lie in.
type Footprint struct{ files, folders map[string]bool }

// FootprintOf makes the footprint of changes to the files.
func FootprintOf(files []string) Footprint {
	f := Footprint{files: map[string]bool{}, folders: map[string]bool{}}
	for _, file := range files {
		f.files[file] = true
		for dir := path.Dir(file); dir != "." && dir != "/"; dir = path.Dir(dir) {
			f.folders[dir] = true
		}
	}
	return f
}

// Meets reports whether a change to file could conflict with the work: both
// change it, or one has a file where the other has a folder.
func (f Footprint) Meets(file string) bool {
	for at := file; at != "." && at != "/"; at = path.Dir(at) {
		if f.files[at] {
			return true
		}
	}
	return f.folders[file]
}

// Rivalry is the unlanded work of others that meets some work's footprint, as
// one view had it.
type Rivalry struct {
	Live     []*Handover // the work must merge with these
	SentBack []*Handover // their follow-ups, or the next holders of their tasks, must merge with the work

	footprint Footprint
	last      HandoverID // the newest handover that was known
}

// RivalsAmong finds the handovers that meet a footprint.
func (v *View) RivalsAmong(work []*Handover, footprint Footprint) (*Rivalry, error) {
	open, err := Tasks.OpenNumbers(v)
	if err != nil {
		return nil, err
	}
	r := &Rivalry{footprint: footprint}
	for _, h := range work {
		switch {
		case !slices.ContainsFunc(h.Files, footprint.Meets):
		case h.LandedIn == "" && slices.ContainsFunc(h.FollowUps, func(id TaskID) bool { return slices.Contains(open, id) }),
			// Whoever had to merge work that was given up would get its faults too.
			h.LandedIn == "" && slices.Contains(open, h.Task) && slices.Contains([]Event{EventRelease, EventAssign, EventShutdownApprove}, h.Cause):
			r.SentBack = append(r.SentBack, h)
		default:
			r.Live = append(r.Live, h)
		}
	}
	r.last, err = Handovers.last(v)
	return r, err
}

// Outdated reports whether a later view has a live rival that r lacks, landed or
// not. Checked in the operation that finishes the work, it lets only one of two
// racing rivals through.
func (r *Rivalry) Outdated(v *View) (bool, error) {
	last, err := Handovers.last(v)
	if err != nil {
		return false, err
	}
	var ids []HandoverID
	for _, h := range r.SentBack {
		ids = append(ids, h.ID)
	}
	for id := r.last + 1; id <= last; id++ {
		ids = append(ids, id)
	}
	work, err := Collect(Handovers.Each(v, ids))
	if err != nil || len(work) == 0 {
		return false, err
	}
	now, err := v.RivalsAmong(work, r.footprint)
	return err == nil && len(now.Live) > 0, err
}

// Continues reports whether the handover is part of a task, or is mended by it.
func (h *Handover) Continues(task TaskID) bool {
	return task != 0 && (h.Task == task || slices.Contains(h.FollowUps, task))
}
