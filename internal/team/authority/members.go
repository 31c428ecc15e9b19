package authority

import (
	"maps"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/ownership"
)

// charter judges a teammate's change to team.toml, by making the permitted
// changes to the earlier version. It learns the clone of a key that is joining.
func (j *judge) charter(signer state.Fingerprint) error {
	if !slices.Contains(j.paths, state.CharterPath) {
		return nil
	}
	want, now, err := versions[state.Charter](j, state.CharterPath)
	if err != nil {
		return err
	}
	want.MoveTo(now.Format) // whichever clone writes first does that
	key := want.Key(signer)
	for _, name := range slices.Sorted(maps.Keys(now.Members)) {
		if old, m := want.Members[name], now.Members[name]; old == nil || old.Clone != m.Clone {
			if err := arrive(want, key, old, m); err != nil {
				return err
			}
		}
	}
	j.clone = key.Clone
	for _, name := range slices.Sorted(maps.Keys(want.Members)) {
		old, m := want.Members[name], now.Members[name]
		if m == nil {
			return breach("takes %s off the roster, which is for the lead's clone to do", name)
		}
		old.Absorbed = m.Absorbed
		if j.own(name) {
			old.Branch, old.Home, old.Start = m.Branch, m.Home, m.Start
			sd, err := j.after.Shutdown(name)
			if err != nil {
				return err
			}
			old.Stopped = old.Stopped || m.Stopped && sd.Status == state.Approved
		}
		if !same(old, m) {
			return breach("changes the member %s, which is for the lead's clone to do", name)
		}
		j.regranted = append(j.regranted, name)
	}
	line, err := state.LoadOrZero[queue.Record](j.before, queue.Path)
	if err != nil {
		return err
	}
	// The lead's place in the queue is served by whichever commit frees the file.
	if path, grown, err := state.Example(absorbed(now).Minus(absorbed(j.before.Charter)).Minus(line.AwaitedBy(want.Lead).Region().Fold())); grown || err != nil {
		return fail.First(err, breach("keeps %q out of all tasks, which is for the lead's clone to do", path))
	}
	return fail.First(
		unless(same(want.Keys, now.Keys), "changes the keys, which is for the lead's clone to do"),
		unless(want.Lead == now.Lead, "makes %s the lead, which is for the lead's clone to do", now.Lead),
		unless(want.DeletedAt.Equal(now.DeletedAt), "deletes the team, which is for the lead's clone to do"),
		unless(same(want, now), "changes the team's policy or settings, which is for the lead's clone to do"),
	)
}

// onlyMovesFormat reports whether team.toml changes in nothing but its format.
func (j *judge) onlyMovesFormat() bool {
	moved := *j.before.Charter
	moved.MoveTo(j.after.Charter.Format)
	return same(&moved, j.after.Charter)
}

// arrive brings a member into the signer's clone, as far as the lead has allowed it.
func arrive(c *state.Charter, key *state.Key, old, m *state.Member) error {
	if other := c.KeyOf(m.Clone); other != nil && other != key {
		return breach("puts %s into the clone of another key", m.Name)
	}
	for _, other := range c.Members {
		if key.Clone == "" && other.Clone == m.Clone && other != old && !other.Removed {
			return unadmitted("claims the clone of %s", other.Name)
		}
	}
	if old != nil {
		if !key.Spend(m.Name, m.Clone, true) {
			return unadmitted("takes %s over without the lead's leave", m.Name)
		}
		old.Clone = m.Clone
		return nil
	}
	if !key.Spend(m.Name, m.Clone, false) {
		return unadmitted("adds the member %s without the lead's leave", m.Name)
	}
	joined := *m
	joined.Founder, joined.Stopped, joined.Removed = false, false, false
	c.Members[m.Name] = &joined
	return nil
}

func absorbed(c *state.Charter) ownership.Region {
	var grants []state.Grant
	for _, m := range c.Roster() {
		grants = append(grants, m.Absorbed...)
	}
	return state.RegionOf(grants)
}

// shutdown lets a member answer the lead's request, and lets that request be
// repeated after a rejection.
func (j *judge) shutdown(path string) error {
	name, err := j.memberOf(path)
	if err != nil {
		return err
	}
	old, now, err := versions[state.Shutdown](j, path)
	if err != nil {
		return err
	}
	old, now = orZero(old), orZero(now)
	r, err := j.after.Request(string(now.Request))
	if err != nil {
		return err
	}
	answered := old.Status == state.Unanswered && now.Request == old.Request && (now.Status == state.Approved || now.Status == state.Rejected)
	repeated := old.Status == state.Rejected && now.Request != old.Request && now.Status == state.Unanswered
	return unless(j.own(name) && (answered || repeated) && r != nil && r.Kind == state.ShutdownRequest && r.To == name &&
		r.Status == now.Status,
		"asks for the shutdown of %s or answers for it, which is not for this clone to do", name)
}

// repeats reports whether r only asks again a member of the signer's who has
// rejected a shutdown.
func (j *judge) repeats(r *state.Request) (bool, error) {
	if r == nil || r.Kind != state.ShutdownRequest || r.From != j.before.Charter.Lead || !j.own(r.To) {
		return false, nil
	}
	sd, err := j.before.Shutdown(r.To)
	return err == nil && sd.Status == state.Rejected && r.Body == sd.Repeated(), err
}

func (j *judge) pauses(path string) error {
	if _, _, err := versions[state.Pauses](j, path); err != nil {
		return err
	}
	founders := j.after.Charter.Names(func(m *state.Member) bool { return m.Founder && j.own(m.Name) })
	return unless(len(founders) > 0, "pauses or resumes the team, which is for the lead's or the founder's clone to do")
}
