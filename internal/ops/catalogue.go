package ops

import "slices"

// All lists the catalogue.
func All() []Operation {
	return []Operation{
		Prime(), Status(), Doctor(),
		Inbox(), Wait(), Show(), Send(), Broadcast(),
		TaskAdd(), TaskDiff(), TaskEdit(), TaskAssign(), TaskRelease(), TaskCancel(), TaskReopen(), Claim(), Done(),
		PlanSubmit(), Approve(), Reject(), PlanRevoke(),
		OwnTake(), OwnRelease(), OwnGive(), OwnAbsorb(), Check(),
		Commit(), Settle(), Pull(), Merge(), FindingsAdd(),
		Add(), ShutdownRequest(), ShutdownApprove(), ShutdownReject(),
	}
}

// For lists the operations that a role is offered.
func For(role Role) []Operation {
	return slices.DeleteFunc(All(), func(op Operation) bool { return op.Describe().For&role == 0 })
}
