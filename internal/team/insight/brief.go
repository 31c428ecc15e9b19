package insight

import (
	"context"
	"slices"
	"strings"

	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
)

// How much of the briefs is shown. Prime leaves room for the rest within the
// 10,000 characters that Claude Code takes from a hook.
const primeBriefBytes, promptBriefBytes = 6000, 24 << 10

// Briefs returns the team's briefs whole, the latest first.
func Briefs(ctx context.Context, s Session) ([]state.Brief, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	return v.Briefs()
}

func (p *primer) brief(room int) error {
	briefs, err := p.Briefs()
	whole := true
	for _, b := range briefs {
		text := withoutEmptySections(b.Text)
		if text != "" {
			whole = p.frame("brief of the plan "+safetext.Excerpt(b.Name, 60), text, room/len(briefs)) && whole
		}
	}
	if !whole {
		p.linef("%s", p.reader.Reword("The brief goes on: `teamctl show brief`."))
	}
	return err
}

// frame quotes as much of a text as fits, and reports whether that was all.
func (p *primer) frame(title, text string, room int) (whole bool) {
	whole = true
	// The frame adds two bytes to each line.
	for len(text)+2*strings.Count(text, "\n") > room {
		text, whole = strings.ToValidUTF8(text[:min(room, len(text)*9/10)], ""), false
	}
	p.text.WriteString(safetext.Frame(title, text))
	return whole
}

// withoutEmptySections drops the headings that have nothing beneath them, as
// those do whose items have become tasks.
func withoutEmptySections(text string) string {
	var kept, headings []string // the latter have had nothing beneath them yet
	fenced := false
	level := func(line string) int { return len(line) - len(strings.TrimLeft(line, "#")) }
	for line := range strings.Lines(text) {
		depth := level(line)
		switch {
		case !fenced && depth > 0 && strings.HasPrefix(line[depth:], " "):
			headings = append(slices.DeleteFunc(headings, func(open string) bool { return level(open) >= depth }), line)
		case strings.TrimSpace(line) != "" || len(headings) == 0:
			kept, headings = append(append(kept, headings...), line), nil
			fenced = fenced != (strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~"))
		}
	}
	return strings.TrimSpace(strings.Join(kept, ""))
}

// changes gives what the lead has said since the plan was written. It is never cut.
func (p *primer) changes() error {
	changes, err := p.Changes()
	p.text.WriteString(state.ChangesText(changes))
	return err
}
