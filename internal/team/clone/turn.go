package clone

import (
	"os"
	"strconv"

	"teamctl/internal/team/state"
)

// Allowance is the money, in US dollars, that is set aside for the turn which a
// member's agent is in. It means nothing unless that agent is working.
func Allowance(s Session, name state.MemberName) float64 {
	data, _ := os.ReadFile(AgentFile(s, name, "allowance"))
	usd, _ := strconv.ParseFloat(string(data), 64)
	return usd
}

// SetAllowance records it.
func SetAllowance(s Session, name state.MemberName, usd float64) error {
	if usd == Allowance(s, name) {
		return nil
	}
	return WriteFile(AgentFile(s, name, "allowance"), strconv.AppendFloat(nil, usd, 'f', -1, 64))
}

// Life tells the latest start of a member's supervisor from all others.
func Life(s Session, name state.MemberName) string {
	data, _ := os.ReadFile(AgentFile(s, name, "life"))
	return string(name) + "@" + string(data)
}

// BeginLife records a start.
func BeginLife(s Session, name state.MemberName) error {
	return WriteFile(AgentFile(s, name, "life"), strconv.AppendInt(nil, s.Now().UnixMilli(), 10))
}
