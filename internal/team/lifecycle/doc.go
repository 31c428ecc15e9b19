// Package lifecycle starts and ends teams and memberships: init, add, join, the
// lead's succession, shutdown, remove and delete, with the settings and the
// mending of a team as a whole. It makes sessions and takes them apart, so it
// is the one package that has the whole team.Session.
package lifecycle
