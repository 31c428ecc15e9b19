// Package template outlines the messages that should never be vague: the built-
// in templates, a team's own, and the checks of their fields. It needs only a
// view of the team.
package template
