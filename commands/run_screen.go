package commands

import (
	"fmt"
	"os"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"teamctl/internal/agent/run"
	"teamctl/internal/ui/tint"
	"teamctl/internal/words"
)

// runScreen prints a line for each event of a run. On a terminal it keeps the
// run's progress beneath them. Landing matters more than its log, so a failed
// write ends nothing.
type runScreen struct {
	a      *app
	live   bool
	footer []string // as it stands on the terminal
}

func (a *app) newRunScreen() *runScreen {
	live := !a.json && isTerminal(a.stdout) && os.Getenv("TERM") != "dumb"
	if live {
		lipgloss.EnableLegacyWindowsANSI(a.stdout)
	}
	return &runScreen{a: a, live: live}
}

func (s *runScreen) Event(e run.Event) {
	if s.a.json {
		_ = writeJSON(s.a.stderr, e, "")
		return
	}
	if e.Routine && !s.a.verbose {
		return
	}
	p := page{painter: painterFor(s.a.stdout)}
	p.out.WriteString(p.paint(tint.Faint, e.At.Local().Format(time.TimeOnly)) + " ")
	if e.Hint == "" {
		p.linef("%s", e.Message)
	} else {
		p.linef("%s; %s", strings.TrimSuffix(e.Message, "."), e.Hint)
	}
	if e.Output != "" {
		p.quote("output", e.Output)
	}
	s.draw(p.out.String(), s.footer)
}

func (s *runScreen) Progress(now run.Progress) {
	if !s.live {
		return
	}
	const barWidth = 20
	p := page{painter: painterFor(s.a.stdout)}
	total := now.Landed + now.Landing + now.Working + now.Pending
	filled := barWidth * now.Landed / max(1, total)
	facts := []string{fmt.Sprintf("%d of %d landed", now.Landed, total), fmt.Sprint(now.Working, " in progress")}
	if now.Waiting > 0 {
		facts = append(facts, fmt.Sprint(now.Waiting, " for the lead"))
	}
	facts = append(facts, words.Span(time.Since(now.Began).Truncate(time.Second)))
	if now.Spent.Total > 0 {
		facts = append(facts, now.Spent.String())
	}
	p.linef("")
	p.linef("[%s%s] %s", strings.Repeat("#", filled), strings.Repeat(".", barWidth-filled), strings.Join(facts, ", "))
	var rows [][]string
	for _, agent := range now.Agents {
		task := ""
		if agent.Task != nil {
			task = "task " + agent.Task.Title()
		}
		rows = append(rows, []string{"  " + string(agent.Member), agent.Condition, task})
	}
	p.table(nil, rows)
	if now.Check != "" {
		p.linef("  %s", now.Check)
	}
	footer := strings.Split(strings.TrimSuffix(p.out.String(), "\n"), "\n")
	// A line that wraps or scrolls away could not be taken back.
	if width, height, err := term.GetSize(int(s.a.stdout.Fd())); err == nil && width > 1 && height > 1 {
		footer = footer[:min(len(footer), height-1)]
		for i, line := range footer {
			footer[i] = ansi.Truncate(line, width-1, "…")
		}
	}
	if strings.Join(footer, "\n") != strings.Join(s.footer, "\n") {
		s.draw("", footer)
	}
}

func (s *runScreen) clear() { s.draw("", nil) }

// draw puts text in the footer's place, and a footer beneath it, in one write.
func (s *runScreen) draw(text string, footer []string) {
	if len(s.footer) > 0 {
		text = "\r" + ansi.CursorUp(len(s.footer)) + ansi.EraseScreenBelow + text
	}
	for _, line := range footer {
		text += line + "\n"
	}
	s.footer = footer
	_, _ = s.a.stdout.WriteString(text)
}
