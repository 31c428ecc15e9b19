package clone

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
)

// MostOpenPermissions keeps one member from burying the user in requests.
const MostOpenPermissions = 10

// permissionPath is where a permission stands while it is open, or afterwards.
func permissionPath(s Session, id state.RequestID, open bool) string {
	folder := "closed"
	if open {
		folder = "open"
	}
	return filepath.Join(s.StateDir(), "permissions", string(s.ID()), folder, string(id))
}

// Permission returns a permission of this clone. The closed file wins, because
// it is written before the open one is removed.
func Permission(s Session, text string) (*state.Request, error) {
	id := state.RequestID(state.FoldName(text))
	for _, open := range []bool{false, true, false} { // it may close between two looks
		path := permissionPath(s, id, open)
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		r, err := state.Decode[state.Request](path, data)
		return r, err
	}
	return nil, fail.UnknownRequest.Errorf("there is no request %q on this machine", safetext.Excerpt(text, 60)).
		Hintf("a command or a search is answered where its worker runs; `teamctl status` there lists the open ones")
}

// PermissionFiles lists the files of the open permissions, or of the closed ones.
func PermissionFiles(s Session, open bool) ([]fs.DirEntry, error) {
	files, err := os.ReadDir(permissionPath(s, "", open))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(files, func(file fs.DirEntry) bool { return !state.IsPermission(file.Name()) }), err
}

// OpenPermissions lists those of active members that await the user, oldest first.
func OpenPermissions(s Session, c *state.Charter) ([]*state.Request, error) {
	files, err := PermissionFiles(s, true)
	var open []*state.Request
	for _, file := range files {
		r, err := Permission(s, file.Name())
		if err != nil {
			return nil, err
		}
		if m := c.Members[r.From]; r.Status == state.Unanswered && m != nil && state.IsActive(m) {
			open = append(open, r)
		}
	}
	slices.SortFunc(open, func(a, b *state.Request) int { return a.ID.Compare(b.ID) })
	return open, err
}

// StorePermission writes a permission where its status says that it belongs.
func StorePermission(s Session, r *state.Request) error {
	data, err := state.Encode(r)
	if err == nil {
		err = WriteFile(permissionPath(s, r.ID, r.Status == state.Unanswered), data)
	}
	if err != nil || r.Status == state.Unanswered {
		return err
	}
	return os.Remove(permissionPath(s, r.ID, true))
}
