package board

import (
	"context"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/ui/tint"
)

// The panes, in the order of their number keys.
const (
	waitingPane = iota
	membersPane
	tasksPane
	filesPane
	feedPane
	paneCount
)

// model is all that the board shows. A prompt lies over the reader, and the
// reader over the panes.
type model struct {
	ctx     context.Context
	session *team.Session
	working sync.RWMutex // held for reading by whatever uses the session in the background
	fatal   error

	team   *insight.Overview
	opened map[state.MessageID]bool // on this board only; the bus still has them unread

	width, height int
	panes         [paneCount]pane
	focus         int
	zoomed        bool
	filter        string
	reader        *reader
	prompt        *prompt
	notice        notice
}

// notice stands in place of the keys on the last line, until the next key.
type notice struct {
	text string
	tint tint.Tint
}

func failure(err error) notice {
	explained := fail.Explain(err)
	return notice{strings.TrimSuffix(explained.Message+"; "+explained.Hint, "; "), tint.Bad}
}

func newModel(ctx context.Context, s *team.Session, first *insight.Overview) *model {
	m := &model{ctx: ctx, session: s, team: first, opened: map[state.MessageID]bool{}}
	m.fill()
	if len(m.panes[waitingPane].rows) == 0 {
		m.focus = membersPane
	}
	return m
}

// fill puts the team into the panes, each of which keeps its selection.
func (m *model) fill() {
	s := newScene(m.team, m.session.Me(), m.session.Now(), m.opened)
	for i, content := range [paneCount]content{s.waiting(), s.members(), s.tasks(), s.files(), s.feed()} {
		m.panes[i].show(content, m.filter, i == m.focus)
	}
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case reading:
		return m, m.take(msg)
	case notice:
		m.notice = msg
	case *reader:
		m.reader = msg
		if m.notice.tint == tint.Faint {
			m.notice = notice{} // it only said that this was on its way
		}
	case outcome:
		m.conclude(msg)
	case edited:
		m.takeEdited(msg)
	case tea.PasteMsg:
		if m.prompt != nil && !m.prompt.busy {
			m.prompt.insert(msg.Content)
			m.typed()
		}
	case tea.KeyPressMsg:
		return m, m.press(msg)
	}
	return m, nil
}

func (m *model) take(r reading) tea.Cmd {
	switch {
	case fail.TeamDeleted.Is(r.err):
		m.fatal = r.err
		return tea.Quit
	case r.err != nil:
		m.notice = failure(r.err)
	default:
		m.team = r.overview
		m.fill()
	}
	return nil
}

// inBackground keeps the screen alive while work waits for git or the network.
func (m *model) inBackground(work func(ctx context.Context) tea.Msg) tea.Cmd {
	return func() tea.Msg {
		m.working.RLock()
		defer m.working.RUnlock()
		return work(m.ctx)
	}
}

// target is what the action keys apply to.
func (m *model) target() target {
	if m.reader != nil {
		return m.reader.target
	}
	return m.panes[m.focus].selected().target
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	m.notice = notice{}
	name := key.String()
	switch {
	case name == "ctrl+c":
		return tea.Quit
	case name == "ctrl+z":
		return tea.Suspend
	case m.prompt != nil:
		return m.pressInPrompt(key)
	}
	for _, a := range m.actions() {
		if a.key == name {
			return a.start()
		}
	}
	if m.reader != nil {
		m.pressInReader(name)
		return nil
	}
	return m.pressInPanes(name)
}

func (m *model) pressInReader(key string) {
	switch key {
	case "esc", "q", "enter", "left", "h":
		m.reader = nil
	default:
		m.reader.top += stride(key, m.reader.visible)
	}
}

func (m *model) pressInPanes(key string) tea.Cmd {
	p := &m.panes[m.focus]
	switch key {
	case "q":
		return tea.Quit
	case "tab", "right", "l":
		m.focus = (m.focus + 1) % paneCount
	case "shift+tab", "left", "h":
		m.focus = (m.focus + paneCount - 1) % paneCount
	case "1", "2", "3", "4", "5":
		m.focus = int(key[0] - '1')
	case "z":
		m.zoomed = !m.zoomed
	case "/":
		m.prompt = &prompt{title: "Show only rows with", verb: "keep"}
		m.prompt.insert(m.filter)
	case "esc":
		m.zoomed, m.filter = false, ""
		m.fill()
	case "?":
		m.reader = helpReader()
	case "enter":
		m.open(p.selected())
	default:
		p.move(stride(key, p.visible))
	}
	return nil
}

func (m *model) open(r row) {
	if r.read == nil {
		return
	}
	m.reader = r.read()
	m.reader.target = r.target
	if r.replyTo != "" {
		m.opened[r.replyTo] = true
		m.fill()
	}
}

// stride is how many lines a key moves by.
func stride(key string, page int) int {
	const all = 1 << 30
	return map[string]int{
		"down": 1, "j": 1, "up": -1, "k": -1,
		"pgdown": page, "space": page, "pgup": -page, "b": -page,
		"end": all, "G": all, "home": -all, "g": -all,
	}[key]
}
