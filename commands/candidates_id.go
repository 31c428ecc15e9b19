package commands

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/review"
	"teamctl/internal/team/state"
)

// idCandidates tells the kinds of ID apart by where they stand.
func idCandidates(ctx context.Context, session *team.Session, s slot) []candidate {
	tasks := func(keep func(*state.Task) bool, filter insight.TaskFilter) []candidate {
		list, _ := insight.Tasks(ctx, session, filter)
		list = slices.DeleteFunc(list, func(t *state.Task) bool { return keep != nil && !keep(t) })
		return each(list, func(t *state.Task) candidate { return candidate{number(t.ID), t.Subject} })
	}
	requests := func(kind state.RequestKind, status state.RequestStatus) []candidate {
		list, _ := insight.Requests(ctx, session, kind, status != state.Unanswered)
		list = slices.DeleteFunc(list, func(r *state.Request) bool {
			return r.Status != status || kind == state.ShutdownRequest && r.To != session.Me()
		})
		return each(list, requestCandidate)
	}
	open := insight.TaskFilter{Open: true}
	switch {
	case s.flag == "reply-to" || s.flag == "message":
		return messageCandidates(ctx, session)
	case s.flag == "after":
		return tasks(nil, open)
	case s.flag != "":
		return tasks(nil, insight.TaskFilter{})
	}
	switch s.command {
	case "approve", "reject":
		return awaitingVerdict(ctx, session)
	case "plan revoke":
		return requests(state.PlanRequest, state.Approved)
	case "shutdown approve", "shutdown reject":
		return requests(state.ShutdownRequest, state.Unanswered)
	case "show":
		return slices.Concat(awaitingVerdict(ctx, session), requests(state.ShutdownRequest, state.Unanswered),
			tasks(nil, open), messageCandidates(ctx, session))
	case "findings resolve":
		return findingCandidates(ctx, session)
	case "claim":
		return tasks(func(t *state.Task) bool { return len(t.BlockedBy) == 0 }, insight.TaskFilter{Status: state.Pending})
	case "done":
		return tasks(func(t *state.Task) bool { return t.Owner == session.Me() }, insight.TaskFilter{Status: state.InProgress})
	case "task release":
		return tasks(nil, insight.TaskFilter{Status: state.InProgress})
	case "task reopen":
		return tasks(func(t *state.Task) bool { return !t.Open() }, insight.TaskFilter{})
	case "task show", "task graph":
		return tasks(nil, insight.TaskFilter{})
	}
	return tasks(nil, open)
}

func requestCandidate(r *state.Request) candidate {
	return candidate{string(r.ID), fmt.Sprintf("%s: %s", r.From, r.Body)}
}

// awaitingVerdict lists open plans, and workers' commands and searches.
func awaitingVerdict(ctx context.Context, session *team.Session) []candidate {
	status, err := insight.ReadStatus(ctx, session)
	if err != nil {
		return nil
	}
	return each(slices.DeleteFunc(status.Requests, func(r *state.Request) bool { return r.Kind == state.ShutdownRequest }), requestCandidate)
}

// messageCandidates lists the caller's recent mail, newest first.
func messageCandidates(ctx context.Context, session *team.Session) []candidate {
	entries, _ := insight.Log(ctx, session, insight.LogFilter{Member: string(session.Me()), Limit: 20})
	var found []candidate
	for _, e := range slices.Backward(entries) {
		for _, m := range e.Messages {
			if slices.Contains(m.To, session.Me()) {
				found = append(found, candidate{string(m.ID), fmt.Sprintf("%s: %s", m.From, m.Body)})
			}
		}
	}
	return found
}

func findingCandidates(ctx context.Context, session *team.Session) []candidate {
	findings, _ := review.Findings(ctx, session, review.FindingFilter{Open: true})
	return each(findings, func(x *state.Finding) candidate { return candidate{number(x.ID), x.Claim()} })
}
