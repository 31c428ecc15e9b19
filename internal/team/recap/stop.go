package recap

// Stop is why a run has ended.
type Stop string

// The ways in which a run ends.
const (
	Done        Stop = "done"
	Judgement   Stop = "judgement"
	Budget      Stop = "budget"
	Deadline    Stop = "deadline"
	AgentsDown  Stop = "agents_down"
	BaseBroken  Stop = "base_broken"
	Landing     Stop = "landing"
	Blocked     Stop = "blocked"
	LeadSilent  Stop = "lead_silent" // of a run that has joined
	Paused      Stop = "paused"
	Deleted     Stop = "deleted"
	Interrupted Stop = "interrupted"
)

// Words puts it as a clause.
func (s Stop) Words() string {
	return map[Stop]string{
		Done:        "all has landed",
		Judgement:   "a decision waits for the lead",
		Budget:      "the budget is used up",
		Deadline:    "no time is left",
		AgentsDown:  "the agents are down",
		BaseBroken:  "the base fails the check",
		Landing:     "finished work cannot land",
		Blocked:     "no agent can take what is left",
		LeadSilent:  "the lead's clone has been silent for stale_after",
		Paused:      "the team was paused",
		Deleted:     "the team was deleted",
		Interrupted: "it was interrupted",
	}[s]
}

// Unasked reports whether work is left although nobody has ended the run.
func (s Stop) Unasked() bool { return s != Done && s != Interrupted && s != Paused && s != Deleted }
