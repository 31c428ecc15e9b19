// Package fault marks the steps at which a test may kill the process or make
// it see an error. Without the build tag "faults" every mark compiles to
// nothing. It knows nothing of what the steps do.
package fault
