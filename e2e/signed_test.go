package e2e

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"teamctl/gitbus"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/authority"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/gittest"
)

var judgeScripts = flag.Bool("judge", gittest.Size(0, 1) == 1, "judge what each script has committed as if its team were signed")

// judgeAtEnd does for a test's repository what is done for each script's.
func judgeAtEnd(t *testing.T, dir string) {
	t.Cleanup(func() {
		if !*judgeScripts {
			return
		}
		if found, err := forgeries(dir); len(found) > 0 || err != nil {
			t.Errorf("a signed team would refuse: %q, %v", found, err)
		}
	})
}

// forgeries judges the history of each team in a repository as if the team were
// signed and every member had a clone of its own. So each script shows that no
// honest commit of its feature is taken for a forgery.
func forgeries(dir string) (found []string, err error) {
	ctx := context.Background()
	here, err := git.Discover(dir)
	if _, absent := os.Stat(filepath.Join(dir, ".git")); absent != nil || err != nil {
		return nil, nil // the script has no repository there
	}
	teams, _ := team.Stored(ctx, dir) // some scripts break the repository
	for _, name := range teams {
		bus, err := gitbus.Open(gitbus.Options{GitDir: here.CommonDir, Ref: name.Ref(), StateDir: filepath.Join(here.CommonDir, "judged")})
		if err != nil {
			return nil, err
		}
		defer bus.Close()
		snap, err := bus.Snapshot(ctx)
		if err != nil {
			continue
		}
		for commit, err := range snap.History() {
			if err != nil {
				break
			}
			if breach, ok := errors.AsType[*authority.Breach](judgeApart(bus, commit)); ok {
				found = append(found, fmt.Sprintf("%s's %q %s", commit.Author, commit.Subject, breach.Reason))
			}
		}
	}
	return found, nil
}

func judgeApart(bus *gitbus.Bus, commit gitbus.Commit) error {
	// A script has made it by hand, it would need the lead's leave, or a signed team
	// makes it only for a member of the same clone.
	exempt := []state.Event{state.EventInit, state.EventJoin, state.EventTakeover, state.EventMend, state.EventKeys,
		state.EventEscalate, state.EventShare, state.EventTidy}
	if commit.Op == "" || slices.ContainsFunc(commit.Trailers, func(t gitbus.Trailer) bool {
		return t.Key == state.TrailerEvent && slices.Contains(exempt, state.Event(t.Value))
	}) {
		return nil
	}
	c, err := bus.Change(commit.Hash)
	if err != nil {
		return err
	}
	earlier, err := c.Before()
	if err != nil {
		return err
	}
	before, after := apart(earlier), apart(c.After)
	if before.Charter == nil || after.Charter == nil || before.Charter.Members[state.MemberName(c.Author)] == nil {
		return nil
	}
	// The founder acts in the lead's place only where they share a clone.
	author := state.MemberName(c.Author)
	if before.Charter.Members[author].Founder && author != before.Charter.Lead {
		return nil
	}
	return authority.Judge(authority.Commit{Signer: keyOf(author), Author: author, Before: before, After: after, Paths: c.Paths})
}

func keyOf(name state.MemberName) state.Fingerprint {
	sum := sha256.Sum256([]byte(name))
	return state.Fingerprint("SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:]))
}

// apart gives each member a clone and a key.
func apart(snap *gitbus.Snapshot) authority.Side {
	data, _ := snap.Read(state.CharterPath)
	c, err := state.Decode[state.Charter](state.CharterPath, data)
	if err != nil {
		return authority.Side{}
	}
	c.Keys = nil
	for _, m := range c.Roster() {
		m.Clone = state.CloneID(m.Name)
		c.Keys = append(c.Keys, &state.Key{Fingerprint: keyOf(m.Name), Clone: m.Clone})
	}
	if data, err = state.Encode(c); err != nil {
		panic(err)
	}
	return authority.Side{Files: withCharter{snap, data}, Charter: c}
}

type withCharter struct {
	*gitbus.Snapshot
	charter []byte
}

func (s withCharter) Read(path string) ([]byte, error) {
	if path == state.CharterPath {
		return s.charter, nil
	}
	return s.Snapshot.Read(path)
}
