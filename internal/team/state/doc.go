// Package state is a team's records, and the rules that need only a snapshot of
// them. A View reads one commit, and a Txn turns it into the next. It runs no
// git, opens no file and has no clock of its own: all that it may ask is in
// Surroundings, so its rules are tested in memory.
package state
