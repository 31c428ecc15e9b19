package commands

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/recap"
	"teamctl/internal/ui/report"
)

type writtenReport struct {
	Path string `json:"path"`
}

func (a *app) reportCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write the review and the timeline as one HTML page",
		Long: `Write a page with what "teamctl review" shows and each task's diff, then the
timeline, task graph, waiting times, teammates' plans and refused commits. It works on a
finished team. Without --output the page goes to a pipe or file as it is; on a
terminal, or with --json, into the git directory.`,
		Example: `  teamctl report
  teamctl report --team shop --output ../shop.html`,
		Args: cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			chronicle, err := insight.ReadChronicle(ctx, s)
			if err != nil {
				return err
			}
			review, err := recap.Read(ctx, s, report.PatchBytes)
			if err != nil {
				return err
			}
			var html bytes.Buffer
			if err := report.Write(&html, review, chronicle); err != nil {
				return err
			}
			if !a.json && (output == "-" || output == "" && !isTerminal(a.stdout)) {
				_, err := html.WriteTo(a.stdout)
				return err
			}
			// In a checkout the page would be one more untracked file.
			path := filepath.Join(s.StateDir(), "report.html")
			if output != "" && output != "-" {
				if path, err = a.path(output); err != nil {
					return err
				}
			}
			if err := writeReport(path, html.Bytes()); err != nil {
				return fail.NoFile.Errorf("%v", err).Hintf("pass --output a file that can be written")
			}
			return emit(a, writtenReport{path}, func(p *page) { p.linef("Wrote %s", path) })
		}),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the page to `FILE`, or - for standard output")
	return cmd
}

// writeReport replaces a file in one step, but writes through a link or a device.
func writeReport(path string, data []byte) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o666)
	}
	return clone.WriteFile(path, data)
}
