package team

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/words"
)

// RemoteStatus is how this clone stands with the remote that holds its team.
type RemoteStatus struct {
	Name        string       `json:"name"`
	Ref         git.Ref      `json:"ref"`
	LastContact time.Time    `json:"last_contact,omitzero"`
	Problem     string       `json:"problem,omitempty"` // why the last contact failed
	Queue       []*Entry     `json:"queue"`             // what waits for the remote, oldest first
	Outcomes    []LostAnswer `json:"outcomes"`
	Undelivered []Parcel     `json:"undelivered"`
}

// LostAnswer is what became of a decision whose answer was lost.
type LostAnswer struct {
	ID      OpID           `json:"id"`
	Author  MemberName     `json:"author"`
	Subject string         `json:"subject"`
	Verdict gitbus.Verdict `json:"verdict"`
}

// Remote describes the team's remote without contacting it. It is nil for a
// team that lives in this clone alone.
func (s *Session) Remote(ctx context.Context) (*RemoteStatus, error) {
	v, err := s.readLocalAny(ctx)
	if err != nil {
		return nil, err
	}
	return s.remoteIn(v)
}

func (s *Session) remoteIn(v *view) (*RemoteStatus, error) {
	state, linked := s.Link()
	if !linked {
		return nil, nil
	}
	r := &RemoteStatus{Name: state.Name, Ref: state.Ref, LastContact: state.LastContact.UTC(), Queue: []*Entry{}, Outcomes: []LostAnswer{}, Undelivered: []Parcel{}}
	if state.Problem != nil {
		r.Problem = state.Problem.Error()
	}
	for e, err := range v.history() {
		if err != nil {
			return nil, err
		}
		if !e.Queued {
			break
		}
		r.Queue = append(r.Queue, e)
	}
	slices.Reverse(r.Queue)
	for _, o := range s.bus.Outcomes() {
		r.Outcomes = append(r.Outcomes, LostAnswer{OpID(o.Op), MemberName(o.Author), o.Subject, o.Verdict})
	}
	for _, file := range s.bus.Undelivered() {
		r.Undelivered = append(r.Undelivered, parcelOf(file))
	}
	return r, nil
}

// hiddenRef is the place for a team that is to stay out of a remote's branch list.
func (n Name) hiddenRef() git.Ref { return git.Ref("refs/teamctl/" + n) }

// SetRemote publishes the team on a git remote, which from then on holds the
// truth. In a clone that has one, any member may point it elsewhere.
func (s *Session) SetRemote(ctx context.Context, name string, ref git.Ref) (*RemoteStatus, error) {
	v, err := s.readLocalAny(ctx)
	if err != nil {
		return nil, err
	}
	state, linked := s.Link()
	if !linked {
		if err := s.requireOwnLead(v, "publish the team"); err != nil {
			return nil, err
		}
	}
	if name, err = s.chooseRemote(ctx, name); err != nil {
		return nil, err
	}
	ref = cmp.Or(ref, state.Ref, s.team.Ref())
	if err := s.checkRemoteRef(ref); err != nil {
		return nil, err
	}
	if err := s.link(ctx, name, ref); err != nil {
		return nil, err
	}
	if linked && ref != state.Ref && name == state.Name {
		s.notef("every other clone must now run `teamctl remote set %s --ref %s`; until then it follows %s", name, ref, state.Ref)
	}
	if err := s.bus.Refresh(ctx, time.Minute); err != nil {
		return nil, err
	}
	return s.Remote(ctx)
}

func (s *Session) requireOwnLead(v *view, what string) error {
	me, err := s.self(v)
	if err != nil {
		return err
	}
	return v.charter.requireLead(me, what)
}

// refusePublished refuses a new team where the last `git fetch` brought a live
// one of its name: whoever runs init there has most likely come to join.
func (s *Session) refusePublished(ctx context.Context) error {
	const tracking = "refs/remotes/"
	branch := git.Ref(strings.TrimPrefix(string(s.team.Ref()), "refs/heads"))
	tips, err := s.here.Repo().Refs(ctx, tracking+"*"+branch)
	for ref, tip := range tips {
		snap, err := s.bus.At(ctx, tip)
		if err != nil {
			continue
		}
		if v, err := s.viewOf(snap); err == nil && !v.charter.Deleted() {
			remote := strings.TrimSuffix(strings.TrimPrefix(string(ref), tracking), string(branch))
			return fail.TeamExists.Errorf("team %s already exists on %s", s.team, remote).
				Hintf("run `teamctl join %s NAME`, or choose another name; if that team has ended, run `git fetch --prune %s` first", s.team, remote)
		}
	}
	return err
}

