package commands

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"teamctl/internal/team/state"
)

// The release build sets these with -ldflags -X. Any other reports what the Go
// toolchain recorded.
var version, commit, date string

type build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit"`
	Date     string `json:"date"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	Format   int    `json:"format"` // the newest branch format that it reads
}

func thisBuild() build {
	b := build{Version: version, Commit: commit, Date: date, Go: runtime.Version(),
		Platform: runtime.GOOS + "/" + runtime.GOARCH, Format: state.Format}
	if info, ok := debug.ReadBuildInfo(); ok {
		b.Version = cmp.Or(b.Version, info.Main.Version)
		for _, setting := range info.Settings {
			switch setting.Key {
			case "vcs.revision":
				b.Commit = cmp.Or(b.Commit, setting.Value)
			case "vcs.time":
				b.Date = cmp.Or(b.Date, setting.Value)
			}
		}
	}
	return b
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Report the build",
		Example: `  teamctl version`,
		Args:    cobra.NoArgs,
		RunE: a.run(func(context.Context, []string) error {
			b := thisBuild()
			return emit(a, b, func(p *page) {
				p.linef("teamctl %s", b.Version)
				p.fields("Commit", b.Commit, "Date", b.Date, "Built with", b.Go+" for "+b.Platform, "Branch format", number(b.Format))
			})
		}),
	}
}
