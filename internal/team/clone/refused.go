package clone

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"teamctl/internal/agentspec"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Refused is one thing that agents were not let do, and how often.
type Refused struct {
	agentspec.Refusal
	Count int `json:"count"`
}

// Often says how often.
func (r Refused) Often() string { return words.Count(r.Count, "time") }

// Remedy says how to allow it.
func (r Refused) Remedy() string {
	if r.Allow == "" {
		return "no flag allows it: a rule of yours, or of the CLI itself, stands in the way"
	}
	return "allow it with: " + r.Allow
}

// mostRefused bounds the different refusals that are kept of one member.
const mostRefused = 200

func refusedPath(s Session, name state.MemberName) string { return AgentFile(s, name, "refused.json") }

// NoteRefusals adds a turn's refusals to those of a member. Only its supervisor calls it.
func NoteRefusals(s Session, name state.MemberName, refusals []agentspec.Refusal) error {
	if len(refusals) == 0 {
		return nil
	}
	all, err := refusedOf(s, name)
	if err != nil {
		return err
	}
	for _, refusal := range refusals {
		refusal.Command = safetext.Excerpt(safetext.WithoutSecrets(refusal.Command, refusal.Command, nil), 200)
		refusal.Path = safetext.Excerpt(refusal.Path, 200)
		all = countIn(all, Refused{refusal, 1})
	}
	data, err := json.Marshal(all[:min(len(all), mostRefused)])
	if err != nil {
		return err
	}
	return WriteFile(refusedPath(s, name), data)
}

// AllRefused lists what the team's agents in this clone were not let do, the most frequent first.
func AllRefused(s Session) ([]Refused, error) {
	members, _ := os.ReadDir(AgentDir(s, "")) // there is none before the first agent
	all := []Refused{}
	for _, member := range members {
		if !member.IsDir() {
			continue
		}
		own, err := refusedOf(s, state.MemberName(member.Name()))
		if err != nil {
			return nil, err
		}
		for _, refused := range own {
			all = countIn(all, refused)
		}
	}
	slices.SortStableFunc(all, func(a, b Refused) int { return b.Count - a.Count })
	return all, nil
}

func refusedOf(s Session, name state.MemberName) (all []Refused, err error) {
	data, err := os.ReadFile(refusedPath(s, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &all)
	}
	return all, err
}

func countIn(all []Refused, more Refused) []Refused {
	at := slices.IndexFunc(all, func(r Refused) bool { return r.Refusal == more.Refusal })
	if at < 0 {
		return append(all, more)
	}
	all[at].Count += more.Count
	return all
}
