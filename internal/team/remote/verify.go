package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/notary"
	"teamctl/internal/team/state"
)

// Gate checks a team's history in a repository that need be no member's clone:
// a server's, or a checkout in CI. It writes nothing.
type Gate struct {
	Dir  string
	Lead state.Fingerprint // if set, only a team that this key leads will pass
	Refs []git.Ref         // those that hold a team, beside the usual ones
}

// Verified is a history that has passed.
type Verified struct {
	Ref    git.Ref           `json:"ref,omitempty"`
	Commit git.Hash          `json:"commit"` // empty for a ref that is deleted
	Lead   state.Fingerprint `json:"lead"`   // empty for a team that is not signed
}

func (g Gate) open() (git.Repo, *gitbus.Bus, error) {
	here, err := git.Discover(g.Dir)
	if err != nil {
		return git.Repo{}, nil, err
	}
	bus, err := gitbus.Open(gitbus.Options{GitDir: here.CommonDir, Ref: "refs/teamctl/none",
		StateDir: filepath.Join(here.CommonDir, "teamctl")})
	return here.Repo(), bus, err
}

// Range checks the history of a revision, or with OLD..NEW what follows a
// trusted one. A team that is not signed fails.
func (g Gate) Range(ctx context.Context, revisions string) (*Verified, error) {
	repo, bus, err := g.open()
	if err != nil {
		return nil, err
	}
	defer bus.Close()
	from, to, isRange := strings.Cut(revisions, "..")
	if !isRange {
		from, to = "0", from
	}
	var ends [2]git.Hash
	for i, rev := range []string{from, to} {
		if i == 0 && isNull(rev) {
			continue
		}
		if ends[i], err = repo.Resolve(ctx, rev); ends[i] == "" {
			return nil, fail.First(err, fail.BadRange.Errorf("%q names no commit here", safetext.Excerpt(rev, 80)).
				Hintf("fetch the team's branch with its history, and name it as in `teamctl remote verify origin/teamctl/TEAM`"))
		}
	}
	lead, err := (&notary.Notary{Bus: bus}).VerifyPush(ctx, ends[0], ends[1], g.Lead)
	if err == nil && lead == "" {
		err = fail.NotSigned.Errorf("%q holds no signed team", safetext.Excerpt(to, 80)).
			Hintf("name the team's branch; its lead signs it with `teamctl remote set REMOTE --signed`")
	}
	return &Verified{Commit: ends[1], Lead: lead},
		explainGate(err, "", "have a member run `teamctl sync --keep local`, which takes it off the branch")
}

// isNull reports whether git means "no commit" by a name.
func isNull(name string) bool { return name != "" && strings.Trim(name, "0") == "" }

// Push checks the lines that git gives a pre-receive hook. It passes over refs that
// hold no team, and teams that are not signed.
func (g Gate) Push(ctx context.Context, updates io.Reader) ([]Verified, error) {
	_, bus, err := g.open()
	if err != nil {
		return nil, err
	}
	defer bus.Close()
	usage := fail.BadRange.Errorf("standard input does not hold the lines OLD NEW REF of a pre-receive hook").
		Hintf("to check a branch, name it as in `teamctl remote verify origin/teamctl/TEAM`")
	passed, lines, seen := []Verified{}, bufio.NewScanner(updates), false
	for lines.Scan() {
		fields := strings.Fields(lines.Text())
		if len(fields) == 0 {
			continue
		}
		seen = true
		if len(fields) != 3 || !git.Hash(fields[0]).Valid() || !git.Hash(fields[1]).Valid() {
			return nil, usage
		}
		var ends [2]git.Hash
		for i := range ends {
			if !isNull(fields[i]) {
				ends[i] = git.Hash(fields[i])
			}
		}
		ref := git.Ref(fields[2])
		name := state.Name(ref[strings.LastIndex(fields[2], "/")+1:])
		if ref != name.Ref() && ref != name.HiddenRef() {
			name = ""
			if !slices.Contains(g.Refs, ref) {
				continue
			}
		}
		lead, err := (&notary.Notary{Bus: bus, Team: name}).VerifyPush(ctx, ends[0], ends[1], g.Lead)
		if err != nil {
			return nil, explainGate(err, ref, "only an admitted clone can write to a signed team, and only with teamctl")
		}
		passed = append(passed, Verified{ref, ends[1], lead})
	}
	if lines.Err() != nil || !seen {
		return nil, usage
	}
	return passed, nil
}

func explainGate(err error, ref git.Ref, hint string) error {
	forgery, ok := errors.AsType[*gitbus.Forgery](err)
	if !ok {
		return err
	}
	where := ""
	if ref != "" {
		where = fmt.Sprintf(" for %s", ref)
	}
	refusal := fail.Forged.Errorf("commit %s%s is a forgery: it %s", forgery.Commit.Short(), where, forgery.Reason)
	refusal.Hint = hint
	return refusal
}
