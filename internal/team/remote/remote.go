package remote

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Status is how this clone stands with the remote that holds its team.
type Status struct {
	Name        string            `json:"name"`
	Ref         git.Ref           `json:"ref"`
	LastContact time.Time         `json:"last_contact,omitzero"`
	Problem     string            `json:"problem,omitempty"` // why the last contact failed
	Queue       []*state.Entry    `json:"queue"`             // what waits for the remote, oldest first
	Outcomes    []LostAnswer      `json:"outcomes"`
	Undelivered []Parcel          `json:"undelivered"`
	Refused     []Refusal         `json:"refused"`
	Lead        state.Fingerprint `json:"lead,omitempty"` // the lead's key, if the team is signed
}

// LostAnswer is what became of a decision whose answer was lost.
type LostAnswer struct {
	ID      state.OpID       `json:"id"`
	Author  state.MemberName `json:"author"`
	Subject string           `json:"subject"`
	Verdict gitbus.Verdict   `json:"verdict"`
}

// ReadStatus describes the team's remote without contacting it. It is nil for a
// team that lives in this clone alone.
func ReadStatus(ctx context.Context, s Session) (*Status, error) {
	v, err := s.ReadLocalAny(ctx)
	if err != nil {
		return nil, err
	}
	return StatusIn(s, v)
}

// StatusIn is ReadStatus for a view that the caller has read.
func StatusIn(s Session, v *state.View) (*Status, error) {
	link, linked := s.Link()
	if !linked {
		return nil, nil
	}
	r := &Status{Name: link.Name, Ref: link.Ref, LastContact: link.LastContact.UTC(), Queue: []*state.Entry{},
		Outcomes: []LostAnswer{}, Undelivered: []Parcel{}, Refused: Refusals(s), Lead: v.Charter.LeadKey()}
	if link.Problem != nil {
		r.Problem = link.Problem.Error()
	}
	for e, err := range v.History() {
		if err != nil {
			return nil, err
		}
		if !e.Queued {
			break
		}
		r.Queue = append(r.Queue, e)
	}
	slices.Reverse(r.Queue)
	for _, o := range s.Bus().Outcomes() {
		r.Outcomes = append(r.Outcomes, LostAnswer{state.OpID(o.Op), state.MemberName(o.Author), o.Subject, o.Verdict})
	}
	for _, file := range s.Bus().Undelivered() {
		r.Undelivered = append(r.Undelivered, ParcelOf(file))
	}
	return r, nil
}

