package ownership

import (
	"encoding/binary"
	"slices"
	"strings"
)

// What a node consumes, when it is not one given character.
const (
	anyInName rune = -1 - iota // any character but /
	anyAtAll
	accept // nothing: the glob has matched
)

// A node is one position in a glob. It consumes a character and moves ahead
// by next nodes, or moves ahead by skip nodes, if not 0, without consuming.
type node struct {
	on         rune
	next, skip int32
	glob       int32
}

// An automaton runs several globs side by side. Its state is the sorted list
// of the nodes that are alive.
type automaton struct {
	nodes []node
	globs int32
}

// add compiles a glob and returns its first node. With natural set, "*" and a
// final "/**" must stand for at least one character.
func (a *automaton) add(g *glob, natural bool) int32 {
	first := len(a.nodes)
	emit := func(on rune, next, skip int32) { a.nodes = append(a.nodes, node{on, next, skip, a.globs}) }
	segments := strings.Split(g.text, "/")
	for i, segment := range segments {
		last := i == len(segments)-1
		if i > 0 && segments[i-1] != "**" {
			if segment == "**" && last && !natural {
				emit('/', 1, 2)
			} else {
				emit('/', 1, 0)
			}
		}
		switch {
		case segment == "**" && last:
			emit(anyAtAll, 0, 1)
		case segment == "**":
			emit(anyInName, 1, 3)
			emit(anyAtAll, 0, 1)
			emit('/', 1, 0)
		default:
			escaped := false
			for _, r := range segment {
				switch {
				case !escaped && r == '\\':
					escaped = true
					continue
				case !escaped && r == '?':
					emit(anyInName, 1, 0)
				case !escaped && r == '*':
					if natural {
						emit(anyInName, 1, 0)
					}
					emit(anyInName, 0, 1)
				default:
					emit(r, 1, 0)
				}
				escaped = false
			}
		}
	}
	emit(accept, 0, 0)
	a.globs++
	return int32(first)
}

// enter adds a node to a state, with those that it can skip to.
func (a *automaton) enter(state []int32, n int32) []int32 {
	for state = append(state, n); a.nodes[n].skip != 0; state = append(state, n) {
		n += a.nodes[n].skip
	}
	return state
}

// step appends to next the state after reading r.
func (a *automaton) step(next, state []int32, r rune) []int32 {
	for _, n := range state {
		if on := a.nodes[n].on; on == r || on == anyAtAll || on == anyInName && r != '/' {
			next = a.enter(next, n+a.nodes[n].next)
		}
	}
	slices.Sort(next)
	return slices.Compact(next)
}

// choices lists one character for each way of leaving a state: those that a
// node asks for, the slash, and one that stands for all the others.
func (a *automaton) choices(state []int32) []rune {
	runes := []rune{'/'}
	for _, n := range state {
		if on := a.nodes[n].on; on >= 0 {
			runes = append(runes, on)
		}
	}
	slices.Sort(runes)
	runes = slices.Compact(runes)
	for _, other := range "xyzabcdefghijklmnopqrstuvw0123456789" {
		if !slices.Contains(runes, other) {
			return slices.Insert(runes, 0, other)
		}
	}
	other := '一' // the first of a long run of letters that have no case
	for slices.Contains(runes, other) {
		other++
	}
	return append(runes, other)
}

// judge says whether each of the first wanted globs is still alive, and
// whether exactly those have matched.
func (a *automaton) judge(state []int32, wanted int) (alive, matched bool) {
	living, accepted, last := 0, 0, int32(-1)
	for _, n := range state {
		switch node := a.nodes[n]; {
		case int(node.glob) >= wanted:
			if node.on == accept {
				accepted = -1
			}
		default:
			if node.glob != last {
				living, last = living+1, node.glob
			}
			if node.on == accept {
				accepted++
			}
		}
	}
	return living == wanted, accepted == wanted
}

// A visit is a state that the search has reached, and how.
type visit struct {
	state []int32
	from  int
	via   rune
}

// visitCost charges for the memory that a visit keeps.
const visitCost = 200

// search returns a shortest path, with no empty part, that meets the constraints.
func (s *solver) search(given constraints) (string, bool) {
	var a automaton
	var start []int32
	for i, g := range slices.Concat(given.match, given.avoid) {
		start = a.enter(start, a.add(g, s.natural && i < len(given.match)))
	}
	s.effort += visitCost + len(a.nodes)
	visits := []visit{{state: start, via: '/'}}
	seen := map[string]bool{}
	var next []int32
	var key []byte
	for at := 0; at < len(visits) && !s.spent(); at++ {
		here := visits[at]
		for _, r := range a.choices(here.state) {
			if r == '/' && here.via == '/' {
				continue
			}
			next = a.step(next[:0], here.state, r)
			s.effort += len(here.state) + len(next)
			alive, matched := a.judge(next, len(given.match))
			if !alive {
				continue
			}
			if matched && r != '/' {
				return trace(visits, at) + string(r), true
			}
			key = key[:0]
			if r == '/' {
				key = append(key, '/') // what may follow differs after a slash
			}
			for _, n := range next {
				key = binary.LittleEndian.AppendUint32(key, uint32(n))
			}
			if !seen[string(key)] {
				seen[string(key)] = true
				visits = append(visits, visit{slices.Clone(next), at, r})
				s.effort += visitCost + 2*len(next)
			}
		}
	}
	return "", false
}

// trace returns the characters that led to a visit.
func trace(visits []visit, at int) string {
	var runes []rune
	for ; at > 0; at = visits[at].from {
		runes = append(runes, visits[at].via)
	}
	slices.Reverse(runes)
	return string(runes)
}
