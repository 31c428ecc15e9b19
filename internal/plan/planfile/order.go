package planfile

import (
	"slices"
	"strings"
)

// nest makes a task wait for its parts, and the parts for what the task waits for.
func (d *draft) nest() {
	starts := map[*node]*node{}
	wholes := slices.DeleteFunc(slices.Clone(d.nodes), func(n *node) bool { return len(n.children) == 0 })
	for _, whole := range wholes {
		start := d.join()
		if whole.state == shelved {
			start.waitFor(whole)
		}
		for _, e := range whole.waits {
			if !e.to.within(whole) {
				start.waits = append(start.waits, edge{e.to, true})
			}
		}
		starts[whole] = start
	}
	for _, whole := range wholes {
		starts[whole].waitFor(starts[whole.parent])
		for _, part := range whole.children {
			if part.state == open || part.inLine {
				part.waitFor(starts[whole])
			}
			// A part that is put off does not keep the rest from being finished.
			if (part.state != shelved || part.awaited) && (whole.state == open || whole.inLine) {
				whole.waits = append(whole.waits, edge{part, true})
			}
		}
	}
}

// sorted returns the nodes in the order of the file, except that each comes
// after those it waits for. It reports the cycles.
func (d *draft) sorted() []*node {
	d.components()
	for _, n := range d.nodes {
		n.waits = slices.DeleteFunc(n.waits, func(e edge) bool { return e.implied && e.to.component == n.component })
	}
	order := d.components()
	reported := map[int]bool{}
	for _, n := range d.nodes {
		inCycle := slices.ContainsFunc(n.waits, func(e edge) bool { return e.to.component == n.component })
		if inCycle && n.state != joint && !reported[n.component] {
			reported[n.component] = true
			d.reportCycle(n)
		}
	}
	return order
}

// components is Tarjan's algorithm. It returns the nodes as it finishes them.
func (d *draft) components() (order []*node) {
	var stack []*node
	reached, clock := make([]int, len(d.nodes)), 0
	for _, n := range d.nodes {
		n.component = 0
	}
	var visit func(n *node) int
	visit = func(n *node) int {
		clock++
		reached[n.index], stack = clock, append(stack, n)
		low := clock
		for _, e := range n.waits {
			if reached[e.to.index] == 0 {
				low = min(low, visit(e.to))
			} else if e.to.component == 0 {
				low = min(low, reached[e.to.index])
			}
		}
		for low == reached[n.index] && n.component == 0 {
			top := stack[len(stack)-1]
			top.component, stack, order = low, stack[:len(stack)-1], append(order, top)
		}
		return low
	}
	for _, n := range d.nodes {
		if reached[n.index] == 0 {
			visit(n)
		}
	}
	return order
}

func (d *draft) reportCycle(n *node) {
	var trail []*node
	seen := map[*node]int{}
	for seen[n] == 0 {
		trail = append(trail, n)
		seen[n] = len(trail)
		n = n.waits[slices.IndexFunc(n.waits, func(e edge) bool { return e.to.component == n.component })].to
	}
	cycle := slices.DeleteFunc(trail[seen[n]-1:], func(n *node) bool { return n.state == joint })
	var labels []string
	for _, n := range cycle {
		labels = append(labels, n.label)
	}
	if len(labels) > 12 {
		labels = slices.Concat(labels[:6], []string{"…"}, labels[len(labels)-5:])
	}
	d.faultf(cycle[0].Place, "these tasks would wait for each other, in a cycle: %s → %s", strings.Join(labels, " → "), labels[0])
}

// flatten returns the open tasks, each with the positions of those it waits for.
func (d *draft) flatten(order []*node, sequential bool) (tasks []*node) {
	for _, n := range order {
		if n.state == shelved {
			continue
		}
		var after []int
		for _, e := range n.waits {
			after = append(after, e.to.leaves...)
			if e.to.state == shelved && (n.state != finished || n.inLine) {
				n.why = "it waits for " + e.to.label
				if n.state != open { // it only passes the wait on
					n.label, n.why = e.to.label, ""
				}
				n.state = shelved
				break
			}
		}
		if n.state == shelved {
			continue
		}
		slices.Sort(after)
		after = slices.Compact(after)
		if sequential && len(tasks) > 0 {
			after = []int{len(tasks) - 1}
		}
		after = funnel(tasks, after)
		if len(after) > MaxAfter {
			d.faultf(tasks[after[0]].Place, "more than %d tasks are waited for at once, and each waits for as many", MaxAfter)
			return nil
		}
		n.leaves = after
		if n.state == open {
			n.After, n.leaves = after, []int{len(tasks)}
			tasks = append(tasks, n)
		}
	}
	return tasks
}

// funnel brings a list of tasks under the limit: its last few come to wait for
// the others, and stand for them. That costs no time, since more of them stay
// free to start than a team can have members.
func funnel(tasks []*node, after []int) []int {
	if len(after) <= MaxAfter {
		return after
	}
	var kept []int
	for len(after) > 0 {
		at := after[len(after)-1]
		last := tasks[at]
		kept, after = append(kept, at), after[:len(after)-1]
		own := last.After
		if len(after) > 0 && slices.Equal(own, tasks[after[0]].After) {
			own = nil // it will wait for them through that one
		}
		taken := min(MaxAfter-len(own), len(after))
		last.After, after = slices.Compact(slices.Sorted(slices.Values(slices.Concat(own, after[:taken])))), after[taken:]
		if len(kept)+len(after) <= MaxAfter/2 {
			break
		}
	}
	slices.Reverse(kept)
	return slices.Concat(after, kept)
}