// checkRemoteRef keeps the team off the refs that hold code.
func (s *Session) checkRemoteRef(ref git.Ref) error {
	name := string(ref)
	if !ref.Valid() || strings.Count(name, "/") < 2 || strings.HasPrefix(name, "refs/teamctl-") || strings.HasPrefix(name, "refs/tags/") ||
		strings.HasPrefix(name, "refs/heads/") && !strings.Contains(name, "teamctl") {
		return fail.BadRef.Errorf("%q cannot hold the team: give a full ref outside refs/heads and refs/tags, or a branch with teamctl in its name", safetext.Excerpt(name, 80)).
			Hintf("pass --ref %s", s.team.hiddenRef())
	}
	return nil
}

func (s *Session) link(ctx context.Context, name string, ref git.Ref) error {
	err := s.bus.SetRemote(ctx, name, ref)
	if errors.Is(err, gitbus.ErrDiverged) {
		return fail.RemoteTaken.Errorf("%s on %s holds another history than this clone's team %s", ref, name, s.team).
			Hintf("nothing was changed; %s", s.wayPastTaken(ctx, name, ref))
	}
	if errors.Is(err, gitbus.ErrUnreachable) {
		return fail.Explain(err).Hintf("nothing was changed; check `git ls-remote %s`, then run this again", name)
	}
	if errors.Is(err, gitbus.ErrRejected) && ref == s.team.Ref() {
		return fail.Explain(err).Hintf("nothing was changed; if a branch there is in the way, or branches are restricted, run `teamctl remote set %s --ref %s`", name, s.team.hiddenRef())
	}
	return err
}

// wayPastTaken says what to do about another team of this name on a remote.
func (s *Session) wayPastTaken(ctx context.Context, name string, ref git.Ref) string {
	if snap, err := s.bus.Fetched(ctx); err == nil {
		if theirs, err := s.viewOf(snap); err == nil && theirs.charter.Deleted() {
			return words.Sprintf("the team there has ended. Once its clones have synced, make room with `git push %s --delete %s` and run this again",
				name, ref)
		}
	}
	if _, linked := s.Link(); linked {
		return "pass another remote or --ref"
	}
	return words.Sprintf("pass another --ref; or, to work in the team that is there, end this one with `teamctl delete`, then run `teamctl join %s NAME`", s.team)
}

// chooseRemote checks the name of a git remote. With none it takes origin, or
// the only one.
func (s *Session) chooseRemote(ctx context.Context, name string) (string, error) {
	names, err := s.here.Repo().RemoteNames(ctx)
	if err != nil {
		return "", err
	}
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	if name = cmp.Or(name, "origin"); slices.Contains(names, name) {
		return name, nil
	}
	unknown := fail.UnknownRemote.Errorf("this repository has no git remote named %q", safetext.Excerpt(name, 80))
	if len(names) == 0 {
		return "", unknown.Hintf("run `git remote add origin URL` first, then give teamctl the name origin")
	}
	return "", unknown.Hintf("its remotes are: %s; add another with `git remote add NAME URL`", words.Join(names))
}

// UnsetRemote makes the team this clone's alone, with what was queued.
func (s *Session) UnsetRemote(ctx context.Context) error {
	v, err := s.readLocalAny(ctx)
	if err != nil {
		return err
	}
	if err := fail.First(s.requireRemote(ctx), s.requireOwnLead(v, "take the team off its remote"), s.requirePerson(v.charter, "take the team off its remote", true)); err != nil {
		return err
	}
	if far := v.charter.names(func(m *Member) bool { return active(m) && m.Clone != s.seat.Clone }); len(far) > 0 {
		s.notef("%s, in other clones, will see nothing more of this one", words.Join(far))
	}
	err = s.bus.UnsetRemote(ctx)
	for _, parcel := range s.bus.Undelivered() {
		s.notef("a queued message could not be delivered; remove %s once you no longer need it", parcel.File)
	}
	return err
}

func (s *Session) requireRemote(ctx context.Context) error {
	if _, linked := s.Link(); !linked {
		return fail.NoRemote.Errorf("team %s lives in this clone alone", s.team).Hintf("publish it with `teamctl remote set %s`", s.UsualRemote(ctx))
	}
	return nil
}

// JoinFlags is what a join must add to find the team at ref.
func (n Name) JoinFlags(ref git.Ref) string {
	if ref == n.Ref() || ref == n.hiddenRef() {
		return ""
	}
	return words.Command(" --ref %s", ref)
}

// withoutLocalPaths words an error for the team's branch, which other machines read.
func (s *Session) withoutLocalPaths(err error) string {
	home, _ := os.UserHomeDir() // without one there is none to hide
	text := err.Error()
	for _, place := range [][2]string{{s.here.GitDir, ".git"}, {s.here.CommonDir, ".git"}, {s.here.Root, "my worktree"}, {home, "~"}} {
		if dir := place[0]; filepath.Dir(dir) != dir && dir != "" {
			text = strings.NewReplacer(dir, place[1], filepath.ToSlash(dir), place[1]).Replace(text)
		}
	}
	return text
}
