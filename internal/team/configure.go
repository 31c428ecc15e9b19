package team

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/settings"
	"teamctl/ownership"
)

// EventConfig is a change of policy.
const EventConfig Event = "config"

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
		for _, setting := range scoped(Local{}, ScopeLocal) {
			if setting.Key == strings.Join(parts, ".") {
				setting.Key = key
				return setting, nil
			}
		}
	}
	return Setting{}, badSetting(key, settings.ErrUnknown)
}

func badSetting(key string, err error) error {
	if errors.Is(err, settings.ErrUnknown) {
		return fail.UnknownSetting.Errorf("there is no setting %q", safetext.Excerpt(key, 60)).Hintf("see them all with `teamctl config list`")
	}
	return fail.BadSetting.Errorf("cannot set %s: %v", key, err).Hintf("see what it means with `teamctl config list`")
}

// PolicySettings lists the team's policy as it applies in this checkout.
func (s *Session) PolicySettings(ctx context.Context) ([]Setting, error) {
	charter, err := s.Charter(ctx)
	if err != nil {
		return nil, err
	}
	policy := charter.Policy
	policy.IgnoreCase = policy.IgnoreCase || s.here.IgnoreCase()
	return scoped(policy, ScopeTeam), nil
}

// PolicyKeys lists the keys of a policy.
func PolicyKeys() (keys []string) {
	for _, setting := range settings.List(Policy{}) {
		keys = append(keys, setting.Key)
	}
	return keys
}

// Set changes one key from values as typed, and checks the result.
func (p *Policy) Set(key string, values []string, patterns func([]string) (ownership.Set, error)) error {
	switch key {
	case "shared":
		set, err := patterns(values)
		if err != nil {
			return err
		}
		p.Shared = orEmpty(set)
		return nil
	case "protected":
		values = strings.Fields(strings.ReplaceAll(strings.Join(values, " "), ",", " "))
	}
	if err := fail.First(settings.Set(p, key, values), p.validate()); err != nil {
		return badSetting(key, err)
	}
	return nil
}

// SetPolicy changes one key of the policy; with no values, back to its default.
func (s *Session) SetPolicy(ctx context.Context, key string, values []string) error {
	if len(values) == 0 {
		setting, err := FindSetting(scoped(DefaultPolicy(), ScopeTeam), key)
		if err != nil {
			return err
		}
		values = setting.Values
	}
	// Patterns are read through git, which the operation may not run.
	patterns := sync.OnceValues(func() (ownership.Set, error) { return s.ParsePatterns(ctx, values) })
	parsed := func([]string) (ownership.Set, error) { return patterns() }
	if err := new(DefaultPolicy()).Set(key, values, parsed); err != nil {
		return err
	}
	return s.decideAsLead(ctx, "change the policy", func(t *txn) error {
		if key == "approvals" {
			if err := s.requirePerson(t.charter, "change who gives approvals", true); err != nil {
				return err
			}
		}
		policy := t.charter.Policy
		if err := policy.Set(key, values, parsed); err != nil {
			return err
		}
		t.editCharter(func(c *Charter) { c.Policy = policy })
		t.describe(EventConfig, "set %s to %q", key, strings.Join(values, ", "))
		return t.refuseDoubleHolding()
	})
}

// refuseDoubleHolding checks that no path has two holders, which sharing fewer
// files or ignoring case can bring about.
func (v *view) refuseDoubleHolding() error {
	holders, err := v.holders("")
	for i, h := range holders {
		c, err := firstClash(holders[:i], h.region)
		if c != nil {
			return fail.FilesHeld.Errorf("%s and %s would both hold %s", c.Name, h.Name, c.path).Hintf("run it again once one of them has let go of it")
		}
		if err != nil {
			return err
		}
	}
	return err
}

// LocalSettings lists the configuration of the clone that holds dir, which need have no team.
func LocalSettings(dir string) ([]Setting, error) {
	here, err := git.Discover(dir)
	if err != nil {
		return nil, err
	}
	local, err := loadLocal(here)
	local.Spawn.Agent = local.DefaultAgent()
	return scoped(local, ScopeLocal), err
}

// SetLocal changes one key of the clone's configuration; with no values it
// unsets it. Local settings name commands to run, so agents may not.
func SetLocal(ctx context.Context, opts Options, key string, values []string) error {
	if opts.Agent != "" {
		return fail.PersonOnly.Errorf("an agent may not change the local configuration").Hintf("ask the person leading the team to run it in their own terminal")
	}
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return err
	}
	unlock, err := lockSeats(ctx, here)
	if err != nil {
		return err
	}
	defer unlock()
	local, err := storedLocal(here)
	if err != nil {
		return err
	}
	if slices.Contains(strings.Split(key, "."), "") {
		return badSetting(key, settings.ErrUnknown)
	}
	if err := settings.Set(&local, key, values); err != nil {
		return badSetting(key, err)
	}
	data, err := encode(&local)
	if err != nil {
		return err
	}
	return WriteFile(localPath(here), data)
}
