package team

import (
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// Seats returns the checkouts that the team's members have in this clone.
func (s *Session) Seats() (map[state.MemberName]*clone.Seat, error) {
	seats, err := clone.AllSeats(s.here, s.team)
	byMember := map[state.MemberName]*clone.Seat{}
	for _, seat := range seats {
		if seat.TeamID == s.id {
			byMember[seat.Member] = seat
		}
	}
	return byMember, err
}

// SeatOf returns a member's checkout in this clone, or nil if it has none.
func (s *Session) SeatOf(name state.MemberName) (*clone.Seat, error) {
	if s.seat != nil && s.seat.Member == name {
		return s.seat, nil
	}
	seats, err := s.Seats()
	return seats[name], err
}

// WorkplaceOf returns the checkout in which a member works in this clone, or
// nil. A member without a branch works in the founder's.
func (s *Session) WorkplaceOf(m *state.Member) (*clone.Seat, error) {
	seats, err := s.Seats()
	for _, seat := range seats {
		if (seat.Member == m.Name || m.Branch == "" && seat.Home) && seat.Usable() {
			return seat, err
		}
	}
	return nil, err
}
