package doctor

import (
	"teamctl/internal/fail"
	"teamctl/internal/team/remote"
	"teamctl/internal/team/state"
)

// examineKeys finds the members of a signed team who can only read.
func (e *exam) examineKeys() {
	if !e.Charter.Signed() {
		return
	}
	me := e.session.Me()
	refusal := remote.RequireAdmitted(e.session, e.Charter)
	if refusal != nil {
		cause := fail.Explain(refusal)
		e.report(newFinding(RemoteTrouble, me, "this clone cannot write to the team").
			cite("its key", "%s", cause.Message).
			prescribe("Sync, which says how to get it admitted.", "teamctl", "sync"))
	}
	for _, m := range e.Charter.Roster() {
		if state.IsActive(m) && e.Charter.KeyOf(m.Clone) == nil && (refusal == nil || m.Clone != e.Charter.Members[me].Clone) {
			e.report(newFinding(RemoteTrouble, m.Name, "%s can only read", m.Name).
				cite(state.CharterPath, "its clone has no admitted key").
				prescribe("The lead admits the key that sync names in that clone, or removes the member.", "teamctl", "remote", "keys"))
		}
	}
}
