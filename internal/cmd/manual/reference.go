package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/fail"
)

const preface = "# Commands\n\n" +
	"Generated from the commands' help by `go run ./internal/cmd/manual -reference docs/commands.md`.\n\n" +
	"With `--json`, standard output is one JSON document: an array for a list, else an object. " +
	"An error goes to standard error, with `--json` as `{\"code\", \"message\", \"hint\"}`. " +
	"Nothing prompts unless standard input is a terminal.\n\n" +
	`| Exit code | Meaning |
|---|---|
| 0 | done |
| 1 | failure |
| 2 | wrong usage or bad input |
| 3 | refused by a team rule |
| 4 | nothing there: no task to claim, or no mail in time |
| 5 | the remote is out of reach |
| 6 | the command run has stopped with work left |
| 130 | interrupted |

Every command takes:

`

// reference writes every visible command as one Markdown page.
func reference(root *cobra.Command) string {
	var page strings.Builder
	page.WriteString(preface + fenced(root.PersistentFlags().FlagUsages()))
	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "\n## %s\n", strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				describe(&page, cmd)
			}
		}
	}
	page.WriteString("\n## Error codes\n\n| Code | Exit | Cause |\n|---|---|---|\n")
	for _, cause := range fail.Causes() {
		fmt.Fprintf(&page, "| `%s` | %d | %s |\n", cause.Code, cause.Class, cause.Meaning)
	}
	return page.String()
}

func describe(page *strings.Builder, cmd *cobra.Command) {
	if cmd.Hidden {
		return
	}
	if !cmd.HasSubCommands() || cmd.Long != "" {
		fmt.Fprintf(page, "\n### `%s`\n\n%s\n", strings.TrimPrefix(strings.TrimSuffix(cmd.UseLine(), " [flags]"), "teamctl "),
			cmp.Or(cmd.Long, cmd.Short+"."))
	}
	if !cmd.HasSubCommands() {
		page.WriteString("\n" + fenced(strings.Trim(cmd.Example+"\n\n"+cmd.LocalFlags().FlagUsages(), "\n")))
	}
	for _, verb := range cmd.Commands() {
		describe(page, verb)
	}
}

func fenced(text string) string { return "```text\n" + strings.TrimSuffix(text, "\n") + "\n```\n" }
