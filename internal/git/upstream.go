package git

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// BranchAndUpstream returns the tips of a branch and of its upstream, as far as
// they exist in this clone.
func (r Repo) BranchAndUpstream(ctx context.Context, branch Branch) ([]Hash, error) {
	f, err := r.follows(ctx, branch)
	return slices.DeleteFunc([]Hash{f.tip, f.upstream}, func(tip Hash) bool { return tip == "" }), err
}

// IsUpstream reports whether commit is part of the remote branch that branch
// follows, by default the one of its name on origin. A fetch moves a local
// branch before it records the remote's, so the evidence may still be in the
// transaction or in FETCH_HEAD.
func (c Checkout) IsUpstream(ctx context.Context, branch Branch, commit Hash, transaction []RefUpdate) (bool, error) {
	repo := c.Repo()
	followed, err := repo.follows(ctx, branch)
	if err != nil {
		return false, err
	}
	for _, update := range transaction {
		if update.Ref == followed.tracking && update.New == commit {
			return true, nil
		}
	}
	if followed.upstream != "" {
		if within, err := repo.IsAncestor(ctx, commit, followed.upstream); within || err != nil {
			return within, err
		}
	}
	url, err := repo.run(ctx, "ls-remote", "--get-url", "--", followed.remote)
	fetched, _ := os.ReadFile(filepath.Join(c.GitDir, "FETCH_HEAD"))
	for _, line := range split(string(fetched), '\n') {
		_, source, named := strings.Cut(line, fmt.Sprintf("\tbranch '%s' of ", followed.theirs))
		if named && strings.HasPrefix(line, string(commit)) && plainURL(source) == plainURL(url) {
			return true, nil
		}
	}
	return false, err
}

// plainURL drops what FETCH_HEAD leaves out of an address: a user and the suffix.
func plainURL(url string) string {
	if _, rest, hasScheme := strings.Cut(url, "://"); hasScheme {
		url = rest
	}
	return strings.TrimSuffix(strings.TrimRight(url[strings.LastIndex(url, "@")+1:], "/"), ".git")
}

// following is a branch, which may not exist, and the remote branch that it follows.
type following struct {
	tip, upstream Hash
	remote        string
	theirs        Branch // the name on the remote
	tracking      Ref    // its copy here
	configured    bool
}

// follows takes a branch without an upstream to follow its namesake on origin.
func (r Repo) follows(ctx context.Context, branch Branch) (following, error) {
	f := following{remote: "origin", theirs: branch, tracking: Ref("refs/remotes/origin/" + branch)}
	usual := f.tracking
	out, err := r.run(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(upstream) %(upstream:remoteref) %(upstream:remotename)",
		"--", string(branch.Ref()), string(usual))
	for _, line := range split(out, '\n') {
		switch fields := strings.SplitN(line, " ", 5); Ref(fields[0]) {
		case usual:
			f.upstream = Hash(fields[1])
		case branch.Ref():
			f.tip = Hash(fields[1])
			if fields[2] != "" {
				f.tracking, f.remote, f.configured = Ref(fields[2]), fields[4], true
				f.theirs, _ = Ref(fields[3]).Branch()
			}
		}
	}
	if err == nil && f.tracking != usual {
		f.upstream, err = r.Resolve(ctx, string(f.tracking))
	}
	return f, err
}

// NamesakeOn names a branch as a remote has it: what it follows there, or else the branch of its name.
func (r Repo) NamesakeOn(ctx context.Context, branch Branch, remote string) Tracked {
	if followed, _ := r.Tracking(ctx, branch); followed.Remote == remote { // after an error the name will do
		return followed
	}
	return OnRemote(remote, branch)
}

// Unpushed lists the commits of a branch, other than merges, that none of the known
// refs reach. There are none unless those include the remote's copy of the branch.
func (r Repo) Unpushed(ctx context.Context, branch Branch, remote string, known map[Ref]Hash) ([]Authored, error) {
	tip, err := r.Resolve(ctx, string(branch.Ref()))
	tips := slices.Collect(maps.Values(known))
	if err != nil || tip == "" || slices.Contains(tips, tip) || known[r.NamesakeOn(ctx, branch, remote).Copy] == "" {
		return nil, err
	}
	commits, err := r.CommitsBeyond(ctx, tip, tips)
	return slices.DeleteFunc(commits, func(c Authored) bool { return len(c.Parents) > 1 }), err
}
