package mail

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/team/template"
	"teamctl/internal/words"
)

// Intent is what a message is meant to do.
type Intent string

// Urgency is whether a message can wait for its reader's next pause.
type Urgency string

// MessageType is how a message should travel.
type MessageType string

// The intents, urgencies and types that advice knows.
const (
	IntentUpdate       Intent = "update"
	IntentQuestion     Intent = "question"
	IntentIntegration  Intent = "integration"
	IntentBlocker      Intent = "blocker"
	IntentSharedChange Intent = "shared-change"
	IntentShutdown     Intent = "shutdown"

	Normal Urgency = "normal"
	Urgent Urgency = "critical"

	TypeDirect    MessageType = "message"
	TypeBroadcast MessageType = "broadcast"
	TypeShutdown  MessageType = "shutdown_request"
)

// Situation is what someone wants advice on.
type Situation struct {
	Intent   Intent
	Audience []string // names as typed, or "all"
	Urgency  Urgency
}

// Advice says which kind of message fits, why, and how to send it.
type Advice struct {
	Type    MessageType `json:"type"`
	Reason  string      `json:"reason"`
	Command string      `json:"command"`
}

// audience is a Situation's readers, with what the team says about the asker.
type audience struct {
	names    []state.MemberName
	everyone bool
	lead     state.MemberName // set if the asker is someone else
	overRate bool
}

// Advise answers without a team, taking the names on trust.
func Advise(sit Situation) (*Advice, error) {
	var to audience
	for _, text := range sit.Audience {
		to.everyone = to.everyone || meansEveryone(text)
		if !meansEveryone(text) {
			name, err := state.ParseMemberName(text)
			if err != nil {
				return nil, err
			}
			to.names = append(to.names, name)
		}
	}
	return sit.advise(to)
}

func meansEveryone(text string) bool {
	return slices.Contains([]string{"all", "everyone", "*"}, state.FoldName(text))
}

// AdviseMember answers for the caller: names must be members, and a broadcast is not
// advised where it would be refused.
func AdviseMember(ctx context.Context, s Session, sit Situation) (*Advice, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	to := audience{everyone: slices.ContainsFunc(sit.Audience, meansEveryone)}
	if to.everyone {
		to.names = v.Charter.Names(func(m *state.Member) bool { return state.IsActive(m) && m.Name != s.Me() })
	} else {
		for _, text := range sit.Audience {
			m, err := v.Charter.FindActive(text)
			if err != nil {
				return nil, err
			}
			to.names = append(to.names, m.Name)
		}
	}
	if s.Me() != "" && s.Me() != v.Charter.Lead {
		recent, err := v.Broadcasts(s.Me(), s.Now())
		if err != nil {
			return nil, err
		}
		to.lead, to.overRate = v.Charter.Lead, v.OverRate(s.Me(), recent) != nil
	}
	return sit.advise(to)
}

func (sit Situation) advise(to audience) (*Advice, error) {
	intent, urgency := Intent(strings.ReplaceAll(state.FoldKey(string(sit.Intent)), "_", "-")),
		cmp.Or(Urgency(state.FoldName(string(sit.Urgency))), Normal)
	if err := fail.First(
		state.OneOf("the intent", intent, IntentUpdate, IntentQuestion, IntentIntegration, IntentBlocker, IntentSharedChange, IntentShutdown),
		state.OneOf("the urgency", urgency, Normal, Urgent),
	); err != nil {
		return nil, fail.BadSituation.Errorf("%v", err).
			Hintf("run `teamctl advise --intent INTENT --audience NAMES|all --urgency normal|critical`")
	}
	if intent == IntentShutdown {
		return to.shutdown(), nil
	}
	content := "TEXT"
	switch intent {
	case IntentIntegration:
		content = template.Integration.Flags()
	case IntentBlocker:
		content = template.Blocker.Flags()
	}
	interrupts := intent == IntentBlocker || intent == IntentSharedChange
	names := strings.ReplaceAll(words.Join(to.names), " ", "")
	if to.everyone {
		names = "" // narrowing it down is the advice
	}
	direct := &Advice{Type: TypeDirect, Command: "teamctl send " + cmp.Or(names, "NAME") + " " + content}
	switch {
	case to.everyone && interrupts && urgency == Urgent && to.overRate:
		direct.Reason = "You have used up this hour's broadcasts; the lead can pass it on to everyone."
		direct.Command = "teamctl send " + string(to.lead) + " " + content
	case to.everyone && interrupts && urgency == Urgent:
		if intent == IntentBlocker {
			content += " --set waits_on=NAME"
		}
		return &Advice{TypeBroadcast, "It is critical and affects everyone, which is worth interrupting them all.",
			"teamctl broadcast --because " + string(intent) + " " + content}, nil
	case to.everyone && interrupts:
		direct.Reason = "It is not critical, so tell only those whose work it touches."
	case to.everyone:
		direct.Reason = "Routine mail is never broadcast; pick those who must act on it."
	case intent == IntentBlocker:
		direct.Reason = "A blocker goes first to whoever can end it; the lead is told if it goes unanswered."
	default:
		direct.Reason = "It concerns particular members, and a direct message interrupts nobody else."
	}
	return direct, nil
}

func (to audience) shutdown() *Advice {
	if to.lead != "" {
		return &Advice{TypeDirect, "Only the lead requests a shutdown, so tell the lead.", "teamctl send " + string(to.lead) + " TEXT"}
	}
	whom := cmp.Or(strings.ReplaceAll(words.Join(to.names), ",", ""), "NAME")
	if to.everyone {
		whom = "--all"
	}
	return &Advice{TypeShutdown, "Shutdown requests go one by one: each teammate gets an ID of its own to answer.",
		"teamctl shutdown request " + whom}
}
