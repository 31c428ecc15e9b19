package teamfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"teamctl/internal/team/state"
)

// The parts of Claude Code's files that matter here. They are another
// program's and grow new fields, so unknown ones are passed over.
type (
	agentTeam struct {
		Name        string
		LeadAgentID string
		Members     []agentMember
	}
	agentMember struct {
		AgentID, Name, AgentType string
		PlanModeRequired         bool
	}
	agentTask struct {
		ID                                  json.Number
		Subject, Description, Status, Owner string
		Blocks, BlockedBy                   []json.Number
		Metadata                            struct {
			Internal bool `json:"_internal"`
		}

		at place
	}
)

// owner is a member's name, also where the file has its ID, NAME@TEAM.
func (t agentTask) owner() string {
	name, _, _ := strings.Cut(t.Owner, "@")
	return nameFor(name)
}

const importedAgent = "claude"

// readAgentTeamsFolder reads teams/NAME, or tasks/NAME, which is all that
// remains once the lead has exited.
func (r *reader) readAgentTeamsFolder(dir string) {
	dir, _ = filepath.Abs(dir)
	for _, config := range []string{filepath.Join(dir, "config.json"),
		filepath.Join(dir, "..", "..", "teams", filepath.Base(dir), "config.json")} {
		if _, err := os.Stat(config); err == nil {
			if text, ok := r.load(config); ok {
				r.readAgentTeams(config, text)
			}
			return
		}
	}
	config, tasks := agentTeam{Name: filepath.Base(dir)}, r.loadAgentTasks(dir)
	if len(tasks) == 0 && len(r.faults) == 0 {
		r.faultf(place{file: dir}, "this folder has neither a config.json nor task files; for a team.toml, name the file")
	}
	for _, t := range tasks {
		if owner := (agentMember{Name: t.owner()}); owner.Name != "" && !slices.Contains(config.Members, owner) {
			config.Members = append(config.Members, owner)
		}
	}
	r.importTeam(place{file: dir}, config, tasks)
}

func (r *reader) readAgentTeams(path, text string) {
	var config agentTeam
	if !r.decodeJSON(path, text, &config) {
		return
	}
	if len(config.Members) == 0 {
		r.faultf(place{file: path}, "it has no members, so it is not an Agent Teams config.json")
		return
	}
	dir, _ := filepath.Abs(filepath.Dir(path))
	var tasks []agentTask
	usual := filepath.Join(dir, "..", "..", "tasks")
	for _, folder := range []string{filepath.Join(dir, "tasks"), filepath.Join(usual, filepath.Base(dir)),
		filepath.Join(usual, nameFor(config.Name))} {
		tasks = r.loadAgentTasks(folder)
		if len(tasks) > 0 {
			break
		}
	}
	if len(tasks) == 0 {
		r.notef("no task files were found in %s or in a tasks folder beside config.json", filepath.Join(usual, filepath.Base(dir)))
	}
	r.importTeam(place{file: path}, config, tasks)
}

func (r *reader) decodeJSON(path, text string, into any) bool {
	err := json.Unmarshal([]byte(text), into)
	at := func(offset int64) place { return place{path, 1 + strings.Count(text[:offset], "\n")} }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		r.faultf(at(syntax.Offset), "this is not valid JSON: %v", err)
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		r.faultf(at(mismatch.Offset), "%s cannot be a JSON %s", cmp.Or(mismatch.Field, "the file"), mismatch.Value)
	} else {
		r.check(place{file: path}, err)
	}
	return err == nil
}

