package clone

import (
	"os"
	"strconv"
	"time"

	"teamctl/internal/team/state"
)

// earlierRecord is where a clone of format 2 or before keeps an Agent, with some
// of its fields in files of their own. They are read until the Agent is first saved.
const earlierRecord = "run.toml"

func readEarlierAgent(s Session, a *Agent) error {
	if _, err := readTOML(AgentFile(s, a.Member, earlierRecord), a); err != nil {
		return err
	}
	content := func(file string) string {
		data, _ := os.ReadFile(AgentFile(s, a.Member, file)) // each may be absent
		return string(data)
	}
	task, _ := strconv.Atoi(content("conversation-task"))
	started, _ := strconv.ParseInt(content("life"), 10, 64)
	a.Turns, a.Conversation.Task = len(content("turns")), state.TaskID(task)
	a.StartedAt, a.ByRun = time.UnixMilli(started).UTC(), a.TurnsPerTask
	return nil
}
