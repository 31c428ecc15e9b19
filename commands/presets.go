package commands

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/plan/teamfile"
	"teamctl/internal/team"
	"teamctl/internal/team/lifecycle"
)

func (a *app) presetsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "presets [NAME]",
		Short: "List the ready teams, or print one as a team file",
		Example: `  teamctl presets fullstack > team.toml
  teamctl init --from team.toml`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.run(func(_ context.Context, args []string) error {
			if len(args) == 1 {
				preset, err := teamfile.FindPreset(args[0])
				if err != nil {
					return err
				}
				return emit(a, preset, func(p *page) { p.block(preset.Source) })
			}
			presets := teamfile.Presets()
			return emit(a, presets, func(p *page) {
				var rows [][]string
				for _, preset := range presets {
					rows = append(rows, []string{preset.Name, preset.Purpose})
				}
				p.table([]string{"PRESET", "TEAM"}, rows)
			})
		}),
	}
}

// teamFile reads the file or the preset that a team starts from. With neither
// it is empty.
func (a *app) teamFile(ctx context.Context, from, presetName string) (*teamfile.File, error) {
	if from == "" && presetName == "" {
		return &teamfile.File{}, nil
	}
	patterns, err := team.PatternsAt(ctx, a.dir)
	if err != nil {
		return nil, err
	}
	if presetName != "" {
		preset, err := teamfile.FindPreset(presetName)
		if err != nil {
			return nil, err
		}
		return preset.Read(patterns)
	}
	path, err := a.path(from)
	if err != nil {
		return nil, err
	}
	if a.dir == "." {
		path = from // faults then name the file as it was typed
	}
	file, err := teamfile.Read(path, patterns)
	if err == nil {
		for _, note := range file.Notes {
			a.notef("%s", note)
		}
	}
	return file, err
}

// overlay puts what the command line says over what the file says.
func overlay(file, flags lifecycle.Spec) lifecycle.Spec {
	file.Name, file.Lead, file.Base = cmp.Or(flags.Name, file.Name), cmp.Or(flags.Lead, file.Lead), cmp.Or(flags.Base, file.Base)
	file.Members, file.Target = append(file.Members, flags.Members...), flags.Target
	return file
}
