package run

import "teamctl/internal/team/recap"

// The types in which a run ends.
type (
	Stop     = recap.Stop
	Summary  = recap.Summary
	Left     = recap.Left
	Landed   = recap.Landed
	Leftover = recap.Leftover
)

// The ways in which a run ends.
const (
	Done        = recap.Done
	Judgement   = recap.Judgement
	Budget      = recap.Budget
	Deadline    = recap.Deadline
	AgentsDown  = recap.AgentsDown
	BaseBroken  = recap.BaseBroken
	Landing     = recap.Landing
	Blocked     = recap.Blocked
	LeadSilent  = recap.LeadSilent
	Paused      = recap.Paused
	Deleted     = recap.Deleted
	Interrupted = recap.Interrupted
)
