package checkout

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/words/stray"
)

// PathsIn turns absolute paths into those of the checkout's files.
func PathsIn(ctx context.Context, s Session, files []string) (paths []string, err error) {
	for _, file := range files {
		path, inside := s.Here().Relative(file)
		if !inside {
			return nil, fail.OutsideCheckout.Errorf("%s is outside this checkout, %s", file, s.Here().Root).
				Hintf("give a path inside it, or pass -C for the checkout that holds it")
		}
		if _, err := os.Lstat(file); err != nil {
			path = stray.Read(path) // it may be spelled as teamctl shows it
		}
		var within []string
		if info, err := os.Lstat(filepath.Join(s.Here().Root, path)); err == nil && info.IsDir() {
			if within, err = s.Here().Repo().FilesUnder(ctx, path); err != nil {
				return nil, err
			}
		}
		if len(within) == 0 {
			within = []string{path}
		}
		paths = append(paths, within...)
	}
	return paths, nil
}

// StrandedAt finds a seat's worktree where a move has cut it off from the
// repository, or returns "".
func StrandedAt(s Session, seat *clone.Seat) string {
	if seat == nil || s.Seat() == nil || seat.Checkout.GitDir == seat.Checkout.CommonDir {
		return ""
	}
	places := []string{seat.Checkout.Root}
	if !seat.Present() {
		if beside, err := filepath.Rel(s.Seat().Root, seat.Checkout.Root); err == nil {
			places = append(places, filepath.Join(s.Here().Root, beside))
		}
		if usual, err := DefaultPath(s, seat.Member); err == nil {
			places = append(places, usual)
		}
	}
	if at := slices.IndexFunc(places, seat.Checkout.StrandedAt); at >= 0 {
		return places[at]
	}
	return ""
}

// PlaceFile holds a copy of a member's seat, which outlasts `git worktree prune`.
func PlaceFile(s Session, name state.MemberName) string {
	return filepath.Join(clone.StateDir(s.Here(), s.Team()), "places", string(name))
}

// LastSeat returns that copy, also after the worktree has gone, or nil.
func LastSeat(s Session, name state.MemberName) *clone.Seat {
	last := &clone.Seat{Team: s.Team()}
	if _, err := toml.DecodeFile(PlaceFile(s, name), last); err != nil {
		return nil
	}
	return last
}

// PrunedSeat finds the worktree of a member without a seat, if it is still
// there and only git has forgotten it.
func PrunedSeat(s Session, name state.MemberName) *clone.Seat {
	if last := LastSeat(s, name); last != nil && last.TeamID == s.ID() && s.Here().Forgot(last.Root) {
		return last
	}
	if usual, err := DefaultPath(s, name); err == nil && s.Here().Forgot(usual) {
		return &clone.Seat{Team: s.Team(), TeamID: s.ID(), Member: name, Root: usual, Created: true}
	}
	return nil
}

// DefaultPath is where a member's worktree goes unless it is given a place.
func DefaultPath(s Site, name state.MemberName) (string, error) {
	local, err := s.Local()
	if err != nil {
		return "", err
	}
	dir := s.Here().Repo().Dir()
	if custom := local.Worktree.Dir; filepath.IsAbs(custom) {
		return filepath.Join(custom, string(s.Team()), string(name)), nil
	} else if custom != "" {
		return filepath.Join(dir, custom, string(s.Team()), string(name)), nil
	}
	return filepath.Join(UsualFolder(s.Here(), s.Team()), string(name)), nil
}

// UsualFolder holds a team's worktrees unless worktree.dir is set. It is beside the
// repository, and beside the superproject of a submodule, so that they show in
// nobody's `git status`.
func UsualFolder(here git.Checkout, team state.Name) string {
	dir := here.Repo().Dir()
	label := strings.TrimSuffix(filepath.Base(dir), ".git")
	for {
		outer, _ := git.Discover(filepath.Dir(dir)) // usually there is none
		if outer.Root == "" || !strings.HasPrefix(here.CommonDir, outer.CommonDir+string(filepath.Separator)) {
			break
		}
		dir, label = outer.Root, filepath.Base(outer.Root)+"-"+label
	}
	return filepath.Join(filepath.Dir(dir), label+"."+string(team))
}
