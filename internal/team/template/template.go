package template

import (
	"cmp"
	"slices"
	"strings"

	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Template is the outline of a kind of message that should never be vague.
type Template struct {
	Name      string  `toml:"-"                   json:"name"`
	Title     string  `toml:"title"               json:"title"`
	Broadcast bool    `toml:"broadcast,omitempty" json:"broadcast"` // it may go to everyone; the others are routine
	Question  bool    `toml:"question,omitempty"  json:"question"`  // it waits for an answer
	Own       bool    `toml:"-"                   json:"own"`       // the team added it
	Fields    []Field `toml:"fields"              json:"fields"`
}

// Field is one labelled part of a Template.
type Field struct {
	Key      string   `toml:"key"                json:"key"`
	Label    string   `toml:"label"              json:"label"`
	About    string   `toml:"about,omitempty"    json:"about,omitempty"`
	Choices  []string `toml:"choices,omitempty"  json:"choices,omitempty"`
	Optional bool     `toml:"optional,omitempty" json:"optional"`
	From     string   `toml:"-"                  json:"filled_from,omitempty"` // what of the team's state fills it

	check func(value string) string // says what is wrong with a value, or ""
}

// Values fills a template, by field key.
type Values map[string]string

// The built-in templates.
var (
	Assignment = Template{Name: "assignment", Title: "Task assignment", Fields: []Field{
		{Key: "task", Label: "Task", About: "the task's number", From: "the recipient's task"},
		{Key: "subject", Label: "Subject", About: "the task in a line", From: "the task"},
		{Key: "files", Label: "Owned files", About: "the patterns it may change", From: "the task"},
		{Key: "requirements", Label: "Requirements", About: "what must be true when it is done", From: "the task's description"},
		{Key: "contract", Label: "Interface contract", About: "the names and types that others rely on"},
	}}
	Integration = Template{Name: "integration", Title: "Interface ready", Broadcast: true, Fields: []Field{
		{Key: "interface", Label: "Interface", About: "its name"},
		{Key: "file", Label: "File", About: "where it is defined", From: "your commits, if they change one file"},
		{Key: "exports", Label: "Exports", About: "the signatures to use"},
		{Key: "commit", Label: "Commit to pull", About: "the commit that has it", From: "your branch"},
	}}
	Blocker = Template{Name: "blocker", Title: "Blocked", Broadcast: true, Fields: []Field{
		{Key: "task", Label: "Task", About: "what you are working on", From: "your task"},
		{Key: "blocker", Label: "Blocker", About: "what stops you"},
		{Key: "impact", Label: "Impact", About: "what cannot go on meanwhile"},
		{Key: "options", Label: "Options", About: "the ways out that you see"},
		{Key: "waits_on", Label: "Waiting on", About: "the members who can end it", From: "the recipients"},
	}}
	Completion = Template{Name: "completion", Title: "Task complete", Fields: []Field{
		{Key: "task", Label: "Task", About: "what was finished", From: "your task, or your last one"},
		{Key: "changes", Label: "Changes", About: "what changed in each file", From: "your commits"},
		{Key: "notes", Label: "Integration notes", About: "what others need to know", From: "the summary of a completed task"},
	}}
	Review = Template{Name: "review", Title: "Review", Fields: []Field{
		{Key: "target", Label: "Target", About: "what was reviewed", From: "init --target"},
		{Key: "dimension", Label: "Dimension", About: "what you looked for", From: "your findings, or your name"},
		{Key: "critical", Label: "Critical", About: "how many", From: "your open findings", check: checkCount},
		{Key: "high", Label: "High", About: "how many", From: "your open findings", check: checkCount},
		{Key: "medium", Label: "Medium", About: "how many", From: "your open findings", check: checkCount},
		{Key: "low", Label: "Low", About: "how many", From: "your open findings", check: checkCount},
		{Key: "top_finding", Label: "Top finding", About: "the gravest one, or none", From: "your open findings"},
	}}
	Investigation = Template{Name: "investigation", Title: "Investigation", Fields: []Field{
		{Key: "hypothesis", Label: "Hypothesis", About: "what was tested", From: "your task's subject"},
		{Key: "verdict", Label: "Verdict", Choices: []string{string(state.Confirmed), string(state.Falsified), string(state.Inconclusive)}},
		{Key: "confidence", Label: "Confidence", About: "high, medium, low or a percentage"},
		{Key: "evidence", Label: "Evidence", About: "file:line and what it shows", check: checkEvidence},
		{Key: "fix", Label: "Fix", About: "what to change, or none"},
	}}
	Shutdown = Template{Name: "shutdown", Title: "Shutdown report", Fields: []Field{
		{Key: "status", Label: "Task status", About: "where your task stands", From: "your tasks"},
		{Key: "files", Label: "Files modified", About: "the files you changed", From: "your commits"},
		{Key: "pending", Label: "Pending work", About: "what is left, or none", From: "none, if you hold no task"},
	}}
)

// Builtin lists the templates that every team has.
func Builtin() []Template {
	return []Template{Assignment, Integration, Blocker, Completion, Review, Investigation, Shutdown}
}

// Render writes the template as plain text. A field with no value reads "none".
// Further lines of a value are indented, so that they cannot pass for a field.
func (tp Template) Render(fill Values) string {
	var out strings.Builder
	out.WriteString(tp.Title + "\n")
	for _, field := range tp.Fields {
		switch value := strings.TrimSpace(fill[field.Key]); {
		case value == "":
			out.WriteString(field.Label + ": none\n")
		case strings.Contains(value, "\n"):
			out.WriteString(field.Label + ":\n  " + strings.ReplaceAll(value, "\n", "\n  ") + "\n")
		default:
			out.WriteString(field.Label + ": " + value + "\n")
		}
	}
	return out.String()
}

// field finds a field by its key or its label.
func (tp Template) field(typed string) (Field, bool) {
	key := state.FoldKey(typed)
	at := slices.IndexFunc(tp.Fields, func(f Field) bool { return f.Key == key })
	if at < 0 {
		at = slices.IndexFunc(tp.Fields, func(f Field) bool { return state.FoldKey(f.Label) == key })
	}
	if at < 0 {
		return Field{}, false
	}
	return tp.Fields[at], true
}

// Wanted says in a few words what goes in the field.
func (f Field) Wanted() string {
	return cmp.Or(strings.Join(f.Choices, "|"), f.About, strings.ToLower(f.Label))
}

// flag is the field on a command line, with a placeholder that sending refuses.
func (f Field) flag() string { return "--set " + f.Key + "=" + words.Quote("<"+f.Wanted()+">") }

// Flags is what to add to send or broadcast to use the template, leaving out
// the fields that the team's state can fill.
func (tp Template) Flags() string {
	flags := "--template " + tp.Name
	for _, f := range tp.Fields {
		if f.From == "" && !f.Optional {
			flags += " " + f.flag()
		}
	}
	return flags
}