// Set publishes the team on a git remote, which from then on holds the
// truth. In a clone that has one, any member may point it elsewhere. With signed
// the lead makes it a signed team.
func Set(ctx context.Context, s Session, name string, ref git.Ref, signed bool) (*Status, error) {
	v, err := s.ReadLocalAny(ctx)
	if err != nil {
		return nil, err
	}
	link, linked := s.Link()
	if !linked || signed {
		if err := requireOwnLead(s, v, "publish or sign the team"); err != nil {
			return nil, err
		}
	}
	if name, err = Choose(ctx, s, name); err != nil {
		return nil, err
	}
	ref = cmp.Or(ref, link.Ref, s.Team().Ref())
	if err := CheckRef(s, ref); err != nil {
		return nil, err
	}
	if name != link.Name {
		if err := screen(ctx, s, v, name); err != nil {
			return nil, err
		}
	}
	// A team that is to be signed is never published unsigned.
	if signed && !linked {
		err = sign(ctx, s)
	}
	if err == nil {
		err = Link(ctx, s, name, ref)
	}
	if err == nil && signed && linked {
		err = sign(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	if linked && ref != link.Ref && name == link.Name {
		s.Notef("every other clone must now run `teamctl remote set %s --ref %s`; until then it follows %s", name, ref, link.Ref)
	}
	if _, isBranch := ref.Branch(); isBranch && (!linked || ref != link.Ref || name != link.Name) {
		s.Notef("the team is a branch there, and every message pushes to it, which may start CI, webhooks and deployments. "+
			"Exclude it from those, or before others join run `teamctl remote set %s --ref %s` and `git push %[1]s --delete %[3]s`",
			name, s.Team().HiddenRef(), ref)
	}
	if err := s.Bus().Refresh(ctx, time.Minute); err != nil {
		return nil, err
	}
	return ReadStatus(ctx, s)
}

// screen refuses to give a remote what was never meant for it.
func screen(ctx context.Context, s Session, v *state.View, name string) error {
	if _, linked := s.Link(); !linked {
		if err := refuseEarlierTeams(v); err != nil {
			return err
		}
	}
	repo := s.Here().Repo()
	pins, err := repo.Refs(ctx, s.Team().Pins())
	if err != nil {
		return err
	}
	base, err := repo.Resolve(ctx, string(v.Charter.Base.Ref()))
	if err != nil {
		return err
	}
	s.FetchBase(ctx, v.Charter.Base, name)
	pinned := slices.Collect(maps.Values(pins))
	if err := s.RequirePushed(ctx, v, name, state.NonEmpty(append(pinned, base)...)...); err != nil {
		return err
	}
	return s.AskPrePushHook(ctx, name, pinned...)
}

// refuseEarlierTeams refuses a branch that continues a deleted team's, as those of formats 1 and 2 may.
func refuseEarlierTeams(v *state.View) error {
	for e, err := range v.History() {
		if err != nil {
			return err
		}
		if e.Event == state.EventDelete && !v.Charter.Deleted() {
			return fail.TeamExists.Errorf("the branch of team %s also holds a deleted team of that name, whose mail would be published",
				v.Charter.Name).
				Hintf("finish this team in this clone; one that `teamctl init` starts after it has a history of its own")
		}
	}
	return nil
}

func requireOwnLead(s Session, v *state.View, what string) error {
	me, err := s.Self(v)
	if err != nil {
		return err
	}
	return v.Charter.RequireLead(me, what)
}

// RefusePublished refuses a new team where the last `git fetch` brought a live
// one of its name: whoever runs init there has most likely come to join.
func RefusePublished(ctx context.Context, s Session) error {
	const tracking = "refs/remotes/"
	branch := git.Ref(strings.TrimPrefix(string(s.Team().Ref()), "refs/heads"))
	tips, err := s.Here().Repo().Refs(ctx, tracking+"*"+branch)
	for ref, tip := range tips {
		snap, err := s.Bus().At(ctx, tip)
		if err != nil {
			continue
		}
		v, _ := s.ViewOf(snap) // one that cannot be read is no reason to refuse
		if v == nil || v.Charter.Deleted() {
			continue
		}
		// This clone may have seen it end since that fetch.
		if ended, _ := s.Here().Repo().Resolve(ctx, string(v.Charter.LastingName().Ref())); ended == "" {
			remote := strings.TrimSuffix(strings.TrimPrefix(string(ref), tracking), string(branch))
			return fail.TeamExists.Errorf("team %s already exists on %s", s.Team(), remote).
				Hintf("run `teamctl join %s NAME`, or choose another name; if that team has ended, run `git fetch --prune %s` first", s.Team(), remote)
		}
	}
	return err
}

// CheckRef keeps the team off the refs that hold code.
func CheckRef(s Session, ref git.Ref) error {
	name := string(ref)
	if !ref.Valid() || strings.Count(name, "/") < 2 || strings.HasPrefix(name, "refs/teamctl-") || strings.HasPrefix(name, "refs/tags/") ||
		strings.HasPrefix(name, "refs/heads/") && !strings.Contains(name, "teamctl") {
		return fail.BadRef.Errorf("%q cannot hold the team: give a full ref outside refs/heads and refs/tags, or a branch with teamctl in its name", safetext.Excerpt(name, 80)).
			Hintf("pass --ref %s", s.Team().HiddenRef())
	}
	return nil
}

// Link makes a ref on a git remote the team's truth.
func Link(ctx context.Context, s Session, name string, ref git.Ref) error {
	err := s.Bus().SetRemote(ctx, name, ref)
	if errors.Is(err, gitbus.ErrDiverged) {
		return fail.RemoteTaken.Errorf("%s on %s holds another history than this clone's team %s", ref, name, s.Team()).
			Hintf("nothing was changed; %s", wayPastTaken(ctx, s, name, ref))
	}
	if errors.Is(err, gitbus.ErrUnreachable) {
		return fail.Explain(err).Hintf("nothing was changed; check `git ls-remote %s`, then run this again", name)
	}
	if errors.Is(err, gitbus.ErrRejected) && !errors.Is(err, gitbus.ErrSignIn) && ref == s.Team().Ref() {
		return fail.Explain(err).Hintf("nothing was changed; if a branch there is in the way, or branches are restricted, run `teamctl remote set %s --ref %s`", name, s.Team().HiddenRef())
	}
	return err
}

// wayPastTaken says what to do about another team of this name on a remote.
func wayPastTaken(ctx context.Context, s Session, name string, ref git.Ref) string {
	if snap, err := s.Bus().Fetched(ctx); err == nil {
		if theirs, err := s.ViewOf(snap); err == nil && theirs.Charter.Deleted() {
			return words.Sprintf("the team there has ended. Once its clones have synced, make room with `git push %s --delete %s` and run this again",
				name, ref)
		}
	}
	if _, linked := s.Link(); linked {
		return "pass another remote or --ref"
	}
	return words.Sprintf("pass another --ref; or, to work in the team that is there, end this one with `teamctl delete`, then run `teamctl join %s NAME`", s.Team())
}

// Choose checks the name of a git remote. With none it takes origin, or
// the only one.
func Choose(ctx context.Context, s Session, name string) (string, error) {
	return ChooseIn(ctx, s.Here(), name)
}

// ChooseIn is Choose where there is no team yet.
func ChooseIn(ctx context.Context, here git.Checkout, name string) (string, error) {
	names, err := here.Repo().RemoteNames(ctx)
	if err != nil {
		return "", err
	}
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	name = cmp.Or(name, "origin")
	if slices.Contains(names, name) {
		return name, nil
	}
	unknown := fail.UnknownRemote.Errorf("this repository has no git remote named %q", safetext.Excerpt(name, 80))
	if len(names) == 0 {
		return "", unknown.Hintf("run `git remote add origin URL` first, then give teamctl the name origin")
	}
	return "", unknown.Hintf("its remotes are: %s; add another with `git remote add NAME URL`", words.Join(names))
}

// Unset makes the team this clone's alone, with what was queued.
func Unset(ctx context.Context, s Session) error {
	v, err := s.ReadLocalAny(ctx)
	if err != nil {
		return err
	}
	if err := fail.First(Require(ctx, s), requireOwnLead(s, v, "take the team off its remote"),
		s.RequirePerson(v.Charter, "take the team off its remote", true)); err != nil {
		return err
	}
	if far := v.Charter.Names(func(m *state.Member) bool { return state.IsActive(m) && m.Clone != s.Seat().Clone }); len(far) > 0 {
		s.Notef("%s, in other clones, will see nothing more of this one", words.Join(far))
	}
	err = s.Bus().UnsetRemote(ctx)
	for _, parcel := range s.Bus().Undelivered() {
		s.Notef("a queued message could not be delivered; remove %s once you no longer need it", parcel.File)
	}
	for _, r := range Refusals(s) {
		s.Notef("%s stays undelivered; `teamctl remote drop %s` drops it and keeps its text", r, r.ID)
	}
	return err
}

// Require refuses a team that lives in this clone alone.
func Require(ctx context.Context, s Session) error {
	if _, linked := s.Link(); !linked {
		return fail.NoRemote.Errorf("team %s lives in this clone alone", s.Team()).
			Hintf("publish it with `teamctl remote set %s`", s.UsualRemote(ctx))
	}
	return nil
}

// Parcel is a queued message that could be neither delivered nor returned to an
// inbox, because the team or its sender is gone. It stays in its file until
// someone removes that.
type Parcel struct {
	File    string         `json:"file"`
	Message *state.Message `json:"message"` // nil if the file cannot be read
}

// ParcelOf reads the message in an undelivered file.
func ParcelOf(undelivered gitbus.Undelivered) Parcel {
	op, err := team.ParsePosted(undelivered.Payload)
	if err != nil || op.Send == nil {
		return Parcel{File: undelivered.File}
	}
	return Parcel{undelivered.File, &op.Send.Message}
}
