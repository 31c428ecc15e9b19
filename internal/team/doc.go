// Package team is one member acting on one team: who that is, how it reads, and
// how each of its decisions becomes one commit on the bus. The operations stand
// in the packages below this folder, and the records and their rules in state.
// None of them prints, exits or knows a flag: what users must act on is a
// *fail.Error.
package team
