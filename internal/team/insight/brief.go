package insight

import (
	"context"
	"errors"
	"strings"

	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
)

// briefBytes is how much of the briefs prime shows. It leaves room for the rest
// within the 10,000 characters that Claude Code takes from a hook.
const briefBytes = 6000

// Briefs returns the team's briefs whole, the latest first.
func Briefs(ctx context.Context, s Session) ([]state.Brief, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	return v.Briefs()
}

func (p *primer) brief() error {
	briefs, err := p.Briefs()
	whole := true
	for _, b := range briefs {
		text, room := b.Text, briefBytes/len(briefs)
		// The frame adds two bytes to each line.
		for len(text)+2*strings.Count(text, "\n") > room {
			text, whole = strings.ToValidUTF8(text[:min(room, len(text)*9/10)], ""), false
		}
		p.text.WriteString(safetext.Frame("brief of the plan "+safetext.Excerpt(b.Name, 60), text))
	}
	if !whole {
		p.linef("%s", p.reader.Reword("The brief goes on: `teamctl show brief`."))
	}
	changes, changesErr := p.Changes()
	p.text.WriteString(state.ChangesText(changes))
	return errors.Join(err, changesErr)
}
