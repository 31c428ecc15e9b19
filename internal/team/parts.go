package team

import (
	"context"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// The packages of operations each name the parts of a Session that they use.

// Standpoint says who is acting, where and when.
type Standpoint interface {
	Team() state.Name
	ID() state.ID
	Me() state.MemberName
	Here() git.Checkout
	Seat() *clone.Seat
	Options() Options
	OwnAgent() *clone.Agent
	Link() (gitbus.RemoteState, bool)
	Local() (clone.Local, error)
	StateDir() string
	Now() time.Time
	Notef(format string, args ...any)
}

// Reader reads the team, and finds the caller in it.
type Reader interface {
	Read(ctx context.Context) (*state.View, error)
	ReadAny(ctx context.Context) (*state.View, error)
	ReadLocal(ctx context.Context) (*state.View, error)
	ReadLocalAny(ctx context.Context) (*state.View, error)
	ReadAsActor(ctx context.Context) (*state.View, *state.Member, error)
	Self(v *state.View) (*state.Member, error)
	ReaderOf(v *state.View) (*state.Member, error)
	Actor(v *state.View) (*state.Member, error)
}

// Decider changes the team, one commit for each operation.
type Decider interface {
	Decide(ctx context.Context, op func(t *state.Txn) error) error
	DecideAsLead(ctx context.Context, what string, op func(t *state.Txn) error) error
	RequirePerson(c *state.Charter, what string, forcing bool) error
}

// Publisher says which commits may leave the machine.
type Publisher interface {
	NeedsScreening(ctx context.Context, v *state.View, commits ...git.Hash) bool
	Screen(ctx context.Context, commits ...git.Hash) error
	RequirePushed(ctx context.Context, v *state.View, remote string, commits ...git.Hash) error
	AskPrePushHook(ctx context.Context, remote string, commits ...git.Hash) error
	FetchBase(ctx context.Context, base git.Branch, remote string)
}

// Seating finds the members' checkouts in this clone.
type Seating interface {
	Seats() (map[state.MemberName]*clone.Seat, error)
	SeatOf(name state.MemberName) (*clone.Seat, error)
	WorkplaceOf(m *state.Member) (*clone.Seat, error)
}
