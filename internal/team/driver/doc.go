// Package driver holds the rules for whatever drives a member, be it a spawned
// agent or echo-back: where it may run and edit, when it should rest, and what
// is done for one that cannot run git. It opens sessions and acts through the
// other packages, so it has the whole team.Session. It starts no process.
package driver
