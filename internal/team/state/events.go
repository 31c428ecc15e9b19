package state

// EventAdd is a member joining the team.
const EventAdd Event = "add"

// The events of taking work.
const (
	EventClaim Event = "claim"
	EventOffer Event = "offer"
)

// EventConfig is a change of policy.
const EventConfig Event = "config"

// EventDelete is the last operation of a team.
const EventDelete Event = "delete"

// EventDone is the completion of a task.
const EventDone Event = "done"

// The mail and the event of an unanswered blocker reaching the lead.
const (
	KindEscalation Kind  = "escalation"
	EventEscalate  Event = "escalate"
)

// The mail and the events of reviews.
const (
	KindDisagreement Kind = "disagreement"

	EventFinding   Event = "finding"
	EventResolve   Event = "resolve"
	EventSynthesis Event = "synthesis"
)

// EventAlive is a run showing those of other clones that it is still there.
const EventAlive Event = "alive"

// EventInit is the first operation of a team.
const EventInit Event = "init"

// The events of a member arriving from another clone.
const (
	EventJoin     Event = "join"
	EventTakeover Event = "takeover"
)

// EventLand is handed-over work reaching the base.
const EventLand Event = "land"

// EventMend is malformed records being put back to their last good version.
const EventMend Event = "mend"

// EventGather is finished work being put on a branch for a pull request.
const EventGather Event = "gather"

// EventGive is files passing from their holders to another member.
const EventGive Event = "give"

// The events of a member asking for files outside its task.
const (
	EventTake    Event = "take"
	EventDispute Event = "dispute"
)

// EventPark is commits being taken back that had already been pushed.
const EventPark Event = "park"

// EventTidy is a member leaving the branch of a task that is over.
const EventTidy Event = "tidy"

// The events of a team resting.
const (
	EventPause  Event = "pause"
	EventResume Event = "resume"
)

// The events of plans.
const (
	EventPlanSubmit  Event = "plan_submit"
	EventPlanApprove Event = "plan_approve"
	EventPlanReject  Event = "plan_reject"
	EventPlanRevoke  Event = "plan_revoke"
)

// The events of a task leaving its holder unfinished.
const (
	EventRelease Event = "release"
	EventAssign  Event = "assign"
	EventCancel  Event = "cancel"
)

// EventRemove is one member leaving the team.
const EventRemove Event = "remove"

// EventReopen is finished work going back to its author.
const EventReopen Event = "reopen"

// EventScratch is a write to a scratch note.
const EventScratch Event = "scratch"

// The events of mail.
const (
	EventSend      Event = "send"
	EventBroadcast Event = "broadcast"
	EventRead      Event = "read"
	EventIdle      Event = "idle"
)

// EventShare is a handover that frees no files: a teammate's commits, taken mid-task.
const EventShare Event = "share"

// The events of the shutdown handshake.
const (
	EventShutdownRequest Event = "shutdown_request"
	EventShutdownApprove Event = "shutdown_approve"
	EventShutdownReject  Event = "shutdown_reject"
)

// EventForcedStop is a member being shut down without its approval.
const EventForcedStop Event = "forced_stop"

// EventLead is the lead's role passing to another member.
const EventLead Event = "lead"

// The events of planning work.
const (
	EventTaskAdd  Event = "task_add"
	EventTaskEdit Event = "task_edit"
	EventImport   Event = "import"
)

// EventTemplate is a change to the team's own templates.
const EventTemplate Event = "template"

// Event names what an operation did, in its commit's Event trailer.
type Event string

// EventUnblock is the lead ending a wait by asking for a stub.
const EventUnblock Event = "unblock"
