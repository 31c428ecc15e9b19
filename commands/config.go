package commands

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/supervise"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/lifecycle"
)

func (a *app) configCommand() *cobra.Command {
	cmd := noun("config", "Get and set the team's policy and this clone's settings",
		a.configListCommand(), a.configGetCommand(), a.configSetCommand(), a.configUnsetCommand())
	cmd.Long = `Keys without a dot are the team's policy, which only the lead sets. Keys with a
dot belong to this clone, and are the only place that commands to run come from.`
	return cmd
}

func (a *app) settings(ctx context.Context, scope lifecycle.Scope) ([]lifecycle.Setting, error) {
	if scope == lifecycle.ScopeLocal {
		return lifecycle.LocalSettings(a.dir, cli.Default)
	}
	s, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	return lifecycle.PolicySettings(ctx, s)
}

func (a *app) configListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List every setting with its value in effect and its meaning",
		Example: `  teamctl config list`,
		Args:    cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			var list []lifecycle.Setting
			s, err := a.openIfAny(ctx)
			if s != nil {
				list, err = lifecycle.PolicySettings(ctx, s)
			}
			if err != nil {
				return err
			}
			local, err := a.settings(ctx, lifecycle.ScopeLocal)
			if err != nil {
				return err
			}
			list = append(list, local...)
			return emit(a, list, func(p *page) {
				rows := make([][]string, len(list))
				for i, s := range list {
					rows[i] = []string{s.Key, strings.Join(s.Values, ", "), s.Help}
				}
				p.table([]string{"KEY", "VALUE", "MEANING"}, rows)
			})
		}),
	}
}

func (a *app) showSetting(ctx context.Context, typed string, text func(*page, lifecycle.Setting)) error {
	key, scope := lifecycle.SettingKey(typed)
	list, err := a.settings(ctx, scope)
	if err != nil {
		return err
	}
	setting, err := lifecycle.FindSetting(list, key)
	if err != nil {
		return err
	}
	return emit(a, setting, func(p *page) { text(p, setting) })
}

func (a *app) configGetCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "get KEY",
		Short:   "Print a setting, a line for each value",
		Example: `  teamctl config get protected`,
		Args:    cobra.ExactArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			return a.showSetting(ctx, args[0], func(p *page, s lifecycle.Setting) {
				for _, value := range s.Values {
					p.linef("%s", value)
				}
			})
		}),
	}
}

func (a *app) changeSetting(ctx context.Context, typed string, values []string) error {
	key, scope := lifecycle.SettingKey(typed)
	if scope == lifecycle.ScopeLocal {
		opts, err := a.options()
		if err != nil {
			return err
		}
		vet := func(_, _ clone.Local) error { return nil }
		if strings.HasPrefix(key, "budget.") || strings.HasPrefix(key, "prices.") {
			if s, err := team.Open(ctx, opts); err == nil { // local settings need no team
				vet = func(before, after clone.Local) error { return supervise.RequirePrices(ctx, s, before, after) }
			}
		}
		return lifecycle.SetLocal(ctx, opts, key, values, vet)
	}
	s, err := a.open(ctx)
	if err != nil {
		return err
	}
	return lifecycle.SetPolicy(ctx, s, key, values)
}

func (a *app) configSetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "set KEY VALUE...",
		Short: "Change a setting; a list takes several values",
		Example: `  teamctl config set shared go.sum package-lock.json
  teamctl config set merge.check 'go test ./...'`,
		Args: cobra.MinimumNArgs(2),
		RunE: a.run(func(ctx context.Context, args []string) error {
			if err := a.changeSetting(ctx, args[0], args[1:]); err != nil {
				return err
			}
			return a.showSetting(ctx, args[0], func(p *page, s lifecycle.Setting) { p.linef("Set %s to: %s", s.Key, strings.Join(s.Values, ", ")) })
		}),
	}
}

type unsetSetting struct {
	Key string `json:"key"`
}

func (a *app) configUnsetCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "unset KEY",
		Short:   "Put a setting back to its default",
		Example: `  teamctl config unset merge.check`,
		Args:    cobra.ExactArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			if err := a.changeSetting(ctx, args[0], nil); err != nil {
				return err
			}
			key, _ := lifecycle.SettingKey(args[0])
			return emit(a, unsetSetting{Key: key}, func(p *page) { p.linef("%s has its default again.", key) })
		}),
	}
}
