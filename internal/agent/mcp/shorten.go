package mcp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"teamctl/internal/team/flow"
)

// A model pays for every word of a result again in each later step. So an agent
// that teamctl has started is not told what it has just said, nor when and by whom
// a record was made. Any other client gets the JSON of the command line.

var (
	processes   = []string{"pid"} // which no tool has a use for
	bookkeeping = []string{"created_by", "created_at", "claimed_at", "closed_at", "asked_at", "answered_at", "last_seen", "start", "merged"}
	echoes      = []string{"description", "summary", "notes", "body", "files", "no_change", "because"}
	setting     = []string{"subject", "owner", "owns", "after", "blocked_by", "unblocked", "plan", "awaits_plan", "branch", "commit"}
	machinery   = []string{"agent", "worktree", "branch", "team", "local", "merging"}
)

// leftOutOf names the fields, at any depth, that a tool's result goes without.
func leftOutOf(tool string, started bool) []string {
	switch {
	case !started:
		return processes
	case tool == "status":
		return slices.Concat(processes, bookkeeping, echoes, machinery)
	case tool == "done":
		return slices.Concat(bookkeeping, echoes, setting, []string{"assignment"})
	case slices.Contains([]string{"task_add", "task_edit", "task_assign", "task_release", "task_cancel", "plan_submit"}, tool):
		return slices.Concat(bookkeeping, echoes)
	case tool == "pull":
		return []string{"branch", "merged"}
	case tool == "claim":
		return bookkeeping
	}
	return processes
}

// without is a JSON value that lacks the named fields, with the others in their order.
func without(value gjson.Result, fields []string) string {
	var parts []string
	switch {
	case value.IsArray():
		for _, element := range value.Array() {
			parts = append(parts, without(element, fields))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case value.IsObject():
		for key, field := range value.ForEach {
			if !slices.Contains(fields, key.Str) {
				parts = append(parts, key.Raw+":"+without(field, fields))
			}
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	return value.Raw
}

// whatFollows says in words what an agent is to do after done, or is empty if that is for it to decide.
func whatFollows(done *flow.Outcome) string {
	switch {
	case done.Next != nil:
		return fmt.Sprintf("Task %d has been claimed for you. Do it now.\n%s%s", done.Next.ID, done.Assignment, done.Next.FilesHint)
	case done.EndTurn:
		return "End your turn now, with no report. You will be woken when there is work for you."
	}
	return ""
}