// loadAgentTasks returns a folder's tasks in the order of their numbers.
func (r *reader) loadAgentTasks(dir string) (tasks []agentTask) {
	entries, _ := os.ReadDir(dir) // a team may have no tasks
	for _, entry := range entries {
		id, isJSON := strings.CutSuffix(entry.Name(), ".json")
		if !isJSON || id == "" || !isNumber(id) || len(tasks) > maxTasks {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		t := agentTask{ID: json.Number(id), at: place{file: path}}
		if text, ok := r.load(path); ok && r.decodeJSON(path, text, &t) && t.Status != "deleted" && !t.Metadata.Internal {
			tasks = append(tasks, t)
		}
	}
	slices.SortFunc(tasks, func(a, b agentTask) int { return cmp.Or(len(a.ID)-len(b.ID), cmp.Compare(a.ID, b.ID)) })
	return tasks
}

func (r *reader) importTeam(at place, config agentTeam, tasks []agentTask) {
	r.file.Spec.Name = nameFor(config.Name)
	lead := member{agent: word{at, importedAgent}}
	plans := map[string]bool{}
	for _, m := range config.Members {
		name := nameFor(m.Name)
		if name != m.Name {
			r.notef("%q is now called %s", m.Name, name)
		}
		plans[name] = m.PlanModeRequired
		if config.LeadAgentID != "" && m.AgentID == config.LeadAgentID ||
			config.LeadAgentID == "" && (m.AgentType == "team-lead" || name == "team-lead") {
			lead.name = word{at, name}
			continue
		}
		// A plugin's agent types are written PLUGIN:TYPE.
		kind := nameFor(m.AgentType[strings.LastIndex(m.AgentType, ":")+1:])
		r.members = append(r.members, &member{name: word{at, name}, kind: word{at, kind}, agent: lead.agent})
	}
	r.setLead(lead)
	r.importTasks(tasks, plans)
}

func (r *reader) importTasks(tasks []agentTask, plans map[string]bool) {
	byID := map[json.Number]*task{}
	for i, from := range tasks {
		at := from.at
		from.Status = strings.ToLower(strings.TrimSpace(from.Status))
		t := &task{id: word{at, string(from.ID)}, subject: word{at, from.Subject}, description: word{at, from.Description},
			completed: from.Status == "completed"}
		if !slices.Contains([]string{"", "pending", "in_progress", "completed"}, from.Status) {
			r.faultf(at, "status is %.40q and must be pending, in_progress or completed", from.Status)
		}
		switch owner := from.owner(); {
		case owner == "", t.completed:
		case owner != r.lead() && r.member(owner) == nil:
			r.notef("task %d belonged to %s, who has left the team, and is now unassigned", i+1, owner)
		default:
			t.assign, t.plan = word{at, owner}, plans[owner]
			if from.Status == "in_progress" {
				r.notef("task %d was in progress; it waits for %s to claim it again", i+1, owner)
			}
		}
		if string(from.ID) != fmt.Sprint(i+1) {
			r.notef("task %s is now task %d", from.ID, i+1)
		}
		byID[from.ID], r.tasks = t, append(r.tasks, t)
	}
	// Either side of a dependency may record it, and one side may have been deleted.
	link := func(at place, first, then json.Number) {
		if byID[first] == nil || byID[then] == nil {
			r.notef("%s: the wait of task %s for task %s is dropped, as one of them is gone", filepath.Base(at.file), then, first)
		} else {
			byID[then].after = append(byID[then].after, word{at, string(first)})
		}
	}
	for _, from := range tasks {
		for _, id := range from.BlockedBy {
			link(from.at, id, from.ID)
		}
		for _, id := range from.Blocks {
			link(from.at, from.ID, id)
		}
	}
}

// nameFor turns "Security Reviewer" into a name that a team accepts.
func nameFor(text string) string {
	unaccented, _, _ := transform.String(transform.Chain(norm.NFD, runes.Remove(runes.In(unicode.Mn))), text)
	words := strings.FieldsFunc(strings.ToLower(unaccented), func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '_'
	})
	name := strings.TrimLeft(strings.Join(words, "-"), "_-")
	if name == "" && strings.TrimSpace(text) != "" { // it is all in another script
		return fmt.Sprintf("x%08x", crc32.ChecksumIEEE([]byte(unaccented)))
	}
	return name[:min(len(name), state.MaxNameLength)]
}

func (r *reader) notef(format string, args ...any) {
	r.file.Notes = append(r.file.Notes, fmt.Sprintf(format, args...))
}
