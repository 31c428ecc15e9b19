package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/settings"
	"teamctl/internal/team/state"
	"teamctl/ownership"
)

// Scope is where a setting is kept.
type Scope string

// The scopes of settings.
const (
	ScopeTeam  Scope = "team"  // the policy, on the bus
	ScopeLocal Scope = "local" // this clone's Local
)

// Setting is one key of the policy or of the local configuration.
type Setting struct {
	settings.Setting
	Scope Scope `json:"scope"`
}

func scoped[T any](config T, scope Scope) []Setting {
	var list []Setting
	for _, setting := range settings.List(config) {
		list = append(list, Setting{Setting: setting, Scope: scope})
	}
	return list
}

// SettingKey forgives letter case, hyphens and a leading "policy." in a key,
// and says where it belongs. Only local keys have sections.
func SettingKey(text string) (string, Scope) {
	key := strings.TrimPrefix(strings.ToLower(text), "policy.")
	if strings.Contains(key, ".") {
		return key, ScopeLocal
	}
	return strings.ReplaceAll(key, "-", "_"), ScopeTeam
}

// FindSetting picks one key from a list.
func FindSetting(list []Setting, key string) (Setting, error) {
	at := slices.IndexFunc(list, func(s Setting) bool { return s.Key == key })
	if at >= 0 {
		return list[at], nil
	}
	// An agent that has no entry yet has every key, empty.
	if parts := strings.Split(key, "."); len(parts) == 3 {
		parts[1] = settings.Wildcard
		for _, setting := range scoped(clone.Local{}, ScopeLocal) {
			if setting.Key == strings.Join(parts, ".") {
				setting.Key = key
				return setting, nil
			}
		}
	}
	return Setting{}, state.BadSetting(key, settings.ErrUnknown)
}

// PolicySettings lists the team's policy as it applies in this checkout.
func PolicySettings(ctx context.Context, s *team.Session) ([]Setting, error) {
	charter, err := s.Charter(ctx)
	if err != nil {
		return nil, err
	}
	policy := charter.Policy
	policy.IgnoreCase = policy.IgnoreCase || s.Here().IgnoreCase()
	return scoped(policy, ScopeTeam), nil
}

// PolicyKeys lists the keys of a policy.
func PolicyKeys() (keys []string) {
	for _, setting := range settings.List(state.Policy{}) {
		keys = append(keys, setting.Key)
	}
	return keys
}

// SetPolicy changes one key of the policy; with no values, back to its default.
func SetPolicy(ctx context.Context, s *team.Session, key string, values []string) error {
	if len(values) == 0 {
		setting, err := FindSetting(scoped(state.DefaultPolicy(), ScopeTeam), key)
		if err != nil {
			return err
		}
		values = setting.Values
	}
	// Patterns are read through git, which the operation may not run.
	patterns := sync.OnceValues(func() (ownership.Set, error) { return s.ParsePatterns(ctx, values) })
	parsed := func([]string) (ownership.Set, error) { return patterns() }
	if err := new(state.DefaultPolicy()).Set(key, values, parsed); err != nil {
		return err
	}
	return s.DecideAsLead(ctx, "change the policy", func(t *state.Txn) error {
		if key == "gate" || key == "gate_paths" || key == "review" {
			if err := s.RequireNoAgent("change how work is judged"); err != nil {
				return err
			}
		}
		if key == "approvals" {
			if err := s.RequirePerson(t.Charter, "change who gives approvals", true); err != nil {
				return err
			}
		}
		policy := t.Charter.Policy
		if err := policy.Set(key, values, parsed); err != nil {
			return err
		}
		t.EditCharter(func(c *state.Charter) { c.Policy = policy })
		t.Describe(state.EventConfig, "set %s to %q", key, strings.Join(values, ", "))
		return refuseDoubleHolding(t.View)
	})
}

// refuseDoubleHolding checks that no path has two holders, which sharing fewer
// files or ignoring case can bring about.
func refuseDoubleHolding(v *state.View) error {
	holders, err := v.Holders("")
	for i, h := range holders {
		c, err := state.FirstClash(holders[:i], h.Region)
		if c != nil {
			return fail.FilesHeld.Errorf("%s and %s would both hold %s", c.Name, h.Name, c.Path).
				Hintf("run it again once one of them has let go of it")
		}
		if err != nil {
			return err
		}
	}
	return err
}

// LocalSettings lists the configuration of the clone that holds dir, which need have no team.
// defaultAgent names the agent that starts, given the one that is set.
func LocalSettings(dir string, defaultAgent func(chosen string) string) ([]Setting, error) {
	here, err := git.Discover(dir)
	if err != nil {
		return nil, err
	}
	local, err := clone.LoadLocal(here)
	name := state.Name("TEAM")
	if teams, _ := clone.SeatedTeams(here); len(teams) == 1 {
		name = teams[0]
		local, err = clone.LocalOf(here, name)
	}
	local.Worktree.Dir = cmp.Or(local.Worktree.Dir, checkout.UsualFolder(home(here, name), name))
	local.Spawn.TmuxSocket = cmp.Or(local.Spawn.TmuxSocket, ownTmuxSocket())
	local.Merge.Timeout = cmp.Or(local.Merge.Timeout, checkout.UnwatchedLimit)
	local.Spawn.Agent = defaultAgent(local.Spawn.Agent)
	return scoped(local, ScopeLocal), err
}

// home is the checkout from which a team's members are added, or else here.
func home(here git.Checkout, name state.Name) git.Checkout {
	seats, _ := clone.AllSeats(here, name) // doctor tells of a seat that cannot be read
	if at := slices.IndexFunc(seats, func(seat *clone.Seat) bool { return seat.Home && seat.Usable() }); at >= 0 {
		return seats[at].Checkout
	}
	return here
}

// ownTmuxSocket is the socket that tmux uses when it is given none.
func ownTmuxSocket() string {
	inside, _, _ := strings.Cut(os.Getenv("TMUX"), ",")
	return cmp.Or(inside, filepath.Join(cmp.Or(os.Getenv("TMUX_TMPDIR"), "/tmp"), fmt.Sprint("tmux-", os.Getuid()), "default"))
}

// SetLocal changes one key of the clone's configuration; with no values it
// unsets it. Local settings name commands to run, so agents may not. An error
// from vet refuses the change.
func SetLocal(ctx context.Context, opts team.Options, key string, values []string, vet func(before, after clone.Local) error) error {
	if opts.Agent != "" {
		return fail.PersonOnly.Errorf("an agent may not change the local configuration").
			Hintf("ask the person leading the team to run it in their own terminal")
	}
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return err
	}
	unlock, err := clone.LockSeats(ctx, here)
	if err != nil {
		return err
	}
	defer unlock()
	local, err := clone.StoredLocal(here)
	if err != nil {
		return err
	}
	if slices.Contains(strings.Split(key, "."), "") {
		return state.BadSetting(key, settings.ErrUnknown)
	}
	before, err := clone.StoredLocal(here) // with maps of its own
	if err != nil {
		return err
	}
	if err := settings.Set(&local, key, values); err != nil {
		return state.BadSetting(key, err)
	}
	if err := vet(before, local); err != nil {
		return err
	}
	data, err := state.Encode(&local)
	if err != nil {
		return err
	}
	return fail.First(clone.WriteSettings(here, clone.LocalPath(here), data), clone.DropOverride(here, key))
}
