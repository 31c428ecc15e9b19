package state

// Paths are the two places in which a message may lie.
func (id MessageID) Paths() [2]string { return [2]string{id.recentPath(), id.archivePath()} }

// Paths are where a record lies while it is open, and once it is closed.
func (tb table[N, T, P]) Paths(n N) (open, closed string) { return tb.OpenPath(n), tb.closedPath(n) }

// Last is the number that was last given to a record.
func (tb table[N, T, P]) Last(v *View) (N, error) { return tb.last(v) }

// PagePath is the file that holds a page of a member's backlog.
func PagePath(name MemberName, n int) string { return pagePath(name, n) }
