//go:build unix

package main

import (
	"fmt"
	"strings"
)

// importRow shows that five times the tasks take five times as long.
func importRow(l *lab) *result {
	const phase, times = 50, 5
	r := &result{title: fmt.Sprintf("a checklist of %d tasks in phases of %d", times*l.openTasks, phase)}
	importing := func(tasks int) *subject {
		var plan strings.Builder
		for n := range tasks {
			if n%phase == 0 {
				fmt.Fprintf(&plan, "## Phase %d\n", n/phase)
			}
			fmt.Fprintf(&plan, "- [ ] Add part %d in src/phase%d/part%d.go\n", n, n/phase, n)
		}
		s := &subject{name: fmt.Sprintf("import %d tasks", tasks), rounds: 5}
		s.before = func() {
			dir := newProject(l.folder("import"))
			l.teamctl(dir, "init", "shop").run()
			s.command = l.teamctl(dir, "task", "import", "-").reading(plan.String()).saying(fmt.Sprintf("Imported %d tasks", tasks))
		}
		return s
	}
	big, small := importing(times*l.openTasks), importing(l.openTasks)
	l.measure(r, big, small)
	r.ratio(big, small, 1.3*times)
	return r
}
