package inspect

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/sys/awake"
	"teamctl/internal/team/gate"
)

const (
	scanner      = "gitleaks"
	scanPatience = 2 * time.Minute
)

// leak is an entry of gitleaks' report.
type leak struct {
	RuleID    string
	File      string
	Commit    git.Hash
	StartLine int
}

// scan adds what gitleaks finds, if it is installed. It goes by the .gitleaks.toml
// of the checkout, and its report is redacted, so no secret is written anywhere.
func (r *reader) scan(ctx context.Context, c git.Checkout, w Work, history *gate.History) error {
	program, _ := exec.LookPath(scanner)
	if program == "" {
		return nil
	}
	dir, err := os.MkdirTemp("", "teamctl-scan-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	report, commits := filepath.Join(dir, "report.json"), "--ignore-missing "+string(w.Tip)
	for _, known := range w.Known {
		commits += " ^" + string(known)
	}
	ctx, cancel := awake.WithTimeout(ctx, scanPatience)
	defer cancel()
	// Every release of version 8 has the command detect.
	cmd := exec.CommandContext(ctx, program, "detect", "--source", ".", "--log-opts", commits, "--redact", "--no-banner",
		"--exit-code", "0", "--report-format", "json", "--report-path", report)
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.Root, git.Environ(), time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s failed: %w: %s", scanner, err, safetext.Excerpt(string(output), 300))
	}
	var leaks []leak
	data, err := os.ReadFile(report)
	if err == nil {
		err = json.Unmarshal(data, &leaks)
	}
	if err != nil {
		return fmt.Errorf("reading the report of %s: %w", scanner, err)
	}
	for _, l := range leaks {
		text := ""
		if lines := strings.Split(r.file(l.Commit, l.File), "\n"); 0 < l.StartLine && l.StartLine <= len(lines) {
			text = lines[l.StartLine-1]
		}
		history.AddScanned(l.File, scanner, l.RuleID, l.StartLine, text)
	}
	return nil
}
